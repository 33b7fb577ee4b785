"""Makes a workbench of loaded profiles."""

import os
from collections.abc import Iterable, Sequence

from proflens.analysis.pairing import check_comparable, default_metric
from proflens.analysis.selection import Selection
from proflens.api.profile import Profile
from proflens.api.viewer.source_roots import SourceRoots
from proflens.api.viewer.workbench import Workbench, state_of


def open_workbench(
    new: Profile,
    old: Profile | None = None,
    metric: str | None = None,
    source_roots: Iterable[str | os.PathLike[str]] = (),
    options: Sequence[str] = (),
) -> Workbench:
    """The profile's filters become the page's first state, from which they can be removed."""
    start = [*state_of(new.query), *_first_metric(new, old, metric)]
    return Workbench(new.whole(), old and old.whole(), SourceRoots(source_roots), options, start)


def fixed_workbench(
    new: Profile,
    old: Profile | None,
    metric: str | None,
    source_roots: Iterable[str | os.PathLike[str]],
) -> Workbench:
    """For a saved page, which holds nothing that the filters leave out."""
    return Workbench(new, old, SourceRoots(source_roots), start=_first_metric(new, old, metric))


def _first_metric(new: Profile, old: Profile | None, metric: str | None) -> list[tuple[str, str]]:
    metric = metric or (default_metric(old.data, new.data) if old else None)
    # A selection refuses what makes no sense.
    sides = [Selection(side.data, side.query.measuring(metric)) for side in (old, new) if side]
    if old:
        check_comparable(*sides)
    return [("metric", metric)] if metric and metric != new.data.metrics[0].name else []

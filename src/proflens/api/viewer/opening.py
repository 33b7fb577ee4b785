"""Makes a workbench of loaded profiles."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from proflens.analysis.pairing import check_comparable, default_metric
from proflens.analysis.selection import Selection
from proflens.api.parts import Needs, suited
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
    fixed = fixed_workbench(new, old, metric, source_roots)
    start = [*state_of(new.query), *fixed.start]
    new, old = fixed.new.whole(), fixed.old and fixed.old.whole()
    return replace(fixed, new=new, old=old, options=options, start=start)


def fixed_workbench(
    new: Profile,
    old: Profile | None,
    metric: str | None,
    source_roots: Iterable[str | os.PathLike[str]],
) -> Workbench:
    """For a saved page, whose filters cannot be removed."""
    if old:
        new, old = suited(Needs(metric), new, old)
    else:
        (new,) = suited(Needs(metric), new)
    metric = metric or (default_metric(old.data, new.data) if old else None)
    # A selection refuses what makes no sense.
    sides = [Selection(side.data, side.query.measuring(metric)) for side in (old, new) if side]
    if old:
        check_comparable(*sides)
    workbench, name = Workbench(new, old, SourceRoots(source_roots)), sides[-1].metric.name
    return replace(workbench, start=[] if name == workbench.implied_metric else [("metric", name)])

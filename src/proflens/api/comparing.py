"""What changed between two profiles."""

from collections.abc import Sequence

from proflens.analysis.diff import compare
from proflens.analysis.pairing import comparable, default_metric
from proflens.analysis.rank import Sort
from proflens.analysis.selection import Selection
from proflens.api.opening import open
from proflens.api.parts import Needs, suited
from proflens.api.profile import Profile
from proflens.formats.loading import Input
from proflens.model import defaults
from proflens.model.amounts import TimeText
from proflens.report.views.diff import Diff


def diff(
    old: Profile | Input | Sequence[Input],
    new: Profile | Input | Sequence[Input],
    metric: str | None = None,
    by: str | None = None,
    *,
    at: TimeText | None = None,
    sort: Sort = "self",
    n: int = defaults.ROWS,
    exact_names: bool = False,
    normalise: bool = False,
) -> Diff:
    """What changed from `old` to `new`, largest change first. Each keeps its own filters.

    Moved lines, source offsets and build folders are not changes, unless `exact_names`.
    `normalise` compares shares of the total, for runs of different length.
    """
    sides = [side if isinstance(side, Profile) else open(side) for side in (old, new)]
    sides = suited(Needs(metric, by, at), *sides)
    metric = metric or default_metric(sides[0].data, sides[1].data)
    before, after = (
        Selection(s.data if exact_names else comparable(s.data), s.query.measuring(metric, by, at))
        for s in sides
    )
    return Diff(**vars(compare(before, after, sort, n, exact_names, normalise)))

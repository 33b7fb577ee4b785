"""How big blocks are and how long they live, in bins that grow by a factor."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from proflens.analysis.filtering import lifetimes_of
from proflens.analysis.moments import period_of
from proflens.analysis.selection import Selection
from proflens.model.arrays import Counts, Indices
from proflens.model.levels import lives_of
from proflens.model.profile import ProfileData
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import NEVER


class _Scale(NamedTuple):
    column: Callable[[ProfileData], Counts]
    edges: tuple[int, ...]


# By the name of the filter that selects a bin. A trace's clock ticks in microseconds.
_SCALES = {
    "size": _Scale(lambda p: p.events.quantities["size"], (0, *(2**n for n in range(63)), NEVER)),
    "lifetime": _Scale(
        lifetimes_of, (0, *(m * 10**n for n in range(3, 19) for m in (1, 2, 5)), NEVER)
    ),
}


class Bin(NamedTuple):
    low: int
    high: int
    """Up to, but not including."""
    collected: float
    never_collected: float
    """For these, the lifetime is the age at the end of the run, as it is to `--lifetime`."""
    is_selected: bool
    """Whether the histogram's own filter lets any of it pass."""


def block_histograms(selection: Selection) -> dict[str, tuple[Bin, ...]]:
    """Each leaves out its own filter, so that it shows what lies around the chosen range.

    The bins span the whole profile's blocks, whatever the filters.
    """
    return {name: _histogram(selection, name) for name in _SCALES}


def _histogram(selection: Selection, name: str) -> tuple[Bin, ...]:
    profile, edges = selection.profile, _SCALES[name].edges
    ranges = [period_of(profile, bounds) for bounds in selection.query.values_of(name)]
    if ranges:
        selection = Selection(profile, selection.query.without(name))
    cells, used = _cells(profile, name)
    sums = selection.measure(lambda weights: sum_by(cells, weights, 2 * len(edges))).value.tolist()
    return tuple(
        Bin(
            edges[n],
            edges[n + 1],
            sums[2 * n],
            sums[2 * n + 1],
            all(edges[n] < stop and start < edges[n + 1] for start, stop in ranges),
        )
        for n in used
    )


def _cells(profile: ProfileData, name: str) -> tuple[Indices, range]:
    """Twice each block's bin, plus 1 if it was never collected; and the bins that are in use."""
    if (name, "bins") not in profile.cache:
        column, edges = _SCALES[name]
        cells = np.searchsorted(edges[1:-1], column(profile), "right").astype(np.int32)
        used = range(cells.min(), cells.max() + 1) if len(cells) else range(0)
        cells *= 2
        cells += lives_of(profile).end == NEVER
        profile.cache[name, "bins"] = cells, used
    found: tuple[Indices, range] = profile.cache[name, "bins"]
    return found

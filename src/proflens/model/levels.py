"""The weight that is live over time."""

from typing import NamedTuple

import numpy as np

from proflens.model.arrays import Counts, Indices, Integers
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.sums_kernel import highest_live, sum_by, sum_live


class Lives(NamedTuple):
    start: Integers
    end: Integers
    end_order: Indices


def lives_of(profile: ProfileData) -> Lives:
    events = profile.events
    if events.end is None or events.end_order is None:
        raise QueryError("this profile does not say how long memory lived")
    return Lives(profile.starts(), events.end, events.end_order)


def in_one_scale(profile: ProfileData, weights: Counts) -> tuple[Counts, float]:
    """Weights that can be compared across sources, and their scale."""
    scales = [source.scale for source in profile.sources]
    if len(set(scales)) == 1:
        return weights, scales[0]
    return np.rint(weights * np.array(scales)[profile.events.source]).astype(np.int64), 1


def live_after_each(lives: Lives, weights: Counts) -> Integers:
    """The live weight just after each event starts."""
    change = sum_by(lives.end_order, weights, len(weights) + 2)[: len(weights)]
    np.subtract(weights, change, out=change)
    return np.cumsum(change, out=change)


class Level:
    def __init__(self, lives: Lives, weights: Counts, edges: Integers) -> None:
        self._first_rows = np.searchsorted(lives.start, edges)
        rows = slice(self._first_rows[-1])
        self._lives = Lives(lives.start[rows], lives.end[rows], lives.end_order[rows])
        self._weights, self._edges = weights[rows], edges
        self._live = live_after_each(lives, weights)

    def sizes(self, series: Indices, count: int) -> Integers:
        """Each series' own peak."""
        first = int(self._first_rows[0])
        highest = highest_live(self._lives.end_order, series, self._weights, first, count)
        np.maximum(highest, self._openings(self._edges[:1], series, count)[0], out=highest)
        return highest

    def sample(self, series: Indices, count: int) -> tuple[Integers, Integers, int]:
        """The values for each period and series, each series' peak, and the time of the peak."""
        values = self._openings(self._edges[:-1], series, count)
        times = self._edges[:-1].copy()
        # Memory only rises at an allocation, so a period is highest as it opens or just after one.
        busy = np.flatnonzero(np.diff(self._first_rows))
        bounds = zip(
            self._first_rows[busy].tolist(), self._first_rows[busy + 1].tolist(), strict=True
        )
        rows = np.array([a + self._live[a:b].argmax() for a, b in bounds], np.int64)
        is_higher = self._live[rows] > values.sum(axis=1)[busy]
        busy, rows = busy[is_higher], rows[is_higher]
        if count == 1:
            values[busy, 0] = self._live[rows]
        else:
            order = np.arange(len(self._weights))
            end_order = self._lives.end_order.astype(np.int64)
            values[busy] = sum_live(order, end_order, rows, series, self._weights, count)
        times[busy] = self._lives.start[rows]
        peaks = self.sizes(series, count) if count > 1 else values.max(axis=0)
        return values, peaks, int(times[values.sum(axis=1).argmax()])

    def _openings(self, times: Integers, series: Indices, count: int) -> Integers:
        return sum_live(self._lives.start, self._lives.end, times, series, self._weights, count)

"""Exact percentiles of many groups at once. A percentile is always one of the values."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.gather_kernel import gather, tally
from proflens.model.arrays import Counts, Floats, Indices, Integers
from proflens.model.background import Background

# A run this long is worth calls of its own.
_LONG_RUN = 256
_MOST_STEPS = 1 << 14
_MOST_CELLS = 1 << 20


class Spread(NamedTuple):
    mean: float
    median: float
    p95: float
    p99: float
    maximum: float


PERCENTS = (50, 95, 99, 100)


def rank_of(percent: int, count: Any) -> Any:
    """The place, from 0, of the least value that `percent` of the values do not exceed."""
    return (percent * count - 1) // 100


def spread_of(values: NDArray[Any]) -> Spread:
    ordered = np.sort(values)
    return Spread(float(values.mean()), *(ordered.item(rank_of(p, len(values))) for p in PERCENTS))


class Runs:
    """Values by group. Each has a key, and each key a group or else -1."""

    def __init__(
        self, key: Indices, group_of_key: Indices, values: Counts, counts: Integers
    ) -> None:
        """`counts` says how many values each group has."""
        self.counts = counts
        self._first = np.cumsum(self.counts) - self.counts
        self._values = np.empty(self.counts.sum(), values.dtype)
        gather(key, group_of_key, values, self._first, self._values)

    def sums(self) -> Floats:
        sums = np.zeros(len(self.counts))
        used = np.flatnonzero(self.counts)
        sums[used] = np.add.reduceat(self._values, self._first[used], dtype=np.float64)
        return sums

    def at(self, ranks: Integers) -> Integers:
        """Each group's values at a column of rising ranks. A negative rank gives 0."""
        values = self._values
        is_short = self.counts < _LONG_RUN
        for group in np.flatnonzero(~is_short).tolist():
            run, done = values[self._first[group] :][: self.counts[group]], 0
            # One rank at a time, which NumPy does with vector instructions.
            for rank in ranks[:, group].tolist():
                if rank >= done:
                    run[done:].partition(rank - done)
                    done = rank + 1
        rows = rows_of_runs(self._first[is_short], self.counts[is_short])
        owners = np.repeat(self._first[is_short], self.counts[is_short])
        values[rows] = values[rows[np.lexsort((values[rows], owners))]]
        found = np.zeros(ranks.shape, np.int64)
        found[ranks >= 0] = values[(self._first + ranks)[ranks >= 0]]
        return found


class Tally:
    """Like `Runs`, for multiples of a `step`. The small ones are counted rather than copied."""

    def __init__(
        self, key: Indices, group_of_key: Indices, values: Counts, counts: Integers, step: int
    ) -> None:
        self._step = step
        width = max(1, min(len(key) // 8, _MOST_CELLS) // max(1, len(counts)))
        cells = np.zeros((2, len(counts), min(width, _MOST_STEPS)), np.int64)
        half = len(key) // 2
        first = Background(partial(tally, key[:half], group_of_key, values[:half], step, cells[0]))
        rows = tally(key[half:], group_of_key, values[half:], step, cells[1]) + half
        rows = np.concatenate((first.result(), rows))
        self._cells = cells.sum(axis=0)
        self._small = self._cells.sum(axis=1)
        self._large = Runs(key[rows], group_of_key, values[rows], counts - self._small)

    def sums(self) -> Floats:
        small: Integers = self._cells @ np.arange(self._cells.shape[1])
        return self._large.sums() + small * self._step

    def at(self, ranks: Integers) -> Integers:
        cells = np.searchsorted(
            self._cells.cumsum(), ranks + self._small.cumsum() - self._small, "right"
        )
        small = cells % self._cells.shape[1] * self._step * (ranks >= 0)
        return np.where(ranks < self._small, small, self._large.at(ranks - self._small))


def rows_of_runs(first: Counts, lengths: Counts) -> Integers:
    """The indices of several ranges, one range after another."""
    rows: Integers = np.repeat(first - (np.cumsum(lengths) - lengths), lengths)
    return rows + np.arange(len(rows))

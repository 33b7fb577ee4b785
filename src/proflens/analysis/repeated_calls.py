"""The memory of each call, in a heap profile of something that was called many times."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proflens.model.arrays import Counts, Integers, Mask
from proflens.model.levels import live_after_each, lives_of
from proflens.model.profile import ProfileData
from proflens.model.tables import Events

# In squared intervals. A small block is one sample or none. A large one is exact but for the gap
# before its first pick and for rounding, so each sampled block adds about the same variance.
_VARIANCE_OF_BLOCK = 1.2
# With this, four errors above a count of 0 or 1 are as unlikely as above a large one.
_VARIANCE_OF_NONE = 6


class Amount(NamedTuple):
    """In bytes."""

    value: float
    error: float
    blocks: ProfileData
    """Those that it adds up, under one metric."""


class RepeatedCalls:
    def __init__(self, heap: ProfileData, starts: Integers, is_own: Mask) -> None:
        """`starts` has the time of each call, and of the end."""
        self._heap = heap
        self._first_rows = np.searchsorted(heap.starts(), starts)
        self._is_own = is_own.copy()
        self._is_own[: self._first_rows[0]] = self._is_own[self._first_rows[-1] :] = False

    def allocated(self) -> Amount:
        """By a call, on average."""
        return _amount(self._heap, "allocated", self._is_own, calls=len(self._first_rows) - 1)

    def peak(self, counts: Mask) -> Amount:
        """The most that any call held at once, of the blocks that it had allocated itself."""
        is_live, lives = self._is_own & counts, lives_of(self._heap)
        if is_live.any():
            bounds = np.concatenate(([0], self._first_rows, [len(is_live)])).astype(np.int32)
            end_order = np.minimum(lives.end_order, np.repeat(bounds[1:], np.diff(bounds)))
            weights = self._heap.events.weights["samples"] * is_live
            row = live_after_each(lives._replace(end_order=end_order), weights).argmax()
            is_live &= end_order > row
            is_live[row + 1 :] = False
        return _amount(self._heap, "peak", is_live)


def growth(heap: ProfileData, start: int, stop: int, counts: Mask) -> Amount:
    """What is live at `stop` less what was live at `start`."""
    lives = lives_of(heap)
    before, after = ((lives.start < time) & (lives.end >= time) for time in (start, stop))
    return _amount(heap, "growth", (before != after) & counts, is_lost=before)


def expected_blocks(heap: ProfileData, interval: int) -> float:
    """How many blocks the same run would have recorded with another sampling interval."""
    size = np.maximum(heap.events.quantities["size"], 1)
    stood_for = heap.events.weights["samples"] * float(heap.sources[0].scale) / size
    return float((stood_for * -np.expm1(-size / interval)).sum())


def _amount(
    heap: ProfileData, name: str, chosen: Mask, calls: int = 1, is_lost: Mask | None = None
) -> Amount:
    rows, scale = np.flatnonzero(chosen), heap.sources[0].scale / calls
    samples: Counts = heap.events.weights["samples"][rows]
    if is_lost is not None:
        samples = np.where(is_lost[rows], -samples, samples)
    events = Events(heap.events.stack[rows], {"samples": samples}, heap.events.source[rows])
    blocks = replace(
        heap,
        events=events,
        metrics=(heap.metrics[0]._replace(name=name),),
        sources=tuple(source._replace(scale=scale) for source in heap.sources),
        parts=None,
    )
    error = scale * math.sqrt(_VARIANCE_OF_BLOCK * len(rows) + _VARIANCE_OF_NONE)
    return Amount(scale * int(samples.sum()), error, blocks)

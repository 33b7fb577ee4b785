"""Which frames are slower than normal variation allows, and what they are compared with."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.quantiles import rank_of
from proflens.model.arrays import Floats, Integers

USUAL_PERCENT = 60
"""A little above the median, so that work done in every other frame counts as usual."""
DEVIATIONS = 6
WHOLE_RUN = -1
# However steady a program is, nobody looks for the cause of less than this.
_LEAST_SHARE = 0.1
_LEAST_NANOSECONDS = 1000
_BLOCK = 64
_MOST_COMPARED = 1000
# For a normal distribution, in standard deviations: from the 60th percentile to the 80th, and from
# the median to a quartile.
_TO_80TH = 0.5883
_TO_QUARTILE = 0.6745
_GOLDEN_SECTION = 0.6180339887498949


class Variation:
    """A spike stands out from the frames on both sides of it. A frame that is like those, but
    stands out from the whole run, is in a sustained slow stretch."""

    def __init__(self, durations: Integers) -> None:
        self._count = count = len(durations)
        self._width = width = min(2 * _BLOCK, count)
        # Jitter in a quiet menu is nothing beside the frames of the game.
        least = max(_LEAST_SHARE * usual_of(durations), _LEAST_NANOSECONDS)
        # Block b is judged by stretch b, which ends with it, and by b + 1, which starts with it.
        block = np.arange(count) // _BLOCK
        self._firsts = np.clip((np.arange(block[-1] + 2) - 1) * _BLOCK, 0, count - width)
        nearby = _normal_range(durations[self._firsts[:, None] + np.arange(width)], least)
        self._stretch = block + (nearby.limit[block + 1] > nearby.limit[block])
        whole = _normal_range(durations[None], least)
        self.is_spike = durations > nearby.limit[self._stretch]
        self.is_sustained = ~self.is_spike & (durations > whole.limit[0])
        self.is_slow = self.is_spike | self.is_sustained
        self._stretch[self.is_sustained] = WHOLE_RUN
        self.usual: Integers = np.append(nearby.usual, whole.usual)[self._stretch]

    def baseline_of(self, frame: int) -> int:
        """Frames with the same baseline are compared with the same others."""
        return int(self._stretch[frame])

    def frames_in(self, baseline: int) -> Integers:
        if baseline != WHOLE_RUN:
            return np.arange(self._width) + int(self._firsts[baseline])
        if self._count <= _MOST_COMPARED:
            return np.arange(self._count)
        # Evenly spread, but in step with no rhythm that a program could have.
        shares = np.arange(_MOST_COMPARED) * _GOLDEN_SECTION % 1
        return np.unique((shares * self._count).astype(np.int64))


def usual_of(values: Integers) -> int:
    return int(np.sort(values)[rank_of(USUAL_PERCENT, len(values))]) if len(values) else 0


class _Range(NamedTuple):
    usual: Integers
    limit: Floats


def _normal_range(durations: Integers, least: float) -> _Range:
    """For each row. Slow frames themselves must not widen it, so it goes by percentiles."""
    count = durations.shape[1]
    ordered = np.sort(durations)
    usual = ordered[:, rank_of(USUAL_PERCENT, count)]
    upward = (ordered[:, rank_of(80, count)] - usual) / _TO_80TH
    # This one also holds when more than a fifth of the frames are slow.
    both_ways = np.sort(np.abs(ordered - usual[:, None]))[:, rank_of(50, count)] / _TO_QUARTILE
    # Few frames give a poor measure of the spread.
    margin = DEVIATIONS * (1 + 10 / count) * np.minimum(upward, 2 * both_ways)
    return _Range(usual, usual + np.maximum(margin, np.maximum(_LEAST_SHARE * usual, least)))

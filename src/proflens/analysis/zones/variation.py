"""Which frames are slower than normal variation allows, and what they are compared with."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.quantiles import rank_of
from proflens.model.arrays import Floats, Integers

DEVIATIONS = 6
# However steady a program is, nobody looks for the cause of less than this.
_LEAST_SHARE = 0.1
_LEAST_NANOSECONDS = 1000
_BLOCK = 64
_MOST_COMPARED = 1000
# For a normal distribution, the distance from the median to a quartile, in standard deviations.
_QUARTILE = 0.6745
_GOLDEN_SECTION = 0.6180339887498949


class Variation:
    """A frame is slow if it stands out from those on both sides of it, or from the whole run.

    The first finds a spike in a busy level among many quiet menus; the second a long slow stretch.
    """

    def __init__(self, durations: Integers) -> None:
        self._count = count = len(durations)
        self._width = width = min(2 * _BLOCK, count)
        # Block b is judged by stretch b, which ends with it, and by b + 1, which starts with it.
        block = np.arange(count) // _BLOCK
        self._firsts = np.clip((np.arange(block[-1] + 2) - 1) * _BLOCK, 0, count - width)
        nearby = _normal_range(durations[self._firsts[:, None] + np.arange(width)], local=True)
        self._stretch = block + (nearby.limit[block + 1] > nearby.limit[block])
        whole = _normal_range(durations[None], local=False)
        stands_out = durations > nearby.limit[self._stretch]
        self.is_slow = stands_out | (durations > whole.limit[0])
        self._stretch[self.is_slow & ~stands_out] = -1
        self.usual: Integers = np.append(nearby.median, whole.median)[self._stretch]

    def baseline_of(self, frame: int) -> int:
        """Frames with the same baseline are compared with the same others."""
        return int(self._stretch[frame])

    def frames_in(self, baseline: int) -> Integers:
        if baseline >= 0:
            return np.arange(self._width) + int(self._firsts[baseline])
        if self._count <= _MOST_COMPARED:
            return np.arange(self._count)
        # Evenly spread, but in step with no rhythm that a program could have.
        shares = np.arange(_MOST_COMPARED) * _GOLDEN_SECTION % 1
        return np.unique((shares * self._count).astype(np.int64))


class _Range(NamedTuple):
    median: Integers
    limit: Floats


def _normal_range(durations: Integers, local: bool) -> _Range:
    """For each row. Slow frames themselves must not widen it, so it goes by quartiles."""
    count = durations.shape[1]
    ordered = np.sort(durations)
    median = ordered[:, rank_of(50, count)]
    spread = ordered[:, 3 * (count - 1) // 4] - median
    if local:
        # This one also holds when up to half of the frames are slow.
        distance = np.sort(np.abs(ordered - median[:, None]))[:, rank_of(50, count)]
        spread = np.minimum(spread, 2 * distance)
    # Few frames give a poor measure of the spread.
    margin = DEVIATIONS * (1 + 10 / count) * spread / _QUARTILE
    least = np.maximum(_LEAST_SHARE * median, _LEAST_NANOSECONDS)
    return _Range(median, median + np.maximum(margin, least))

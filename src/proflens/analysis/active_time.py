"""A clock that nearly stops while the program allocates nothing."""

import numpy as np

from proflens.analysis.moments import Period
from proflens.model.arrays import Integers

RUN = 1 << 40
"""The length of the whole window on this clock."""

# No silence takes up more than one part in this many of the run.
_PARTS = 50


class ActiveTime:
    """A server that sleeps all night has not stopped leaking, so long silences are squeezed."""

    def __init__(self, starts: Integers, window: Period) -> None:
        """`starts` are the allocations within the window."""
        last = window.stop - 1
        gaps = np.diff(starts, prepend=window.start, append=last)
        longest = np.flatnonzero(gaps)
        if len(longest) >= _PARTS:
            longest = longest[np.argpartition(gaps[longest], 1 - _PARTS)[1 - _PARTS :]]
        longest = longest[np.argsort(-gaps[longest])]
        # Squeeze the longest gaps, one more at a time, until the next is short enough as it is.
        rest, squeezed = float(last - window.start), 0
        while squeezed < len(longest) and gaps[longest[squeezed]] > rest / (_PARTS - squeezed):
            rest -= gaps[longest[squeezed]]
            squeezed += 1
        silences = np.sort(longest[:squeezed])
        ends = np.array([starts[gap] if gap < len(starts) else last for gap in silences], np.int64)
        self._real = np.concatenate(
            ([window.start], np.column_stack((ends - gaps[silences], ends)).ravel(), [last])
        )
        steps = np.diff(self._real).astype(np.float64)
        steps[1::2] = max(rest / (_PARTS - squeezed), 1)
        self._active = np.concatenate(([0], np.cumsum(steps))) * (RUN / max(steps.sum(), 1))

    def of(self, times: Integers) -> Integers:
        """From 0 to `RUN` within the window; -1 before it and `RUN + 1` after it."""
        active = np.interp(times, self._real, self._active, left=-1, right=RUN + 1)
        return np.rint(active).astype(np.int64)

    def real(self, active: Integers) -> Integers:
        return np.rint(np.interp(active, self._active, self._real)).astype(np.int64)

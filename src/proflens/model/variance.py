"""Variances as two columns of integers, whose sums are exact and so the same in any order.

One column would not do: a sample of 10 ms has a variance of 10^14 square nanoseconds.
"""

import numpy as np

from proflens.model.arrays import Floats, Integers

_LOW_BITS = 32
_LOW_UNIT = 2.0**-10
HIGH_UNIT = _LOW_UNIT * 2**_LOW_BITS


def split(variance: Floats) -> tuple[Integers, Integers]:
    high = np.floor(variance / HIGH_UNIT)
    return high.astype(np.int64), np.rint((variance - high * HIGH_UNIT) / _LOW_UNIT).astype(
        np.int64
    )


def carried(high: Integers, low: Integers) -> tuple[Integers, Integers]:
    """The same variances, with as little as can be in the low column."""
    return high + (low >> _LOW_BITS), low & (2**_LOW_BITS - 1)


def joined(high: Integers, low: Integers) -> Floats:
    variance: Floats = high * HIGH_UNIT + low * _LOW_UNIT
    return variance

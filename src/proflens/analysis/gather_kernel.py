"""Sorts values by group. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64Grid, I64s, InCounts, InI32s, OutCounts

from proflens.model.arrays import Indices


def gather(
    key: InI32s, group_of_key: InI32s, values: InCounts, first: I64s, gathered: OutCounts
) -> None:
    """Copies each value to its group's run, which starts at `first`. Group -1 is left out."""
    row: cython.Py_ssize_t
    group: cython.int
    place: I64s = np.array(first)
    with cython.nogil:
        for row in range(key.shape[0]):
            group = group_of_key[key[row]]
            if group >= 0:
                gathered[place[group]] = values[row]
                place[group] += 1


def tally(
    key: InI32s, group_of_key: InI32s, values: InCounts, step: cython.longlong, counts: I64Grid
) -> Indices:
    """Counts each group's values of 0, 1, 2... steps, and gives the rows of all the others."""
    row: cython.Py_ssize_t
    group: cython.int
    steps: cython.longlong
    found: cython.Py_ssize_t = 0
    # Multiplying is several times quicker than dividing, and the result is checked.
    inverse: cython.longlong = (1 << 32) // step + 1
    most: cython.longlong = (counts.shape[1] - 1) * step
    others: I32s = np.empty(len(key), np.int32)
    with cython.nogil:
        for row in range(key.shape[0]):
            group = group_of_key[key[row]]
            if group >= 0:
                steps = min(values[row], most) * inverse >> 32
                if steps * step == values[row]:
                    counts[group, steps] += 1
                else:
                    others[found] = cython.cast(cython.int, row)
                    found += 1
    return np.asarray(others)[:found]

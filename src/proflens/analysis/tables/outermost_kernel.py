"""Tells the first call of a function on a stack from its recursive calls. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InI32s, U8s

from proflens.model.arrays import Mask


def outermost_of_group(group: InI32s, subtree_end: InI32s, count: int) -> Mask:
    """For each node of a depth-first tree, whether none of its ancestors is in its group."""
    node: cython.Py_ssize_t
    is_outermost = np.zeros(len(group), np.uint8)
    out: U8s = is_outermost
    covered_until: I32s = np.zeros(count, np.int32)
    with cython.nogil:
        for node in range(1, group.shape[0]):
            if node >= covered_until[group[node]]:
                out[node] = 1
                covered_until[group[node]] = subtree_end[node]
    return is_outermost.view(np.bool_)

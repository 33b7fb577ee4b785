"""The steps that lead through a sequence of stacks. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InI32s

from proflens.model.arrays import Indices, with_room


def walk(
    parent: InI32s, subtree_end: InI32s, depth: InI32s, nodes: InI32s, most: cython.Py_ssize_t
) -> tuple[Indices, Indices]:
    """The nodes that are entered, or negated if left, and the steps taken to reach each of `nodes`.

    Gives up after `most` steps.
    """
    row: cython.Py_ssize_t
    node: cython.int
    here: cython.int = 0
    used: cython.Py_ssize_t = 0
    step: I32s = np.empty(1024, np.int32)
    taken: I32s = np.zeros(len(nodes), np.int32)
    for row in range(len(nodes)):
        node, before = nodes[row], used
        if used + depth[here] + depth[node] > step.shape[0]:
            step = with_room(step, used, used + depth[here] + depth[node])
        while not here <= node < subtree_end[here]:
            step[used] = -here
            used += 1
            here = parent[here]
        while node != here:
            step[used + depth[node] - depth[here] - 1] = node
            node = parent[node]
        used += depth[nodes[row]] - depth[here]
        here = nodes[row]
        taken[row] = cython.cast(cython.int, used - before)
        if used > most:
            break
    return np.asarray(step)[:used], np.asarray(taken)

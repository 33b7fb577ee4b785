"""Copies runs of bytes, by row or along stacks. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I64s, InBytes, InI32s, InI64s, U8s

from proflens.model.arrays import Integers


def copy_rows(data: InBytes, start: InI64s, size: InI64s, out: U8s, position: I64s) -> None:
    """Copies each run to its position, and moves that past it."""
    row: cython.Py_ssize_t
    for row in range(len(position)):
        _copy(data, start[row], size[row], out, position[row])
        position[row] += size[row]


def sum_paths(parent: InI32s, location: InI32s, size: InI64s) -> Integers:
    """For each node, the sizes of the locations in its stack."""
    node: cython.Py_ssize_t
    sums = np.zeros(len(parent), np.int64)
    total: I64s = sums
    for node in range(1, len(parent)):
        total[node] = total[parent[node]] + size[location[node]]
    return sums


def copy_paths(
    data: InBytes,
    start: InI64s,
    size: InI64s,
    parent: InI32s,
    location: InI32s,
    nodes: InI32s,
    out: U8s,
    backwards: cython.bint,
) -> None:
    """Fills `out` from one end with the runs of each stack's locations, innermost first."""
    row: cython.Py_ssize_t
    node: cython.Py_ssize_t
    length: cython.Py_ssize_t
    done: cython.Py_ssize_t = 0
    for row in range(len(nodes)):
        node = nodes[len(nodes) - 1 - row if backwards else row]
        while node:
            length = size[location[node]]
            position: cython.Py_ssize_t = len(out) - done - length if backwards else done
            _copy(data, start[location[node]], length, out, position)
            done += length
            node = parent[node]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(
    data: InBytes,
    start: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    out: U8s,
    position: cython.Py_ssize_t,
) -> cython.void:
    index: cython.Py_ssize_t
    for index in range(size):
        out[position + index] = data[start + index]

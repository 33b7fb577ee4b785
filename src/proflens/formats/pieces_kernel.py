"""Spells numbers, and copies runs of bytes by row or along stacks. Compiled."""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.proflens.model.views import I64s, InBytes, InI32s, InI64s, U8s
from numpy.typing import NDArray

from proflens.model.arrays import Integers

_LONGEST_NUMBER = 20


def copy_rows(data: InBytes, start: InI64s, size: InI64s, out: U8s, position: I64s) -> None:
    """Copies each run to its position, and moves that past it."""
    row: cython.Py_ssize_t
    for row in range(len(position)):
        _copy(data, start[row], size[row], out, position[row])
        position[row] += size[row]


def write_decimals(
    numbers: InI64s, decimals: cython.int
) -> tuple[NDArray[np.uint8], Integers, Integers]:
    """Numbers from 0 up, with up to that many decimals: the text, and each one's start and size."""
    row: cython.Py_ssize_t
    number: cython.longlong
    places: cython.int
    position: cython.Py_ssize_t = len(numbers) * _LONGEST_NUMBER
    out: U8s = np.empty(position, np.uint8)
    start: I64s = np.empty(len(numbers), np.int64)
    size: I64s = np.empty(len(numbers), np.int64)
    for row in range(len(numbers)):
        number, places = numbers[row], decimals
        while places and number % 10 == 0:
            number, places = number // 10, places - 1
        size[row] = position
        while number or places >= 0:
            position -= 1
            out[position] = cython.cast(cython.uchar, 0x30 + number % 10)
            number, places = number // 10, places - 1
            if places == 0:
                position -= 1
                out[position] = 0x2E
        start[row] = position
        size[row] -= position
    return np.asarray(out), np.asarray(start), np.asarray(size)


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
    if size:
        memcpy(cython.address(out[position]), cython.address(data[start]), size)

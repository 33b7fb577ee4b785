"""Writes long JSON arrays from columns. Compiled."""

import cython
import numpy as np
from cython.cimports.libc.string import memcpy
from cython.cimports.proflens.model.views import I64s, InBytes, InI32s, InI64s, U8s
from numpy.typing import NDArray

from proflens.model import limits
from proflens.model.arrays import Integers

_LONGEST_NUMBER = 20


class Pieces:
    """Texts that rows are made of."""

    def __init__(self, pieces: list[bytes]) -> None:
        self.text = b"".join(pieces)
        self.bounds = np.cumsum([0, *map(len, pieces)], dtype=np.int64)


def rows(
    heads: Pieces,
    head: InI32s,
    middles: Pieces,
    middle: InI32s,
    numbers: InI64s,
    decimals: cython.int,
    tail: InBytes,
) -> NDArray[np.uint8]:
    """For each row: a head, a middle, a number from 0 up with that many decimals, and `tail`."""
    row: cython.Py_ssize_t
    used: cython.Py_ssize_t = 0
    head_text: InBytes = heads.text
    head_at: InI64s = heads.bounds
    middle_text: InBytes = middles.text
    middle_at: InI64s = middles.bounds
    for row in range(len(numbers)):
        used += head_at[head[row] + 1] - head_at[head[row]]
        used += middle_at[middle[row] + 1] - middle_at[middle[row]]
    limits.INPUT_BYTES.check(used)
    out: U8s = np.empty(used + len(numbers) * (_LONGEST_NUMBER + len(tail)), np.uint8)
    used = 0
    for row in range(len(numbers)):
        used = _put_text(out, used, head_text, head_at[head[row]], head_at[head[row] + 1])
        used = _put_text(out, used, middle_text, middle_at[middle[row]], middle_at[middle[row] + 1])
        used = _put_number(out, used, numbers[row], decimals)
        used = _put_text(out, used, tail, 0, len(tail))
    return np.asarray(out)[:used]


def path_widths(parent: InI32s, label: InI32s) -> Integers:
    """For each node of a tree, the length of the labels down to it, each with a comma."""
    node: cython.Py_ssize_t
    width: I64s = np.zeros(len(parent), np.int64)
    for node in range(1, len(parent)):
        width[node] = width[parent[node]] + _digits(label[node]) + 1
    return np.asarray(width)


def paths(parent: InI32s, label: InI32s, width: I64s, nodes: InI32s) -> NDArray[np.uint8]:
    """For each of `nodes`, the array of the labels down to it, and a comma."""
    row: cython.Py_ssize_t
    node: cython.Py_ssize_t
    stop: cython.Py_ssize_t
    used: cython.Py_ssize_t = 0
    for row in range(len(nodes)):
        used += max(width[nodes[row]], 1) + 2
    out: U8s = np.empty(used, np.uint8)
    used = 0
    for row in range(len(nodes)):
        node = nodes[row]
        stop = used + max(width[node], 1)
        out[used] = 0x5B
        while node:
            _put_number(out, used + 1 + width[parent[node]], label[node], 0)
            out[used + width[node]] = 0x2C
            node = parent[node]
        out[stop], out[stop + 1] = 0x5D, 0x2C
        used = stop + 2
    return np.asarray(out)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put_text(
    out: U8s, used: cython.Py_ssize_t, text: InBytes, start: cython.longlong, stop: cython.longlong
) -> cython.Py_ssize_t:
    if stop > start:
        memcpy(cython.address(out[used]), cython.address(text[start]), stop - start)
    return used + stop - start


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _digits(number: cython.longlong) -> cython.int:
    count: cython.int = 1
    while number >= 10:
        number, count = number // 10, count + 1
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put_number(
    out: U8s, used: cython.Py_ssize_t, number: cython.longlong, decimals: cython.int
) -> cython.Py_ssize_t:
    place: cython.Py_ssize_t
    while decimals and number % 10 == 0:
        number, decimals = number // 10, decimals - 1
    size: cython.Py_ssize_t = max(_digits(number), decimals + 1) + (decimals > 0)
    for place in range(size):
        if decimals and place == decimals:
            out[used + size - 1 - place] = 0x2E
        else:
            out[used + size - 1 - place] = cython.cast(cython.uchar, 0x30 + number % 10)
            number //= 10
    return used + size

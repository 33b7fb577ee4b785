"""Splits lines of folded stacks into frames and a weight. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.names_kernel import NameTable
from cython.cimports.proflens.model.stack_kernel import StackBuilder
from cython.cimports.proflens.model.views import I64s, InBytes
from cython.cimports.proflens.wire.cursor import Cursor, cursor_at, cursor_over, peek_word, read_u8

from proflens.model.arrays import Integers, with_room

_EACH_BYTE = cython.declare(cython.ulonglong, 0x0101010101010101)


def read_lines(
    text: InBytes, frames: NameTable, weights: NameTable, builder: StackBuilder
) -> Integers:
    """Three rows: each line's stack, the code of its last word, and its offset.

    Blank lines and comments are left out, and so are frames with the code 0.
    """
    start: cython.Py_ssize_t
    stop: cython.Py_ssize_t
    word: cython.Py_ssize_t
    next_line: cython.Py_ssize_t = 0
    used: cython.Py_ssize_t = 0
    cursor: Cursor = cursor_over(text)
    data = cython.address(cursor)
    found: I64s = np.empty(3 << 10, np.int64)
    while next_line < cursor.end:
        start = next_line
        stop = _find(data, start, cursor.end, 0x0A)
        next_line = stop + 1
        while start < stop and _is_space(data, start):
            start += 1
        stop = _trimmed(data, start, stop)
        if start == stop or (_byte(data, start) == 0x23 and _is_space(data, start + 1)):
            continue
        word = stop
        while word > start and not _is_space(data, word - 1):
            word -= 1
        if used + 3 > len(found):
            found = with_room(found, used, used + 3)
        found[used] = _add_stack(data, start, _trimmed(data, start, word), frames, builder)
        found[used + 1] = weights.look_up(data, word, stop - word)
        found[used + 2] = start
        used += 3
    return np.asarray(found)[:used].reshape(-1, 3).T


@cython.cfunc
@cython.exceptval(-1)
def _add_stack(
    data: cython.pointer[Cursor],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    frames: NameTable,
    builder: StackBuilder,
) -> cython.int:
    end: cython.Py_ssize_t
    frame: cython.int
    node: cython.int = 0
    builder.reserve((stop - start + 1) >> 1, 1)
    while start < stop:
        end = _find(data, start, stop, 0x3B)
        frame = frames.look_up(data, start, end - start) if end > start else 0
        if frame:
            node = builder.child(node, frame)
        start = end + 1
    return node


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _find(
    data: cython.pointer[Cursor],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    byte: cython.longlong,
) -> cython.Py_ssize_t:
    """Where the byte is first, or `stop`. Looks at eight at a time."""
    differences: cython.ulonglong
    zeros: cython.ulonglong
    at: Cursor = cursor_at(data, start)
    while at.position < stop:
        differences = peek_word(cython.address(at)) ^ _EACH_BYTE * byte
        zeros = (differences - _EACH_BYTE) & ~differences & _EACH_BYTE << 7
        if zeros:
            # The product adds up a 1 for each byte up to the first match.
            zeros = ((zeros ^ zeros - 1) & _EACH_BYTE) * _EACH_BYTE >> 56
            return min(at.position + cython.cast(cython.Py_ssize_t, zeros) - 1, stop)
        at.position += 8
    return stop


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _trimmed(
    data: cython.pointer[Cursor], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    while stop > start and _is_space(data, stop - 1):
        stop -= 1
    return stop


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_space(data: cython.pointer[Cursor], position: cython.Py_ssize_t) -> cython.bint:
    return _byte(data, position) <= 0x20


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _byte(data: cython.pointer[Cursor], position: cython.Py_ssize_t) -> cython.longlong:
    at: Cursor = cursor_at(data, position)
    return read_u8(cython.address(at))

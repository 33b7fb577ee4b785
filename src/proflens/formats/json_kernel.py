"""Takes columns out of JSON without making an object of each value. Compiled.

Except for `mend`, these expect JSON that has been checked. Anything else gives wrong columns, but
no read or write out of bounds.
"""

import cython
import numpy as np
from cython.cimports.proflens.model.names_kernel import NameTable
from cython.cimports.proflens.model.views import I32s, I64s, InBytes, InI64s, U8s
from cython.cimports.proflens.wire.cursor import (
    Cursor,
    cursor_at,
    cursor_over,
    read_u8,
    skip,
)

from proflens.model.arrays import Indices, Integers, with_room

ABSENT = -(1 << 63)
"""A value that is missing; or a number that is no number, or is beyond 2 ** 62."""
AS_TEXT = -1
AS_POSITION = -2

_ABSENT = cython.declare(cython.longlong, ABSENT)
_AS_TEXT = cython.declare(cython.int, AS_TEXT)
_AS_POSITION = cython.declare(cython.int, AS_POSITION)
_LARGEST = cython.declare(cython.longlong, (1 << 62) - 1)
_LARGEST_INDEX = cython.declare(cython.longlong, (1 << 31) - 1)
_QUOTE = cython.declare(cython.int, 0x22)
_COMMA = cython.declare(cython.int, 0x2C)
_MINUS = cython.declare(cython.int, 0x2D)
_ARRAY = cython.declare(cython.int, 0x5B)
_OBJECT = cython.declare(cython.int, 0x7B)


def mend(text: U8s, depth_of_records: cython.Py_ssize_t) -> tuple[int, bytes]:
    """Where the last whole record ends, and the brackets that close the text there.

    Also blanks out trailing commas, and makes `[]` of NaN and Infinity.
    """
    byte: cython.longlong
    index: cython.Py_ssize_t
    depth: cython.Py_ssize_t = 0
    whole: cython.Py_ssize_t = 0
    comma: cython.Py_ssize_t = -1
    closers = np.zeros(depth_of_records, np.uint8)
    closer: U8s = closers
    cursor: Cursor = cursor_over(np.asarray(text))
    at = cython.address(cursor)
    while _next(at) >= 0:
        index = at.position
        byte = read_u8(at)
        if byte == _QUOTE:
            _skip_string(at)
        elif _opens(byte):
            depth += 1
            if depth <= depth_of_records:
                closer[depth - 1] = cython.cast(cython.uchar, byte + 2)
                whole = at.position
        elif _closes(byte):
            if comma >= 0:
                text[comma] = 0x20
            depth -= 1
            if depth <= depth_of_records:
                whole = at.position
            if depth <= 0:
                break
        elif byte == _COMMA and depth <= depth_of_records:
            whole = index
        elif byte == 0x4E or byte == 0x49 or (byte == _MINUS and _next(at) == 0x49):
            _skip_word(at)
            if at.position - index >= 3:
                text[index : at.position] = 0x20
                text[index], text[index + 1] = _ARRAY, _ARRAY + 2
        comma = index if byte == _COMMA else -1
    return whole, closers[: max(depth, 0)][::-1].tobytes()


def fields(array: InBytes, keys: NameTable, modes: InI64s, texts: NameTable) -> Integers:
    """A row for each element of an array of objects, and a column for each of the first keys.

    By its mode, a column has the code of the value's JSON in `texts`, or the value's position, or
    the number times that power of ten.
    """
    key: cython.Py_ssize_t
    start: cython.Py_ssize_t
    width: cython.Py_ssize_t = len(modes)
    used: cython.Py_ssize_t = 0
    cell: I64s = np.empty(width * (len(array) // 32 + 1), np.int64)
    cursor: Cursor = cursor_over(array)
    at = cython.address(cursor)
    is_array: cython.bint = _enter(at, _ARRAY)
    while is_array and _has_more(at):
        if used + width > cell.shape[0]:
            cell = with_room(cell, used, used + width)
        for key in range(width):
            cell[used + key] = _ABSENT
        if _enter(at, _OBJECT):
            while _has_more(at):
                key = _key(at, keys)
                start = at.position
                if key < width and modes[key] >= 0:
                    cell[used + key] = _number(at, modes[key])
                    continue
                _skip_value(at)
                if key < width and modes[key] == _AS_TEXT:
                    cell[used + key] = texts.look_up(at, start, at.position - start)
                elif key < width and modes[key] == _AS_POSITION:
                    cell[used + key] = start
        used += width
    return np.asarray(cell)[:used].reshape(-1, width)


def members(data: InBytes, positions: InI64s, texts: NameTable) -> Integers:
    """Of the objects at these positions: rows of which object, and the codes of key and value."""
    row: cython.Py_ssize_t
    start: cython.Py_ssize_t
    used: cython.Py_ssize_t = 0
    cell: I64s = np.empty(3 * len(positions), np.int64)
    whole: Cursor = cursor_over(data)
    cursor: Cursor = whole
    at = cython.address(cursor)
    for row in range(len(positions)):
        cursor = cursor_at(cython.address(whole), max(positions[row], 0))
        if positions[row] >= 0 and _enter(at, _OBJECT):
            while _has_more(at):
                if used + 3 > cell.shape[0]:
                    cell = with_room(cell, used, used + 3)
                cell[used], cell[used + 1] = row, _key(at, texts)
                start = at.position
                _skip_value(at)
                cell[used + 2] = texts.look_up(at, start, at.position - start)
                used += 3
    return np.asarray(cell)[:used].reshape(-1, 3)


def numbers(array: InBytes, power: cython.int) -> Integers:
    """Each element times that power of ten."""
    count: cython.Py_ssize_t = 0
    number: I64s = np.empty(len(array) // 2 + 1, np.int64)
    cursor: Cursor = cursor_over(array)
    at = cython.address(cursor)
    with cython.nogil:
        if _enter(at, _ARRAY):
            while _has_more(at) and count < number.shape[0]:
                number[count] = _number(at, power)
                count += 1
    return np.asarray(number)[:count]


def element_positions(array: InBytes) -> Integers:
    count: cython.Py_ssize_t = 0
    position: I64s = np.empty(len(array) // 2 + 1, np.int64)
    cursor: Cursor = cursor_over(array)
    at = cython.address(cursor)
    if _enter(at, _ARRAY):
        while _has_more(at) and count < position.shape[0]:
            position[count] = at.position
            count += 1
            _skip_value(at)
    return np.asarray(position)[:count]


def index_lists(data: InBytes, positions: InI64s) -> tuple[Indices, Indices]:
    """The arrays at these positions joined, and where each stops. What is no index is -1."""
    row: cython.Py_ssize_t
    value: cython.longlong
    count: cython.Py_ssize_t = 0
    index: I32s = np.empty(min(len(data) // 2 + 1, _LARGEST_INDEX), np.int32)
    stop: I32s = np.empty(len(positions), np.int32)
    whole: Cursor = cursor_over(data)
    cursor: Cursor = whole
    at = cython.address(cursor)
    for row in range(len(positions)):
        cursor = cursor_at(cython.address(whole), max(positions[row], 0))
        if positions[row] >= 0 and _enter(at, _ARRAY):
            while _has_more(at) and count < index.shape[0]:
                value = _number(at, 0)
                index[count] = cython.cast(cython.int, value) if 0 <= value < _LARGEST_INDEX else -1
                count += 1
        stop[row] = cython.cast(cython.int, count)
    return np.asarray(index)[:count], np.asarray(stop)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _opens(byte: cython.longlong) -> cython.bint:
    return byte | 0x20 == _OBJECT


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _closes(byte: cython.longlong) -> cython.bint:
    return byte | 0x20 == _OBJECT + 2


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _peek(at: cython.pointer[Cursor]) -> cython.longlong:
    ahead: Cursor = cursor_at(at, at.position)
    return read_u8(cython.address(ahead))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next(at: cython.pointer[Cursor]) -> cython.longlong:
    """Passes white space, and gives the byte after it without taking that; -1 at the end."""
    while at.position < at.end:
        if _peek(at) > 0x20:
            return _peek(at)
        skip(at, 1)
    return -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _enter(at: cython.pointer[Cursor], bracket: cython.int) -> cython.bint:
    """Steps into a value that starts with this bracket, and over any other."""
    if _next(at) == bracket:
        skip(at, 1)
        return True
    _skip_value(at)
    return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_more(at: cython.pointer[Cursor]) -> cython.bint:
    """Steps to the next element or member, or else out of the array or object."""
    byte: cython.longlong = _next(at)
    if byte == _COMMA:
        skip(at, 1)
        byte = _next(at)
    if _closes(byte):
        skip(at, 1)
        return False
    return byte >= 0


@cython.cfunc
@cython.inline
@cython.exceptval(-1)
def _key(at: cython.pointer[Cursor], keys: NameTable) -> cython.int:
    """Its code, quotes included. Steps on to the value."""
    start: cython.Py_ssize_t = at.position
    skip(at, 1)
    _skip_string(at)
    code: cython.int = keys.look_up(at, start, at.position - start)
    _next(at)
    skip(at, 1)
    _next(at)
    return code


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_string(at: cython.pointer[Cursor]) -> cython.void:
    """From just inside it."""
    byte: cython.longlong = 0
    while byte != _QUOTE and at.position < at.end:
        byte = read_u8(at)
        if byte == 0x5C:
            skip(at, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_word(at: cython.pointer[Cursor]) -> cython.void:
    while _peek(at) > _QUOTE and _peek(at) != _COMMA and not _closes(_peek(at)):
        skip(at, 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_value(at: cython.pointer[Cursor]) -> cython.void:
    depth: cython.Py_ssize_t = 1
    byte: cython.longlong = read_u8(at)
    if byte == _QUOTE:
        _skip_string(at)
    elif not _opens(byte):
        _skip_word(at)
    else:
        while depth and at.position < at.end:
            byte = read_u8(at)
            if byte == _QUOTE:
                _skip_string(at)
            depth += _opens(byte) - _closes(byte)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_digit(byte: cython.longlong) -> cython.bint:
    return 0x30 <= byte <= 0x39


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _number(at: cython.pointer[Cursor], power: cython.longlong) -> cython.longlong:
    """A number, even in quotes, times a power of ten and rounded.

    It is read as a decimal: a double cannot hold the nanoseconds of a time since the epoch.
    """
    start: cython.Py_ssize_t = at.position
    value: cython.longlong = 0
    exponent: cython.longlong = 0
    is_fraction: cython.bint = False
    is_full: cython.bint = False
    is_quoted: cython.bint = _peek(at) == _QUOTE
    skip(at, is_quoted)
    is_negative: cython.bint = _peek(at) == _MINUS
    skip(at, is_negative)
    byte: cython.longlong = _peek(at)
    is_number: cython.bint = _is_digit(byte)
    while _is_digit(byte) or byte == 0x2E:
        if byte == 0x2E:
            is_fraction = True
        elif value <= _LARGEST // 10:
            value = 10 * value + byte - 0x30
            power -= is_fraction
        else:
            value += not is_full and power == 0 and byte >= 0x35
            power += not is_fraction
            is_full = True
        skip(at, 1)
        byte = _peek(at)
    if byte | 0x20 == 0x65:
        skip(at, 1)
        byte = _peek(at)
        skip(at, byte == _MINUS or byte == 0x2B)
        while _is_digit(_peek(at)):
            exponent = min(10 * exponent + read_u8(at) - 0x30, 400)
        power += -exponent if byte == _MINUS else exponent
    if not is_number or (is_quoted and read_u8(at) != _QUOTE):
        at.position = start
        _skip_value(at)
        return _ABSENT
    while power > 0 and value:
        if value > _LARGEST // 10:
            return _ABSENT
        value, power = 10 * value, power - 1
    while power < 0 and value:
        value, power = (value + 5 * (power == -1)) // 10, power + 1
    if value > _LARGEST:
        return _ABSENT
    return -value if is_negative else value

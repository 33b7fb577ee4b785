"""Protocol buffers' wire format, for many messages at once. Compiled.

Message `i` is the bytes from `start[i]` up to `stop[i]`. One that is malformed is read up to the
fault, whose offset goes into `fault[i]`.
"""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I64Grid, I64s, InBytes, InI64s, U8s
from cython.cimports.proflens.wire.cursor import Cursor, cursor_at, cursor_over, read_u8, skip
from numpy.typing import NDArray

from proflens.model.arrays import Integers, with_room

LONGEST_VARINT = 10
_SPARE_FIELDS = 1 << 14


def find_fields(
    data: InBytes, start: InI64s, stop: InI64s, fault: I64s, only: cython.longlong
) -> tuple[Integers, Integers]:
    """The fields with the number `only`, or all if that is 0.

    Gives how many there are up to the end of each message, and each one's number, start and stop.
    """
    row: cython.Py_ssize_t
    number: cython.longlong
    used: cython.Py_ssize_t = 0
    message: Cursor = cursor_over(data)
    content: Cursor = message
    ends = np.empty(len(start), np.int64)
    end: I64s = ends
    found: I64s = np.empty(3 * (len(start) + _SPARE_FIELDS), np.int64)
    for row in range(len(start)):
        message.position, message.end = start[row], stop[row]
        while message.position < message.end:
            number = _next_field(cython.address(message), cython.address(content), fault, row)
            if number and only in (0, number):
                if used + 3 > len(found):
                    found = with_room(found, used, used + 3)
                found[used] = number
                found[used + 1] = content.position
                found[used + 2] = content.end
                used += 3
        end[row] = used // 3
    return ends, np.asarray(found)[:used].reshape(-1, 3).T


def read_scalars(
    data: InBytes, start: InI64s, stop: InI64s, fault: I64s, last: cython.longlong
) -> Integers:
    """Row `n - 1` has the value of field `n` in each message, or 0."""
    row: cython.Py_ssize_t
    number: cython.longlong
    message: Cursor = cursor_over(data)
    content: Cursor = message
    values = np.zeros((last, len(start)), np.int64)
    value: I64Grid = values
    for row in range(len(start)):
        message.position, message.end = start[row], stop[row]
        while message.position < message.end:
            number = _next_field(cython.address(message), cython.address(content), fault, row)
            if 0 < number <= last:
                value[number - 1, row] = _varint(cython.address(content))
    return values


def read_repeated(
    data: InBytes, start: InI64s, stop: InI64s, fault: I64s, wanted: cython.longlong
) -> tuple[Integers, Integers]:
    """A field's numbers, packed or not: how many up to the end of each message, and all of them."""
    row: cython.Py_ssize_t
    number: cython.longlong
    used: cython.Py_ssize_t = 0
    message: Cursor = cursor_over(data)
    content: Cursor = message
    ends = np.empty(len(start), np.int64)
    end: I64s = ends
    # A number takes at least a byte, and pages that are never written cost nothing.
    values = np.empty(np.subtract(stop, start).sum(), np.int64)
    value: I64s = values
    with cython.nogil:
        for row in range(start.shape[0]):
            message.position, message.end = start[row], stop[row]
            while message.position < message.end:
                number = _next_field(cython.address(message), cython.address(content), fault, row)
                if number == wanted:
                    while content.position < content.end:
                        value[used] = _varint(cython.address(content))
                        used += 1
                    if content.overrun:
                        fault[row] = start[row]
            end[row] = used
    return ends, values[:used]


def read_packed(data: InBytes, start: InI64s, stop: InI64s) -> Integers:
    """The numbers in these contents of fields."""
    row: cython.Py_ssize_t
    content: Cursor = cursor_over(data)
    values = []
    for row in range(len(start)):
        content.position, content.end = start[row], stop[row]
        while content.position < content.end:
            values.append(_varint(cython.address(content)))
    return np.array(values, np.int64)


def write_varints(values: InI64s) -> tuple[NDArray[np.uint8], Integers]:
    """Their bytes, and the size of each."""
    row: cython.Py_ssize_t
    value: cython.ulonglong
    used: cython.Py_ssize_t = 0
    data = np.empty(LONGEST_VARINT * len(values), np.uint8)
    sizes = np.ones(len(values), np.int64)
    out: U8s = data
    size: I64s = sizes
    for row in range(len(values)):
        value = cython.cast(cython.ulonglong, values[row])
        while value > 0x7F:
            out[used] = cython.cast(cython.uchar, value | 0x80)
            value >>= 7
            used += 1
            size[row] += 1
        out[used] = cython.cast(cython.uchar, value)
        used += 1
    return data[:used], sizes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_field(
    message: cython.pointer[Cursor],
    content: cython.pointer[Cursor],
    fault: I64s,
    row: cython.Py_ssize_t,
) -> cython.longlong:
    """The field's number, or 0 if it is of no use. A lone number is content like packed ones."""
    first: cython.Py_ssize_t = message.position
    message.overrun = False
    key: cython.longlong = _varint(message)
    size: cython.longlong = -1
    wire_type: cython.longlong = key & 7
    if wire_type == 2:
        size = _varint(message)
    elif wire_type == 0:
        ahead: Cursor = cursor_at(message, message.position)
        _varint(cython.address(ahead))
        size = ahead.position - message.position + ahead.overrun
    elif wire_type in (1, 5):
        size = 8 if wire_type == 1 else 4
    content.position = message.position
    skip(message, max(size, 0))
    if message.overrun or size < 0 or key < 8:
        fault[row] = first
        message.position = message.end
        return 0
    content.end, content.overrun = message.position, False
    return 0 if wire_type & 1 else key >> 3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _varint(cursor: cython.pointer[Cursor]) -> cython.longlong:
    byte: cython.ulonglong = read_u8(cursor)
    value: cython.ulonglong = byte & 0x7F
    shift: cython.int = 7
    while byte & 0x80 and shift < 64:
        byte = read_u8(cursor)
        value |= (byte & 0x7F) << shift
        shift += 7
    return cython.cast(cython.longlong, value)

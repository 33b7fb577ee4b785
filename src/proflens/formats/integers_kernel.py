"""Parses a JSON array of integers without making an object for each. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InBytes
from cython.cimports.proflens.wire.cursor import Cursor, cursor_over, read_u8

from proflens.model.arrays import Indices

TOO_LARGE = (1 << 31) - 1
"""Stands for any number from this on."""

_MOST = cython.declare(cython.longlong, TOO_LARGE)


def parse_integers(array: InBytes) -> Indices | None:
    """`array` must be valid JSON. None unless it is a flat array of whole numbers from 0 up."""
    byte: cython.longlong
    value: cython.longlong
    count: cython.Py_ssize_t = 0
    numbers = np.empty(len(array) // 2 + 1, np.int32)
    out: I32s = numbers
    cursor: Cursor = cursor_over(array)
    at = cython.address(cursor)
    if read_u8(at) != 0x5B:
        return None
    with cython.nogil:
        byte = read_u8(at)
        while not cursor.overrun:
            if 0x30 <= byte <= 0x39:
                value = 0
                while 0x30 <= byte <= 0x39:
                    value = min(10 * value + byte - 0x30, _MOST)
                    byte = read_u8(at)
                out[count] = cython.cast(cython.int, value)
                count += 1
            # Between numbers there are only commas and white space.
            if byte != 0x2C and byte > 0x20:
                break
            byte = read_u8(at)
    return numbers[:count] if byte == 0x5D else None

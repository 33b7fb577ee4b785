"""Recovers the few numbers of a JSON array that do not fit its 32-bit column. Compiled."""

import cython
from cython.cimports.proflens.model.views import InBytes
from cython.cimports.proflens.wire.cursor import Cursor, cursor_over, read_u8

from proflens.formats.integers_kernel import TOO_LARGE

LARGEST = 1 << 59
"""Stands for any number from this on."""


def long_integers(array: InBytes) -> list[int]:
    """In order, those that `parse_integers` gives as `TOO_LARGE`."""
    digit: cython.longlong
    value: cython.longlong = 0
    least: cython.longlong = TOO_LARGE
    most: cython.longlong = LARGEST
    found = []
    cursor: Cursor = cursor_over(array)
    at = cython.address(cursor)
    with cython.nogil:
        while not cursor.overrun:
            digit = read_u8(at) - 0x30
            if 0 <= digit <= 9:
                value = min(10 * value + digit, most)
            else:
                if value >= least:
                    with cython.gil:
                        found.append(value)
                value = 0
    return found

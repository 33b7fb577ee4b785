"""Encodes events as Tharsis.prof's recorder does. Compiled."""

import cython
from cython.cimports.proflens.wire.tharsis_kernel import byte_swapped

from proflens.wire.tharsis import LARGEST_GAP, LONGEST_NAME, Kind

_CHECKPOINT = cython.declare(cython.int, Kind.Checkpoint)
_ZONE_START = cython.declare(cython.int, Kind.ZoneStart)
_ZONE_END = cython.declare(cython.int, Kind.ZoneEnd)
_VARIABLE = cython.declare(cython.int, Kind.Variable)
_LARGEST_GAP = cython.declare(cython.longlong, LARGEST_GAP)


def info(name: bytes) -> bytes:
    """The event that names the one before it. A long name is cut between two characters."""
    size = min(len(name), LONGEST_NAME)
    while LONGEST_NAME - 4 < size < len(name) and name[size] & 0xC0 == 0x80:
        size -= 1
    return bytes((Kind.Info, size)) + name[:size]


class StreamEncoder:
    """Times are ticks and must not fall. A name is the result of `info`, or empty for none."""

    def __init__(self) -> None:
        self.data = bytearray()
        self._time = 0

    def enter(self, time: cython.longlong, name: bytes) -> cython.void:
        self._begin(_ZONE_START, time)
        self.data += name

    def leave(self, time: cython.longlong) -> cython.void:
        self._begin(_ZONE_END, time)

    def variable(
        self, time: cython.longlong, name: bytes, value_type: cython.int, bits: cython.longlong
    ) -> cython.void:
        self._begin(_VARIABLE, time)
        self.data.append(value_type)
        self._put_groups(byte_swapped(bits), 5)
        self.data += name

    def checkpoint(self, time: cython.longlong) -> cython.void:
        self.data.append(_CHECKPOINT)
        self._put_groups(time, 8)
        self._time = time

    def _begin(self, kind: cython.int, time: cython.longlong) -> cython.void:
        if time - self._time > _LARGEST_GAP:
            self.checkpoint(time)
        gap: cython.longlong = time - self._time
        count: cython.int = 0
        while gap >> 7 * count > 0:
            count += 1
        self.data.append(count << 5 | kind)
        self._put_groups(gap, count)
        self._time = time

    def _put_groups(self, number: cython.longlong, count: cython.int) -> cython.void:
        group: cython.int
        for group in range(count):
            self.data.append(0x80 | number >> 7 * group & 0x7F)

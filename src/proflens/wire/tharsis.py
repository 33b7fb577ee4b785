"""The numbers of Tharsis.prof's streams."""

from enum import IntEnum

TICK = 100
"""Nanoseconds in an hnsec, the unit of every time."""
LONGEST_NAME = 255
MOST_THREADS = 1024


class Kind(IntEnum):
    """The low five bits of an event's first byte. The names are those of the CSV form."""

    Checkpoint = 0
    ZoneStart = 1
    ZoneEnd = 2
    Info = 3
    Variable = 4


class VariableType(IntEnum):
    Int = 1
    Uint = 2
    Float = 3


def shortened(name: bytes, most: int = LONGEST_NAME) -> bytes:
    """Cut between two characters."""
    size = min(len(name), most)
    while most - 4 < size < len(name) and name[size] & 0xC0 == 0x80:
        size -= 1
    return name[:size]


def info(name: bytes) -> bytes:
    """The event that names the one before it."""
    name = shortened(name)
    return bytes((Kind.Info, len(name))) + name

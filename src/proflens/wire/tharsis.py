"""The numbers of Tharsis.prof's streams."""

from enum import IntEnum

TICK = 100
"""Nanoseconds in an hnsec, the unit of every time."""
LARGEST_GAP = (1 << 49) - 1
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

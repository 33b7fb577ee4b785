"""The layout of a `.proflens` recording, which docs/recording-format.md describes."""

import struct
from enum import IntEnum

MAGIC = b"\x89PROFLENS\r\n\x1a"
VERSION = 1
HEADER = struct.Struct("<12sIqq")
"""Magic, version, and the recording's start on the monotonic clock and since the Unix epoch."""

MARKER = b"\xf7BLK"
BLOCK = struct.Struct("<4sIIIQ")
"""Marker, Adler-32 of all that follows it, size of the sections, block number, process key."""
CHECKED_FROM = 8
SECTION = struct.Struct("<III")
"""Kind, subject and size."""
PLACE = struct.Struct("<7I")
"""The function's first line; line, end line, column, end column; sizes of the name and the file."""
STATE = struct.Struct("<qq")
"""Time and `Ending`."""


class Section(IntEnum):
    PROCESS = 1
    STATE = 2
    THREAD_NAME = 3
    PLACES = 4
    LABELS = 5
    LONG_NAME = 6
    TRACK_NAME = 7
    ZONES = 8
    DOUBLES = 9
    HEAP = 10
    HEAP_OWNERS = 11
    NODES = 12
    SAMPLES = 13
    RESIDENT = 14
    LOSSES = 15


class Ending(IntEnum):
    NONE = 0
    FINISHED = 1
    DURATION = 2
    MAX_SIZE = 3


class Loss(IntEnum):
    """The subject of a `LOSSES` section, which holds a count."""

    TORN_SAMPLES = 1
    ROUNDED_VALUES = 2
    CUT_STACKS = 3
    INTERRUPTIONS = 4

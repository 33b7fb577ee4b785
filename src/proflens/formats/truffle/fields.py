"""The objects and keys of the sampler's and the CPU tracer's JSON."""

from enum import IntEnum


class Role(IntEnum):
    """What an object is. The value of a list's key in `Field` is the role of its items."""

    DOCUMENT = 0
    CONTEXT = 1
    THREAD = 2
    """Or an element of the CPU tracer, which is also an item of `profile`."""
    NODE = 3


class Field(IntEnum):
    """Each is named after its key. They are grouped by the kind of their value."""

    # Lists of objects.
    CONTEXTS = 1
    PROFILE = 2
    SAMPLES = 3
    CHILDREN = 4
    # Lists of counts.
    SELF_TIER_COUNT = 5
    TIER_COUNT = 6
    SELF_HIT_TIMES = 7
    # Counts.
    HIT_COUNT = 8
    SELF_HIT_COUNT = 9
    INTERPRETED_HIT_COUNT = 10
    COMPILED_HIT_COUNT = 11
    SELF_INTERPRETED_HIT_COUNT = 12
    SELF_COMPILED_HIT_COUNT = 13
    SAMPLE_COUNT = 14
    COUNT = 15
    INTERPRETED_COUNT = 16
    COMPILED_COUNT = 17
    # Kept as JSON text.
    SOURCE_SECTION = 18
    ROOT_NAME = 19
    THREAD = 20
    PERIOD = 21
    TOOL = 22
    VERSION = 23


MILLISECOND = 1_000_000

# Encodes events as Tharsis.prof's recorder does. Times are ticks, and must not fall.
# An event that has a name is followed by `tharsis.info(name)`.

from libc.stdint cimport uint8_t

from proflens.wire.buffer cimport Buffer, reserve

cdef enum:
    CHECKPOINT = 0
    ZONE_START = 1
    ZONE_END = 2
    VARIABLE = 4

ctypedef struct Stream:
    Buffer data
    long long time

cdef inline long long byte_swapped(long long bits) noexcept nogil:
    """A variable's four bytes are stored in reverse."""
    return (bits & 0xFF) << 24 | (bits & 0xFF00) << 8 | bits >> 8 & 0xFF00 | bits >> 24 & 0xFF

cdef inline void put_groups(Stream* stream, int first, long long number, int count) noexcept nogil:
    cdef int group
    cdef uint8_t* at
    if reserve(&stream.data, 1 + count):
        at = stream.data.data + stream.data.size
        at[0] = <uint8_t>first
        for group in range(count):
            at[1 + group] = 0x80 | number >> 7 * group & 0x7F
        stream.data.size += 1 + count

cdef inline void put_checkpoint(Stream* stream, long long time) noexcept nogil:
    put_groups(stream, CHECKPOINT, time, 8)
    stream.time = time

cdef inline void put_event(Stream* stream, int kind, long long time) noexcept nogil:
    cdef int count = 0
    if time - stream.time >= <long long>1 << 49:
        put_checkpoint(stream, time)
    while time - stream.time >> 7 * count > 0:
        count += 1
    put_groups(stream, count << 5 | kind, time - stream.time, count)
    stream.time = time

cdef inline void put_variable(
    Stream* stream, long long time, int value_type, long long bits
) noexcept nogil:
    put_event(stream, VARIABLE, time)
    put_groups(stream, value_type, byte_swapped(bits), 5)

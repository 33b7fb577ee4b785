cimport cython


@cython.final
cdef class StreamEncoder:
    cdef readonly bytearray data
    cdef long long _time

    cpdef void enter(self, long long time, bytes name)
    cpdef void leave(self, long long time)
    cpdef void variable(self, long long time, bytes name, int value_type, long long bits)
    cpdef void checkpoint(self, long long time)
    cdef void _begin(self, int kind, long long time)
    cdef void _put_groups(self, long long number, int count)


cdef inline long long byte_swapped(long long bits) noexcept nogil:
    """A variable's four bytes are stored in reverse."""
    return (bits & 0xFF) << 24 | (bits & 0xFF00) << 8 | bits >> 8 & 0xFF00 | bits >> 24 & 0xFF

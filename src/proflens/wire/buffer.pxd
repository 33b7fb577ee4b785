# Bytes that grow without the GIL and without Python's allocators. All zeros is an empty buffer.
# When memory runs out, writes are dropped and `failed` is set, so a writer checks once at the end.

from libc.stdint cimport uint8_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

ctypedef const uint8_t* Bytes

ctypedef struct Buffer:
    uint8_t* data
    Py_ssize_t size
    Py_ssize_t capacity
    bint failed

cdef inline bint reserve(Buffer* buffer, Py_ssize_t more) noexcept nogil:
    cdef void* larger
    if more > buffer.capacity - buffer.size:
        larger = realloc(buffer.data, 2 * (buffer.size + more))
        if larger == NULL:
            buffer.failed = True
            return False
        buffer.data, buffer.capacity = <uint8_t*>larger, 2 * (buffer.size + more)
    return True

cdef inline void put(Buffer* buffer, const void* source, Py_ssize_t size) noexcept nogil:
    if size and reserve(buffer, size):
        memcpy(buffer.data + buffer.size, source, size)
        buffer.size += size

cdef inline void set_int(uint8_t* at, long long number, int size) noexcept nogil:
    """Little-endian."""
    cdef int byte
    for byte in range(size):
        at[byte] = <uint8_t>(number >> 8 * byte)

cdef inline void put_int(Buffer* buffer, long long number, int size) noexcept nogil:
    if reserve(buffer, size):
        set_int(buffer.data + buffer.size, number, size)
        buffer.size += size

cdef inline void put_bytes(Buffer* buffer, bytes source):
    put(buffer, <const char*>source, len(source))

cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer.data, buffer.size, buffer.capacity = NULL, 0, 0

cdef inline bytes taken(Buffer* buffer):
    """Gives the content, and frees it."""
    try:
        if buffer.failed:
            raise MemoryError
        return (<const char*>buffer.data)[:buffer.size] if buffer.size else b""
    finally:
        release(buffer)

cdef inline unsigned long long mixed(unsigned long long first, unsigned long long second) noexcept nogil:
    """A hash that is good enough to stand for the pair, and never 0."""
    cdef unsigned long long odd = 0x9E3779B97F4A7C15
    first = (first ^ first >> 32) * odd + second
    first = (first ^ first >> 29) * odd
    return (first ^ first >> 32) or 1

cdef inline unsigned long long digest(Bytes text, Py_ssize_t size) noexcept nogil:
    cdef unsigned long long result = mixed(size, 0), word
    while size > 0:
        word = 0
        memcpy(&word, text, min(size, 8))
        result = mixed(result, word)
        text, size = text + 8, size - 8
    return result

# The one way kernels read file input. A read past the end gives 0 and sets `overrun`,
# so a decoder checks once per record and can never touch memory outside its buffer.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr

ctypedef struct Cursor:
    const uint8_t* data
    Py_ssize_t position
    Py_ssize_t end
    bint overrun

cdef inline Cursor cursor_over(const uint8_t[::1] data) noexcept:
    cdef Cursor cursor
    cursor.end = data.shape[0]
    cursor.data = &data[0] if cursor.end else NULL
    cursor.position = 0
    cursor.overrun = False
    return cursor

cdef inline Cursor cursor_at(Cursor* other, Py_ssize_t position) noexcept nogil:
    """Another cursor over the same data. From past the end, every read is an overrun."""
    return Cursor(other.data, position, other.end, False)

cdef inline const uint8_t* take(Cursor* cursor, Py_ssize_t size) noexcept nogil:
    """The next `size` bytes (at most 8), or zeros if there are not that many."""
    if size > cursor.end - cursor.position:
        cursor.position = cursor.end
        cursor.overrun = True
        return <const uint8_t*>b"\0\0\0\0\0\0\0\0"
    cursor.position += size
    return cursor.data + cursor.position - size

cdef inline int64_t read_u8(Cursor* cursor) noexcept nogil:
    return take(cursor, 1)[0]

cdef inline int64_t read_u16(Cursor* cursor) noexcept nogil:
    cdef const uint8_t* at = take(cursor, 2)
    return at[0] | at[1] << 8

cdef inline int64_t read_u32(Cursor* cursor) noexcept nogil:
    cdef const uint8_t* at = take(cursor, 4)
    return at[0] | at[1] << 8 | at[2] << 16 | <int64_t>at[3] << 24

cdef inline int64_t read_i32(Cursor* cursor) noexcept nogil:
    return <int32_t>read_u32(cursor)

cdef inline int64_t read_i64(Cursor* cursor) noexcept nogil:
    cdef uint64_t low = read_u32(cursor)
    return <int64_t>(low | <uint64_t>read_u32(cursor) << 32)

cdef inline uint64_t peek_word(Cursor* cursor) noexcept nogil:
    """The next eight bytes as a little-endian number, with zeros for those past the end."""
    cdef const uint8_t* at = cursor.data + cursor.position
    cdef uint64_t word = 0
    cdef Py_ssize_t index
    if cursor.end - cursor.position >= 8:
        return (
            <uint64_t>at[0] | <uint64_t>at[1] << 8 | <uint64_t>at[2] << 16 | <uint64_t>at[3] << 24
            | <uint64_t>at[4] << 32 | <uint64_t>at[5] << 40 | <uint64_t>at[6] << 48
            | <uint64_t>at[7] << 56
        )
    for index in range(cursor.end - cursor.position):
        word |= <uint64_t>at[index] << 8 * index
    return word

cdef inline uint64_t first_bytes(uint64_t word, Py_ssize_t size) noexcept nogil:
    return word if size >= 8 else word & (<uint64_t>1 << 8 * size) - 1

cdef inline void skip(Cursor* cursor, Py_ssize_t size) noexcept nogil:
    if size > cursor.end - cursor.position:
        cursor.position = cursor.end
        cursor.overrun = True
    else:
        cursor.position += size

cdef inline uint64_t read_uint(Cursor* cursor, Py_ssize_t size) noexcept nogil:
    """A little-endian number of 0 to 8 bytes."""
    cdef uint64_t word = first_bytes(peek_word(cursor), size)
    skip(cursor, size)
    return word

cdef inline str read_text(Cursor* cursor):
    """Text that ends in a zero byte."""
    cdef const uint8_t* first = cursor.data + cursor.position
    cdef const uint8_t* zero = <const uint8_t*>memchr(first, 0, cursor.end - cursor.position)
    if zero == NULL:
        cursor.position = cursor.end
        cursor.overrun = True
        return ""
    cursor.position += zero - first + 1
    return (<const char*>first)[:zero - first].decode("utf-8", "replace")

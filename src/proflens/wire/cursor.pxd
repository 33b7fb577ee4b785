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

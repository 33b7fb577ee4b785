cimport cython

from proflens.wire.buffer cimport Buffer

cdef enum:
    WRITTEN = 0
    FULL = 1
    FAILED = 2


@cython.final
cdef class Output:
    cdef readonly long long most_bytes
    cdef readonly int error
    cdef int _file
    cdef unsigned long long _device, _inode
    cdef bytes _path, _label
    cdef const char* _path_text
    cdef const char* _label_text

    cdef int append(self, Buffer* block, bint is_last) noexcept nogil
    cdef int _append(self, Buffer* block, long long most_bytes) noexcept nogil
    cdef long long _size(self) noexcept nogil
    cdef int _fail(self, int error) noexcept nogil


cdef int _out_of_the_way(int file) noexcept nogil
cdef void _set_lock(int file, short kind) noexcept nogil

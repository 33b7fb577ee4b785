cimport cython

from proflens.wire.buffer cimport Buffer, Bytes

cdef enum:
    SPELLED_OUT = 31

ctypedef struct Name:
    unsigned long long digest
    Py_ssize_t offset
    Py_ssize_t size

ctypedef struct StoredFrame:
    long long position
    Name file
    Name function

ctypedef struct Code:
    int first_frame
    int frames
    int size  # of its event, at most
    int bucket  # where the encoder had it last; 0 if no stack has used it

# A reader's table of recent names, by their digests, and the table that each entry owns.
ctypedef struct Recent:
    unsigned long long digest[SPELLED_OUT]
    int owns[SPELLED_OUT]
    int count

ctypedef Code* CodePointer
ctypedef StoredFrame* StoredFramePointer


@cython.final
cdef class LocationEncoder:
    cdef Buffer _codes, _frames, _names
    cdef Recent _files
    cdef Recent _functions[SPELLED_OUT]
    cdef dict _bundles

    cdef int define(
        self,
        Bytes function,
        Py_ssize_t function_size,
        Bytes file,
        Py_ssize_t file_size,
        long long line,
        long long column,
        long long end_column,
    ) noexcept nogil
    cdef bint has_failed(self) noexcept nogil
    cdef Code* code(self, Py_ssize_t number) noexcept nogil
    cdef void put_location(self, Buffer* out, int number) noexcept nogil
    cdef int _add_code(self, Py_ssize_t first_frame, Py_ssize_t size) noexcept nogil
    cdef Name _stored(self, Bytes text, Py_ssize_t size) noexcept nogil


cdef int _move_to_front(Recent* table, unsigned long long name) noexcept nogil

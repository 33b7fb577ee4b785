cimport cython
from cpython.object cimport PyObject

from proflens.recording.interpreter cimport Frame
from proflens.recording.table cimport Table
from proflens.wire.buffer cimport Buffer
from proflens.wire.cursor cimport Cursor

# `container.PLACE`. The name and the file follow it.
ctypedef struct Place:
    int first_line
    int line
    int end_line
    int column
    int end_column
    int name_size
    int file_size

ctypedef unsigned long long[4096] DeathCounts

# A site is a place's number with these flags, or 0 if the frame makes no sense.
cdef enum:
    IS_HIDDEN = 1
    IS_RETURNING = 2
    FLAG_BITS = 2


@cython.final
cdef class Places:
    cdef Buffer records
    cdef int count
    cdef Table _sites, _numbers
    cdef Buffer _record, _scratch
    cdef bint _is_own

    cdef long long site_of(self, Frame* frame) noexcept nogil
    cdef bint read(self, void* copy, void* source, Py_ssize_t size) noexcept nogil
    cdef long long _resolve(self, void* address, Py_ssize_t instruction) noexcept nogil
    cdef int _number(self) noexcept nogil
    cdef bint _read_scratch(self, void* source, Py_ssize_t size) noexcept nogil
    cdef bint _find_position(self, void* table, Py_ssize_t offset, Place* place) noexcept nogil
    cdef int _put_text(self, void* address) noexcept nogil


cdef long long _read_varint(Cursor* cursor) noexcept nogil
cdef void _put_utf8(Buffer* out, long long character) noexcept nogil
cdef unsigned long long* _deaths_near(void* code) noexcept nogil
cdef void _on_code_freed(PyObject* code) noexcept

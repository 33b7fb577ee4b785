cimport cython

from proflens.model.views cimport I64s, U64s
from proflens.wire.cursor cimport Cursor

@cython.final
cdef class NameTable:
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t _first
    cdef U64s _words
    cdef Py_ssize_t _used
    cdef I64s _slots

    cdef int look_up(self, Cursor* data, Py_ssize_t start, Py_ssize_t size) except -1 nogil
    cdef int _add(
        self, Cursor* data, Py_ssize_t start, Py_ssize_t size, unsigned long long mixed,
        Py_ssize_t slot
    ) except -1

cimport cython

from proflens.model.views cimport I32s, I64s, U16s
from proflens.wire.cursor cimport Cursor


@cython.final
cdef class Domain:
    cdef I64s codes
    cdef U16s successor
    cdef I32s entry, depth_after, path
    cdef Py_ssize_t held


@cython.final
cdef class StackDecoder:
    cdef object _locations, _builder, _building, _batches, _nodes
    cdef dict _domains, _entry_of_code
    cdef Domain _domain
    cdef I32s _entries, _kept, _stops, _added
    cdef Py_ssize_t _entries_used, _batched, _added_used, _deepest, _flushed, _expanded, _offset
    cdef Py_ssize_t _most_depth

    cdef int read(self, Cursor* at, Py_ssize_t keep, Py_ssize_t items) except -1
    cdef int _entry(self, long long code, Py_ssize_t position) except -1
    cdef int _make_room(self, Py_ssize_t codes, Py_ssize_t added, Py_ssize_t depth) except -1

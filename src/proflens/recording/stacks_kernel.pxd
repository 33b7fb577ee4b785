cimport cython
from libc.stdint cimport uint8_t

from proflens.recording.interpreter cimport Frame, ThreadState
from proflens.recording.places_kernel cimport Places
from proflens.recording.table cimport Table
from proflens.wire.buffer cimport Buffer

cdef enum:
    TORN = -1
    WINDOW = 32768


@cython.final
cdef class Walker:
    cdef readonly Places places
    cdef int* path
    cdef long long cut_stacks
    cdef Py_ssize_t _limit
    cdef Buffer _path
    cdef Table _calls, _resumers
    cdef uint8_t _window[WINDOW]
    cdef uint8_t* _window_start
    cdef Py_ssize_t _window_size

    cdef Py_ssize_t walk_own(self, ThreadState* state) noexcept nogil
    cdef Py_ssize_t walk_other(self, ThreadState* copy, ThreadState* state) noexcept nogil
    cdef Frame* _copy_window(self, ThreadState* copy, ThreadState* state, bint* is_read) noexcept nogil
    cdef bint _read(self, Frame* copy, Frame* frame) noexcept nogil
    cdef Py_ssize_t _add(self, Py_ssize_t depth, long long site) noexcept nogil
    cdef Py_ssize_t _finish(self, Py_ssize_t depth, bint has_more) noexcept nogil

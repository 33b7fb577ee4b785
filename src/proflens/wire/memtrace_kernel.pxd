cimport cython
from libc.stdint cimport uint8_t, uint16_t

from proflens.wire.buffer cimport Buffer
from proflens.wire.memtrace_locations_kernel cimport LocationEncoder

ctypedef const int* Codes

cdef enum:
    BUCKETS = 16384

# What a reader remembers of earlier stacks.
cdef struct Cache:
    int code[BUCKETS]
    uint16_t successor[BUCKETS]


@cython.final
cdef class TraceEncoder:
    cdef Buffer data
    cdef readonly LocationEncoder locations
    cdef Buffer _undefined, _definitions, _depths
    cdef Cache _cache
    cdef uint8_t _is_recent[BUCKETS]
    cdef uint8_t _body[32768]
    cdef Py_ssize_t _used, _held, _hand
    cdef long long _verifier[3]
    cdef long long _pid, _time_begin, _time, _id_begin, _next_id

    cdef Py_ssize_t allocate(
        self,
        long long time,
        long long words,
        long long samples,
        int heap,
        Codes stack,
        Py_ssize_t depth,
        Py_ssize_t shared,
    ) except -1 nogil
    cdef void promote(self, long long time, long long block) noexcept nogil
    cdef void collect(self, long long time, long long block) noexcept nogil
    cdef void mark_time(self, long long time) noexcept nogil
    cdef void flush(self) noexcept nogil
    cdef void _put_definitions(self) noexcept nogil
    cdef void _put_header(self, Py_ssize_t size, bint has_events) noexcept nogil
    cdef void _begin(self, int kind, long long time, Py_ssize_t most_bytes) noexcept nogil
    cdef Py_ssize_t _put_long_stack(
        self, Codes stack, Py_ssize_t first, Py_ssize_t stop
    ) except -1 with gil
    cdef Py_ssize_t _put_codes(self, Codes codes, Py_ssize_t first, Py_ssize_t stop) noexcept nogil
    cdef int* _depth_after(self) noexcept nogil
    cdef Py_ssize_t _free_bucket(self) noexcept nogil
    cdef void _put_vint(self, long long number) noexcept nogil
    cdef void _put(self, long long number, int size) noexcept nogil

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t

ctypedef int32_t[::1] Codes

cdef enum:
    BUCKETS = 16384

# What a reader remembers of earlier stacks.
cdef struct Cache:
    int32_t code[BUCKETS]
    uint16_t successor[BUCKETS]


@cython.final
cdef class TraceEncoder:
    cdef readonly bytearray data
    cdef object _pid, _locations, _verifier
    cdef list _frames_of_code, _undefined
    cdef dict _bundles
    cdef Codes _bucket_of_code, _depth_after
    cdef Cache _cache
    cdef uint8_t _is_recent[BUCKETS]
    cdef uint8_t _body[32768]
    cdef Py_ssize_t _used, _held, _hand
    cdef long long _time_begin, _time, _id_begin, _next_id

    cpdef Py_ssize_t allocate(
        self,
        long long time,
        long long words,
        long long samples,
        int heap,
        Codes stack,
        Py_ssize_t depth,
        Py_ssize_t shared,
    ) except -1
    cpdef int promote(self, long long time, long long block) except -1
    cpdef int collect(self, long long time, long long block) except -1
    cdef int _begin(self, int kind, long long time, Py_ssize_t most_bytes) except -1
    cdef Py_ssize_t _put_long_stack(self, Codes stack, Py_ssize_t first, Py_ssize_t stop) except -1
    cdef Py_ssize_t _put_codes(self, Codes codes, Py_ssize_t first, Py_ssize_t stop) except -2
    cdef Py_ssize_t _free_bucket(self) noexcept
    cdef void _put_vint(self, long long number) noexcept
    cdef void _put(self, long long number, int size) noexcept

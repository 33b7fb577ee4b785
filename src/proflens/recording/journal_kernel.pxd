cimport cython

from proflens.recording.output_kernel cimport Output
from proflens.recording.ticker_kernel cimport Ticker
from proflens.wire.buffer cimport Buffer, Bytes


cdef class Recorder(Ticker):
    cdef Journal journal
    cdef Recorder _next

    cdef void drain(self) noexcept nogil


@cython.final
cdef class Journal(Ticker):
    cdef readonly long long origin, time
    cdef Py_ssize_t most_pending
    cdef public bint is_leaving
    cdef readonly int fatal_signal
    cdef readonly int ending
    cdef Output _output
    cdef Recorder _first
    cdef Buffer _block, _notes
    cdef unsigned long long _key
    cdef long long _number
    cdef bint _is_bare

    cdef void catch_up(self, Py_ssize_t pending) noexcept nogil
    cdef void flush(self) noexcept nogil
    cdef void put_section(self, int kind, long long subject, Buffer* content) noexcept nogil
    cdef void put_loss(self, int loss, long long* count) noexcept nogil
    cdef void _fill(self, int ending) noexcept nogil
    cdef void _write(self) noexcept nogil
    cdef void _drain_from(self, Recorder recorder) noexcept nogil
    cdef void _halt_from(self, Recorder recorder) noexcept nogil
    cdef void _begin_block(self) noexcept nogil
    cdef void _end_block(self, int ending) noexcept nogil


cdef void _put_head(Buffer* out, int kind, long long subject, Py_ssize_t size) noexcept nogil
cdef long long _adler32(Bytes data, Py_ssize_t size) noexcept nogil

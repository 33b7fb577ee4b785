from proflens.recording.journal_kernel cimport Recorder
from proflens.recording.labels_kernel cimport Labels
from proflens.recording.stacks_kernel cimport Walker
from proflens.wire.buffer cimport Buffer
from proflens.wire.memtrace_kernel cimport TraceEncoder

cdef enum:
    DEEPEST = 3000


cdef class HeapRecorder(Recorder):
    cdef readonly long long interval, samples
    cdef TraceEncoder _encoder
    cdef Walker _walker
    cdef Labels _labels
    cdef Buffer _owners
    cdef int _codes[DEEPEST]
    cdef Py_ssize_t _last_depth
    cdef long long _epoch

    cdef long long allocated(self, long long size, long long samples, bint is_array) noexcept nogil
    cdef void freed(self, long long block) noexcept nogil
    cdef Py_ssize_t pending(self) noexcept nogil
    cdef void drain(self) noexcept nogil
    cdef void _define_from(self, Py_ssize_t offset) noexcept nogil
    cdef long long _microseconds(self) noexcept nogil

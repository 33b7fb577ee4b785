from proflens.recording.interpreter cimport ThreadState
from proflens.recording.journal_kernel cimport Recorder
from proflens.recording.labels_kernel cimport Labels
from proflens.recording.stacks_kernel cimport Walker
from proflens.recording.table cimport Table
from proflens.wire.buffer cimport Buffer

ctypedef struct Sample:
    long long time
    long long wall
    long long cpu  # 0 if the thread was waiting
    int count
    int thread
    int node
    int label

ctypedef struct Watched:
    Sample last
    long long clock  # the thread's CPU time at the last sample
    # Fading sums of its CPU time, and of the wall time of the samples in which it was running.
    double recent_cpu
    double recent_wall
    long long batch
    Py_ssize_t offset  # of its last sample in that batch

# What is known of each thread after one tick.
ctypedef struct Round:
    Buffer watched
    Table end_of_thread


cdef class SampleRecorder(Recorder):
    cdef readonly long long samples
    cdef readonly bint has_cut_stacks
    cdef Walker _walker
    cdef Labels _labels
    cdef Buffer _samples, _nodes
    cdef Table _node_of
    cdef Round _before, _now
    cdef long long _time, _batch, _torn
    cdef int _node_count

    cdef void tick(self) noexcept nogil
    cdef void drain(self) noexcept nogil
    cdef void _sample(self, ThreadState* copy, ThreadState* state, long long gap) noexcept nogil
    cdef Py_ssize_t _walk(self, ThreadState* copy, ThreadState* state) noexcept nogil
    cdef int _node(self, Py_ssize_t depth) noexcept nogil
    cdef void _put(self, Watched* watched, Sample* sample) noexcept nogil


cdef long long _cpu_share(Watched* watched, long long gap) noexcept nogil
cdef bint _is_runnable(int thread) noexcept nogil

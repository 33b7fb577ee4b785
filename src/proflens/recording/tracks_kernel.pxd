from cpython.object cimport PyObject

from proflens.recording.interpreter cimport ThreadState
from proflens.recording.journal_kernel cimport Recorder
from proflens.recording.owners_kernel cimport Owners
from proflens.recording.table cimport Table
from proflens.wire.buffer cimport Buffer
from proflens.wire.zone_stream cimport Stream

ctypedef PyObject* Name
ctypedef PyObject** Names

ctypedef struct Track:
    Stream stream
    Buffer doubles
    Buffer open  # a reference to the name of each open zone, outermost first
    unsigned long long key  # how a sampler knows whose it is: the thread's id, or the task's context
    Py_ssize_t number
    bint is_lent

ctypedef Track* TrackPointer
ctypedef Track** Tracks


cdef class ZoneRecorder(Recorder):
    cdef readonly long long zones
    cdef long long rounded_values
    cdef Owners _owners
    cdef Buffer _tracks
    cdef Table _track_of_key
    cdef Track* _current
    cdef unsigned long long _thread, _switches
    cdef Py_ssize_t _pending

    cdef int enter(self, bytes name) except -1
    cdef int leave(self, bytes name) except -1
    cdef int leave_elsewhere(self, bytes name) except -1
    cdef int enter_unasked(self, bytes name) except -1
    cdef int variable(self, bytes name, int value_type, long long bits, double value) except -1
    cdef int checkpoint(self) except -1
    cdef void put_open_names(self, unsigned long long key, Buffer* out) noexcept nogil
    cdef void drain(self) noexcept nogil
    cdef Track* _own_track(self) except NULL
    cdef Track* _claim(self, ThreadState* state, bint is_for_task) except NULL
    cdef int _enter_on(self, Track* track, bytes name) except -1
    cdef int _leave_on(self, Track* track, bytes name) except -1
    cdef int _wrote(self, Track* track, Py_ssize_t size) except -1
    cdef long long _ticks(self) noexcept nogil


cdef void _put_name(Buffer* out, PyObject* name) noexcept nogil

cimport cython

from proflens.recording.table cimport Table
from proflens.recording.tracks_kernel cimport ZoneRecorder
from proflens.wire.buffer cimport Buffer


@cython.final
cdef class Labels:
    cdef Buffer records
    cdef ZoneRecorder _zones
    cdef Buffer _names
    cdef Table _numbers
    cdef int _count

    cdef int current(self, int thread, void* context) noexcept nogil

from proflens.recording.system cimport Mutex, pthread_t


cdef class Ticker:
    cdef public long long period, due
    cdef long long deadline
    cdef readonly bint is_halted
    cdef bint shares_files
    cdef Mutex mutex
    cdef int alarm
    cdef unsigned long long random
    cdef pthread_t _thread
    cdef int running_in  # the process, or 0
    cdef bint _is_stopping

    cdef void tick(self) noexcept nogil
    cdef void _run(self) noexcept nogil


cdef void* _main(void* ticker) noexcept nogil

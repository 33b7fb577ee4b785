from proflens.recording.table cimport Table

cdef Table live

cdef long long draw_gap() noexcept nogil
cdef long long sample(void* block, long long size, long long gap, bint is_array) noexcept nogil
cdef void forget(void* block) noexcept nogil
cdef void relieve() noexcept nogil
cdef bint _is_on() noexcept nogil
cdef long long _draw_gap() noexcept nogil
cdef void _after_fork() noexcept nogil

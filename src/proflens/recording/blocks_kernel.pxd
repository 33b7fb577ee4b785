from proflens.recording.table cimport Table

cdef enum:
    MARKS = 131072

ctypedef int[MARKS] MarkCounts

cdef Table live
# A bit for every 16 bytes of memory, wrapping round: set if a block in `live` starts there.
# Blocks that are near each other share a cache line here, which they do not in the table.
cdef unsigned int marks[MARKS >> 5]

cdef inline size_t mark_of(void* block) noexcept nogil:
    return <size_t>block >> 4 & MARKS - 1


cdef long long draw_gap() noexcept nogil
cdef long long sample(void* block, long long size, long long gap, bint is_array) noexcept nogil
cdef void forget(void* block) noexcept nogil
cdef void relieve() noexcept nogil
cdef void _count_mark(void* block, int change) noexcept nogil
cdef bint _is_on() noexcept nogil
cdef long long _draw_gap() noexcept nogil
cdef void _after_fork() noexcept nogil

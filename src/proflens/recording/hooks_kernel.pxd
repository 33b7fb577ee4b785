from proflens.recording.interpreter cimport Allocator, Domain

cdef void* _malloc(void* context, size_t size) noexcept nogil
cdef void* _calloc(void* context, size_t count, size_t size) noexcept nogil
cdef void* _realloc(void* context, void* old, size_t size) noexcept nogil
cdef void _free(void* context, void* block) noexcept nogil
cdef void* _counted(void* block, size_t size) noexcept nogil
cdef void* _raw_malloc(void* context, size_t size) noexcept nogil
cdef void* _raw_calloc(void* context, size_t count, size_t size) noexcept nogil
cdef void* _raw_realloc(void* context, void* old, size_t size) noexcept nogil
cdef void _raw_free(void* context, void* block) noexcept nogil
cdef void* _array_malloc(void* context, size_t size) noexcept nogil
cdef void* _array_calloc(void* context, size_t count, size_t size) noexcept nogil
cdef void* _array_realloc(void* context, void* old, size_t size) noexcept nogil
cdef void _array_free(void* context, void* block, size_t size) noexcept nogil
cdef void* _counted_by_any_thread(void* block, size_t size, bint is_array) noexcept nogil
cdef void _forget(void* block) noexcept nogil
cdef void _set_inside_python(bint is_inside) noexcept nogil
cdef void _set_inside_arrays(bint is_inside) noexcept nogil
cdef Allocator* _beneath_tracemalloc(Domain domain) noexcept

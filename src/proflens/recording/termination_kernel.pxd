cdef void _on_termination(int number) noexcept nogil
cdef bint _is_handled_by(void* handler) noexcept nogil
cdef void _handle_with(void* handler) noexcept nogil

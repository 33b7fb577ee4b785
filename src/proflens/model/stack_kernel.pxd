cimport cython

from proflens.model.views cimport I64s, U64s


@cython.final
cdef class StackBuilder:
    cdef readonly Py_ssize_t count
    cdef I64s _keys
    cdef U64s _slots
    cdef Py_ssize_t _hashed, _most_nodes

    cdef int child(self, long long parent, int location) noexcept nogil
    cdef void reserve(self, Py_ssize_t nodes, Py_ssize_t stacks)
    cdef Py_ssize_t _home(self, unsigned long long mixed) noexcept nogil
    cdef void _double_slots(self)

cimport cython

from proflens.model.stack_kernel cimport StackBuilder
from proflens.model.views cimport I32s, I64s, U8s


@cython.final
cdef class ZoneBuilder:
    cdef readonly Py_ssize_t count, depth
    cdef public long long last_time
    cdef StackBuilder stacks
    cdef I32s _node, _duration, _own, _open_row, _path
    cdef I64s _start, _inside
    cdef list _long
    cdef object _warmer
    cdef Py_ssize_t _marked
    cdef U8s _mark_step
    cdef I64s _mark_time, _mark_bits
    cdef I32s _mark_name, _mark_entered, _mark_depth

    cdef void reserve(self, Py_ssize_t steps)
    cdef void mark(self, int step, long long time, int name, long long bits) noexcept nogil
    cdef void _note_long(self, Py_ssize_t row, long long length, long long own) noexcept nogil


# These run for every zone, inside the decoders' loops. `reserve` must have made room for them.

cdef inline int open_node(ZoneBuilder zones) noexcept nogil:
    return zones._path[zones.depth]

cdef inline void enter(ZoneBuilder zones, long long time, int node) noexcept nogil:
    cdef Py_ssize_t row = zones.count, depth = zones.depth + 1
    zones._start[row], zones._node[row] = time, node
    zones._open_row[depth], zones._path[depth], zones._inside[depth] = <int>row, node, 0
    zones.count, zones.depth = row + 1, depth

cdef inline void leave(ZoneBuilder zones, long long time) noexcept nogil:
    cdef Py_ssize_t depth = zones.depth, row = zones._open_row[depth]
    cdef long long length = time - zones._start[row], own = length - zones._inside[depth]
    zones._duration[row], zones._own[row] = <int>length, <int>own
    zones._inside[depth - 1] += length
    zones.depth = depth - 1
    if length >> 31:
        zones._note_long(row, length, own)

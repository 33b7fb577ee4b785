cimport cython


@cython.final
cdef class Owners:
    cdef bint is_task, is_lent
    cdef object _note, _local, _running_loop, _task_of
    cdef dict _track_of_id
    cdef list _owner, _owner_id, _spare_of, _spare, _counts

    cdef Py_ssize_t claim(self, bint is_for_task) except -1
    cdef Py_ssize_t held(self, bint is_for_task) except -2
    cdef int give_back(self, Py_ssize_t number) except -1
    cdef object _running(self, bint is_for_task)
    cdef Py_ssize_t _track_of(self, object owner) except -2
    cdef Py_ssize_t _new_track(self, object owner) except -1
    cdef object _current_task(self)

"""Writes the zones and variables of each thread and task as a Tharsis.prof stream. Compiled."""

from contextvars import copy_context

import cython
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.ref import Py_DECREF, Py_INCREF
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.proflens.recording.interpreter import (
    BytesObjectPointer,
    PyThreadState_Get,
    SizedHeadPointer,
    ThreadState,
)
from cython.cimports.proflens.recording.journal_kernel import Journal, Recorder
from cython.cimports.proflens.recording.owners_kernel import Owners
from cython.cimports.proflens.recording.system import Address, lock, now, unlock
from cython.cimports.proflens.recording.table import Table, discard, look_up, remove, store
from cython.cimports.proflens.recording.tracks_kernel import (
    Name,
    Names,
    Track,
    TrackPointer,
    Tracks,
)
from cython.cimports.proflens.wire.buffer import Buffer, put, put_bytes, release, reserve
from cython.cimports.proflens.wire.zone_stream import (
    ZONE_END,
    ZONE_START,
    put_checkpoint,
    put_event,
    put_variable,
)

from proflens.wire.container import Loss, Section
from proflens.wire.tharsis import VariableType

_ZONES = cython.declare(cython.int, Section.ZONES)
_DOUBLES = cython.declare(cython.int, Section.DOUBLES)
_ROUNDED_VALUES = cython.declare(cython.int, Loss.ROUNDED_VALUES)
_FLOAT = cython.declare(cython.int, VariableType.Float)
_POINTER = cython.declare(cython.Py_ssize_t, cython.sizeof(Address))
_LARGEST_IDLE_BUFFER = cython.declare(cython.Py_ssize_t, 4096)


class ZoneRecorder(Recorder):
    """A name is a `tharsis.info` event. The GIL orders the writers; the mutex keeps readers out."""

    _tracks: Buffer
    _track_of_key: Table
    _current: cython.pointer[Track]

    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self._owners = Owners(journal.note)
        self.zones = self.rounded_values = self._thread = self._switches = self._pending = 0

    def __dealloc__(self) -> None:
        for number in range(self._tracks.size // _POINTER):
            track = cython.cast(Tracks, self._tracks.data)[number]
            for depth in range(track.open.size // _POINTER):
                Py_DECREF(cython.cast(object, cython.cast(Names, track.open.data)[depth]))
            release(cython.address(track.stream.data))
            release(cython.address(track.doubles))
            release(cython.address(track.open))
            free(track)
        release(cython.address(self._tracks))
        discard(cython.address(self._track_of_key))

    def enter(self, name: bytes) -> cython.int:
        return self._enter_on(self._own_track(), name)

    def enter_unasked(self, name: bytes) -> cython.int:
        """For a zone that may start anywhere: it does not give a task a track."""
        state: cython.pointer[ThreadState] = PyThreadState_Get()
        key: cython.size_t = cython.cast(cython.size_t, state.context)
        track = cython.cast(TrackPointer, look_up(cython.address(self._track_of_key), key))
        if not (track and track.open.size):
            track = self._claim(state, False)
        return self._enter_on(track, name)

    def leave(self, name: bytes) -> cython.int:
        """Gives whether it was open in the running task or thread."""
        number: cython.Py_ssize_t
        state: cython.pointer[ThreadState] = PyThreadState_Get()
        is_same: cython.bint = state.id == self._thread and state.context_ver == self._switches
        if is_same and self._current and self._leave_on(self._current, name):
            return True
        for is_for_task in (True, False):
            number = self._owners.held(is_for_task)
            if number >= 0 and self._leave_on(cython.cast(Tracks, self._tracks.data)[number], name):
                return True
        return False

    def leave_elsewhere(self, name: bytes) -> cython.int:
        """A generator may be finished by another thread or task than the one that started it."""
        number: cython.Py_ssize_t
        for number in range(self._tracks.size // _POINTER):
            if self._leave_on(cython.cast(Tracks, self._tracks.data)[number], name):
                break
        return 0

    def variable(
        self, name: bytes, value_type: cython.int, bits: cython.longlong, value: cython.double
    ) -> cython.int:
        track = self._own_track()
        lock(cython.address(self.mutex))
        put_variable(cython.address(track.stream), self._ticks(), value_type, bits)
        put_bytes(cython.address(track.stream.data), name)
        if value_type == _FLOAT:
            put(cython.address(track.doubles), cython.address(value), 8)
        unlock(cython.address(self.mutex))
        return self._wrote(track, 16 + len(name))

    def checkpoint(self) -> cython.int:
        track = self._own_track()
        lock(cython.address(self.mutex))
        put_checkpoint(cython.address(track.stream), track.stream.time)
        unlock(cython.address(self.mutex))
        return self._wrote(track, 9)

    def put_open_names(self, key: cython.ulonglong, out: cython.pointer[Buffer]) -> cython.void:
        depth: cython.Py_ssize_t
        lock(cython.address(self.mutex))
        track: cython.pointer[Track] = cython.cast(
            TrackPointer, look_up(cython.address(self._track_of_key), key)
        )
        for depth in range(track.open.size // _POINTER if track else 0):
            _put_name(out, cython.cast(Names, track.open.data)[depth])
        unlock(cython.address(self.mutex))

    def drain(self) -> cython.void:
        number: cython.Py_ssize_t
        for number in range(self._tracks.size // _POINTER):
            track: cython.pointer[Track] = cython.cast(Tracks, self._tracks.data)[number]
            data: cython.pointer[Buffer] = cython.address(track.stream.data)
            if data.size == 0 and data.capacity > _LARGEST_IDLE_BUFFER:
                release(data)
            self.journal.put_section(_ZONES, number, data)
            self.journal.put_section(_DOUBLES, number, cython.address(track.doubles))
        self.journal.put_loss(_ROUNDED_VALUES, cython.address(self.rounded_values))
        self._pending = 0

    def _own_track(self) -> cython.pointer[Track]:
        """Every switch between tasks changes the version of the thread's context."""
        state: cython.pointer[ThreadState] = PyThreadState_Get()
        if not self._current or state.id != self._thread or state.context_ver != self._switches:
            self._current = self._claim(state, True)
            self._thread, self._switches = state.id, state.context_ver
        return self._current

    def _claim(
        self, state: cython.pointer[ThreadState], is_for_task: cython.bint
    ) -> cython.pointer[Track]:
        track: cython.pointer[Track]
        number: cython.Py_ssize_t = self._owners.claim(is_for_task)
        while number >= self._tracks.size // _POINTER:
            track = cython.cast(TrackPointer, calloc(1, cython.sizeof(Track)))
            if not track:
                raise MemoryError
            track.number = self._tracks.size // _POINTER
            lock(cython.address(self.mutex))
            put(cython.address(self._tracks), cython.address(track), _POINTER)
            unlock(cython.address(self.mutex))
            if self._tracks.failed:
                raise MemoryError
        track = cython.cast(Tracks, self._tracks.data)[number]
        track.is_lent = self._owners.is_lent
        key: cython.ulonglong = state.native_thread_id
        if self._owners.is_task:
            if state.context == cython.NULL:
                copy_context()  # A greenlet has none until it is asked for.
            key = cython.cast(cython.size_t, state.context)
        known: cython.pointer[Table] = cython.address(self._track_of_key)
        address: cython.longlong = cython.cast(cython.size_t, track)
        if look_up(known, key) != address:
            lock(cython.address(self.mutex))
            if look_up(known, track.key) == address:
                remove(known, track.key)
            store(known, key, address)
            track.key = key
            unlock(cython.address(self.mutex))
        return track

    def _enter_on(self, track: cython.pointer[Track], name: bytes) -> cython.int:
        held: cython.pointer[PyObject] = cython.cast(Name, name)
        lock(cython.address(self.mutex))
        if reserve(cython.address(track.open), _POINTER):
            Py_INCREF(name)
            put(cython.address(track.open), cython.address(held), _POINTER)
            put_event(cython.address(track.stream), ZONE_START, self._ticks())
            _put_name(cython.address(track.stream.data), held)
        unlock(cython.address(self.mutex))
        self.zones += 1
        self._pending += 6 + len(name)
        return 0

    def _leave_on(self, track: cython.pointer[Track], name: bytes) -> cython.int:
        """Gives whether it was open there. Any zones inside it are split at this moment."""
        inner: cython.Py_ssize_t
        names: Names = cython.cast(Names, track.open.data)
        count: cython.Py_ssize_t = track.open.size // _POINTER
        depth: cython.Py_ssize_t = count - 1
        while depth >= 0 and names[depth] != cython.cast(Name, name):
            depth -= 1
        if depth < 0:
            return False
        time: cython.longlong = self._ticks()
        lock(cython.address(self.mutex))
        for _ in range(depth, count):
            put_event(cython.address(track.stream), ZONE_END, time)
        for inner in range(depth, count - 1):
            names[inner] = names[inner + 1]
            put_event(cython.address(track.stream), ZONE_START, time)
            _put_name(cython.address(track.stream.data), names[inner])
        track.open.size -= _POINTER
        unlock(cython.address(self.mutex))
        Py_DECREF(name)
        self._wrote(track, 0)
        return True

    def _wrote(self, track: cython.pointer[Track], size: cython.Py_ssize_t) -> cython.int:
        if track.is_lent and not track.open.size:
            track.is_lent, self._current = False, cython.NULL
            self._owners.give_back(track.number)
        self._pending += size
        if self._pending > self.journal.most_pending:
            self.journal.catch_up(self._pending)
        return 0

    def _ticks(self) -> cython.longlong:
        return (now() - self.journal.origin) // 100


def _put_name(out: cython.pointer[Buffer], name: cython.pointer[PyObject]) -> cython.void:
    size: cython.Py_ssize_t = cython.cast(SizedHeadPointer, name).ob_size
    put(out, cython.cast(BytesObjectPointer, name).ob_sval, size)

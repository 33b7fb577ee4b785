"""Writes sampled blocks, with their stacks, as a memtrace stream. Compiled; needs no GIL."""

import os
from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.proflens.recording.heap_kernel import DEEPEST
from cython.cimports.proflens.recording.interpreter import (
    PyGILState_GetThisThreadState,
    ThreadState,
)
from cython.cimports.proflens.recording.journal_kernel import Journal, Recorder
from cython.cimports.proflens.recording.labels_kernel import Labels
from cython.cimports.proflens.recording.places_kernel import Place
from cython.cimports.proflens.recording.stacks_kernel import Walker
from cython.cimports.proflens.recording.system import lock, now, own_thread, unlock
from cython.cimports.proflens.recording.tracks_kernel import ZoneRecorder
from cython.cimports.proflens.wire.buffer import Buffer, Bytes, put_int, release
from cython.cimports.proflens.wire.memtrace_kernel import TraceEncoder

from proflens.wire.container import Loss, Section
from proflens.wire.memtrace import HEAPS, Process

_HEAP = cython.declare(cython.int, Section.HEAP)
_HEAP_OWNERS = cython.declare(cython.int, Section.HEAP_OWNERS)
_PLACES = cython.declare(cython.int, Section.PLACES)
_LABELS = cython.declare(cython.int, Section.LABELS)
_CUT_STACKS = cython.declare(cython.int, Loss.CUT_STACKS)
_MAJOR = cython.declare(cython.int, HEAPS.index("major"))
_EXTERNAL = cython.declare(cython.int, HEAPS.index("external"))


class HeapRecorder(Recorder):
    _owners: Buffer
    _codes: Any

    def __init__(
        self, journal: Journal, zones: ZoneRecorder | None, interval: int, epoch: int, program: str
    ) -> None:
        """One byte in `interval` is sampled. `epoch` is the journal's origin in Unix time."""
        super().__init__(journal)
        self.interval, self._epoch = interval, epoch // 1000
        process = Process(8 / interval, 64, program, pid=os.getpid(), context="Python")
        self._encoder = TraceEncoder(process, self._epoch)
        self._walker, self._labels = Walker(is_own=True), Labels(zones)
        self._walker.set_limit(DEEPEST)
        self.samples = self._last_depth = 0

    def __dealloc__(self) -> None:
        release(cython.address(self._owners))

    def allocated(
        self, size: cython.longlong, samples: cython.longlong, is_array: cython.bint
    ) -> cython.longlong:
        """Gives the block's id. It must be called on the thread that allocated it."""
        index: cython.Py_ssize_t
        state: cython.pointer[ThreadState] = PyGILState_GetThisThreadState()
        thread: cython.int = (
            cython.cast(cython.int, state.native_thread_id) if state else own_thread()
        )
        lock(cython.address(self.mutex))
        defined: cython.Py_ssize_t = self._walker.places.records.size
        depth: cython.Py_ssize_t = self._walker.walk_own(state) if state else 0
        self._define_from(defined)
        if self._walker.places.records.failed:
            depth = 0
        shared: cython.Py_ssize_t = 0
        while shared < min(depth, self._last_depth) and (
            self._codes[shared] == self._walker.path[shared] + 1
        ):
            shared += 1
        for index in range(shared, depth):
            self._codes[index] = self._walker.path[index] + 1
        self._last_depth = depth
        # A reader adds a header word to a block of the major heap.
        words: cython.longlong = (size + 7) // 8 - (not is_array)
        heap: cython.int = _EXTERNAL if is_array else _MAJOR
        block: cython.longlong = self._encoder.allocate(
            self._microseconds(), words, samples, heap, self._codes, depth, shared
        )
        label: cython.int = self._labels.current(thread, state.context if state else cython.NULL)
        put_int(cython.address(self._owners), thread, 4)
        put_int(cython.address(self._owners), label, 4)
        self.samples += samples
        unlock(cython.address(self.mutex))
        return block

    def freed(self, block: cython.longlong) -> cython.void:
        lock(cython.address(self.mutex))
        self._encoder.collect(self._microseconds(), block)
        unlock(cython.address(self.mutex))

    def pending(self) -> cython.Py_ssize_t:
        return self._encoder.data.size + self._owners.size

    def drain(self) -> cython.void:
        self._encoder.flush()
        if self.journal.is_leaving or now() >= self.journal.deadline:
            self._encoder.mark_time(self._microseconds())
        self.journal.put_section(_PLACES, _HEAP, cython.address(self._walker.places.records))
        self.journal.put_section(_LABELS, _HEAP, cython.address(self._labels.records))
        self.journal.put_section(_HEAP, 0, cython.address(self._encoder.data))
        self.journal.put_section(_HEAP_OWNERS, 0, cython.address(self._owners))
        self.journal.put_loss(_CUT_STACKS, cython.address(self._walker.cut_stacks))

    def _define_from(self, offset: cython.Py_ssize_t) -> cython.void:
        """A place's code is one more than its number, as codes count up from 2."""
        place = cython.declare(Place)
        records: cython.pointer[Buffer] = cython.address(self._walker.places.records)
        while offset < records.size:
            memcpy(cython.address(place), records.data + offset, cython.sizeof(Place))
            name: Bytes = records.data + offset + cython.sizeof(Place)
            self._encoder.locations.define(
                name,
                place.name_size,
                name + place.name_size,
                place.file_size,
                place.line,
                max(place.column - 1, 0),
                place.end_column,
            )
            offset += cython.sizeof(Place) + place.name_size + place.file_size

    def _microseconds(self) -> cython.longlong:
        return self._epoch + (now() - self.journal.origin) // 1000

"""Gathers what a process's recorders have, and writes it as one block. Compiled."""

from __future__ import annotations

import cython
from cython.cimports.posix.signal import kill
from cython.cimports.posix.unistd import getpid
from cython.cimports.proflens.recording.output_kernel import FULL, WRITTEN, Output
from cython.cimports.proflens.recording.system import lock, now, unlock, wake
from cython.cimports.proflens.recording.ticker_kernel import Ticker
from cython.cimports.proflens.wire.buffer import (
    Buffer,
    Bytes,
    put,
    put_bytes,
    put_int,
    release,
    set_int,
    taken,
)

from proflens.wire import container
from proflens.wire.container import Ending, Section

_PERIOD = 100_000_000
_MOST_PENDING = 1 << 20
_MARKER = cython.declare(cython.longlong, int.from_bytes(container.MARKER, "little"))
_BLOCK_HEAD = cython.declare(cython.Py_ssize_t, container.BLOCK.size)
_HEAP = cython.declare(cython.int, Section.HEAP)
_STATE = cython.declare(cython.int, Section.STATE)
_LOSSES = cython.declare(cython.int, Section.LOSSES)
_FINISHED = cython.declare(cython.int, Ending.FINISHED)
_DURATION = cython.declare(cython.int, Ending.DURATION)
_MAX_SIZE = cython.declare(cython.int, Ending.MAX_SIZE)


class Recorder(Ticker):
    """It keeps its events under its own mutex, and takes none once it is halted."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._next: Recorder = journal._first
        journal._first = self

    def drain(self) -> cython.void:
        """Gives its events to `journal.put_section`. The mutex is held."""


class Journal(Ticker):
    _block: Buffer
    _notes: Buffer
    _first: Recorder

    def __init__(
        self, output: Output | None, origin: int, duration: int | None = None, is_bare: bool = False
    ) -> None:
        """If `is_bare`, it writes the heap's stream alone. Without an output, there is `take`."""
        self._output, self.origin, self._is_bare = cython.cast(Output, output), origin, is_bare
        self.period, self.shares_files, self._key = _PERIOD if output else 0, True, self.random
        if duration is not None:
            self.deadline = min(origin + duration, self.deadline)
        self.most_pending = min(_MOST_PENDING, output.most_bytes // 64) if output else 1 << 60
        """A recorder that holds more calls `catch_up`."""
        self.is_leaving = False
        """Whether the process may end at any moment, so that each block says it is complete."""
        self.fatal_signal = 0
        """The signal that the process dies of, after the next block."""
        self.ending = self._number = self.time = 0

    def __dealloc__(self) -> None:
        release(cython.address(self._block))
        release(cython.address(self._notes))

    def note(self, kind: int, subject: int, content: bytes) -> None:
        """Adds a section to the next block."""
        code: cython.int = kind
        number: cython.longlong = subject
        if not (self.is_halted or self._is_bare):
            lock(cython.address(self.mutex))
            _put_head(cython.address(self._notes), code, number, len(content))
            put_bytes(cython.address(self._notes), content)
            unlock(cython.address(self.mutex))

    def write(self) -> None:
        self.flush()

    def take(self) -> bytes:
        """The next block."""
        lock(cython.address(self.mutex))
        self._fill(_FINISHED)
        self._number += 1
        unlock(cython.address(self.mutex))
        return taken(cython.address(self._block))

    def halt(self) -> None:
        self.is_halted = True
        self._halt_from(self._first)

    def tick(self) -> cython.void:
        self.flush()

    def catch_up(self, pending: cython.Py_ssize_t) -> cython.void:
        """Memory stays bounded: if the disk is too slow, the program waits for it."""
        if pending > 4 * self.most_pending:
            self.flush()
        elif not self.alarm:
            wake(cython.address(self.alarm))

    def flush(self) -> cython.void:
        lock(cython.address(self.mutex))
        number: cython.int = self.fatal_signal
        if not self.is_halted:
            self._write()
        if number or (self.is_halted and self.fatal_signal):
            kill(getpid(), self.fatal_signal)
        if self.is_halted:
            self._halt_from(self._first)
        unlock(cython.address(self.mutex))

    def put_section(
        self, kind: cython.int, subject: cython.longlong, content: cython.pointer[Buffer]
    ) -> cython.void:
        """Empties `content`."""
        if content.size and not self._is_bare:
            _put_head(cython.address(self._block), kind, subject, content.size)
        if kind == _HEAP or not self._is_bare:
            put(cython.address(self._block), content.data, content.size)
        self._block.failed |= content.failed
        content.size = 0

    def put_loss(self, loss: cython.int, count: cython.p_longlong) -> cython.void:
        """Sets `count` back to 0."""
        if count[0] and not self._is_bare:
            _put_head(cython.address(self._block), _LOSSES, loss, 8)
            put_int(cython.address(self._block), count[0], 8)
        count[0] = 0

    def _fill(self, ending: cython.int) -> cython.void:
        self._begin_block()
        put(cython.address(self._block), self._notes.data, self._notes.size)
        self._block.failed |= self._notes.failed
        self._notes.size = 0
        self._drain_from(self._first)
        self.time = now() - self.origin
        self._end_block(ending)

    def _write(self) -> cython.void:
        earlier: cython.longlong = self.time
        is_over: cython.bint = now() >= self.deadline
        self._fill(_DURATION if is_over else _FINISHED * self.is_leaving)
        outcome: cython.int = self._output.append(cython.address(self._block), False)
        if outcome == FULL:
            self.time = earlier
            self._begin_block()
            self._end_block(_MAX_SIZE)
            if self._number:
                self._output.append(cython.address(self._block), True)
        self._number += 1
        self.is_halted = is_over or outcome != WRITTEN

    def _drain_from(self, recorder: Recorder | None) -> cython.void:
        if recorder is not None:
            lock(cython.address(recorder.mutex))
            recorder.drain()
            unlock(cython.address(recorder.mutex))
            self._drain_from(recorder._next)

    def _halt_from(self, recorder: Recorder | None) -> cython.void:
        if recorder is not None:
            recorder.is_halted = True
            self._halt_from(recorder._next)

    def _begin_block(self) -> cython.void:
        self._block.size = 0
        if not self._is_bare:
            put_int(cython.address(self._block), _MARKER, 8)
            put_int(cython.address(self._block), self._number << 32, 8)
            put_int(cython.address(self._block), self._key, 8)

    def _end_block(self, ending: cython.int) -> cython.void:
        block: cython.pointer[Buffer] = cython.address(self._block)
        self.ending = ending
        if not self._is_bare:
            _put_head(block, _STATE, 0, 16)
            put_int(block, self.time, 8)
            put_int(block, ending, 8)
        if not (self._is_bare or block.failed):
            set_int(block.data + 8, block.size - _BLOCK_HEAD, 4)
            set_int(block.data + 4, _adler32(block.data + 8, block.size - 8), 4)


def _put_head(
    out: cython.pointer[Buffer], kind: cython.int, subject: cython.longlong, size: cython.Py_ssize_t
) -> cython.void:
    put_int(out, kind, 4)
    put_int(out, subject, 4)
    put_int(out, size, 4)


def _adler32(data: Bytes, size: cython.Py_ssize_t) -> cython.longlong:
    """zlib's own cannot be called without the GIL, short of linking to it."""
    index: cython.Py_ssize_t
    first: cython.Py_ssize_t
    low: cython.longlong = 1
    high: cython.longlong = 0
    for first in range(0, size, 1 << 20):
        for index in range(first, min(first + (1 << 20), size)):
            low += data[index]
            high += low
        low, high = low % 65521, high % 65521
    return high << 16 | low

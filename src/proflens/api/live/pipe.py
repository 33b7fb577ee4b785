"""Empties a pipe as fast as it is filled. It imports little, so that it can start first."""

import os
import stat
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import Condition, Thread
from typing import IO

_PIECE_BYTES = 1 << 20
_MOST_IN_MEMORY = 16 << 20


class Pipe:
    """The writer never waits for the reader: what is not yet taken is queued, at last on disk."""

    def __init__(self, source: int | str) -> None:
        """A descriptor, or the path of a FIFO, which need not have a writer yet."""
        self._changed = Condition()
        self._pieces: deque[bytes] = deque()
        self._held = 0
        self._overflow: IO[bytes] | None = None  # What follows the pieces.
        self._overflow_taken = 0
        self._has_ended = False
        self._error: OSError | None = None
        self._copy: IO[bytes] | None = None
        Thread(target=self._drain, args=(source,), daemon=True).start()

    def copy_to(self, file: IO[bytes], failed: Callable[[OSError], None]) -> None:
        """Writes there all that is not yet taken, and the rest as it arrives."""
        with self._changed:
            self._copy, self._copy_failed = file, failed
            for piece in self._pieces:
                self._write_copy(piece)
            if self._overflow:
                self._overflow.seek(self._overflow_taken)
                while piece := self._overflow.read(_PIECE_BYTES):
                    self._write_copy(piece)

    def take(self, timeout: float | None = None) -> bytes | None:
        """The next bytes: none at the end, and None if there are none within the timeout."""
        with self._changed:
            if not self._changed.wait_for(
                lambda: self._pieces or self._overflow or self._has_ended, timeout
            ):
                return None
            taken = bytearray()
            while self._pieces and len(taken) < _PIECE_BYTES:
                taken += self._pieces.popleft()
            self._held -= len(taken)
            piece = bytes(taken) or self._take_overflow()
            if self._error and not piece:
                raise self._error
            return piece

    def discard(self) -> None:
        """Nothing more will be taken. It is still emptied, and still copied."""
        with self._changed:
            self._has_ended = True
            self._pieces.clear()
            if self._overflow:
                self._overflow.close()
                self._overflow = None

    def _take_overflow(self) -> bytes:
        if not (file := self._overflow):
            return b""
        file.seek(self._overflow_taken)
        piece = file.read(_PIECE_BYTES)
        self._overflow_taken += len(piece)
        if self._overflow_taken == file.seek(0, os.SEEK_END):
            file.close()
            self._overflow, self._overflow_taken = None, 0
        return piece

    def _drain(self, source: int | str) -> None:
        try:
            descriptor = source if isinstance(source, int) else os.open(source, os.O_RDONLY)
            _widen(descriptor)
            while piece := os.read(descriptor, _PIECE_BYTES):
                self._put(piece)
        except OSError as error:
            self._error = error
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _put(self, piece: bytes) -> None:
        with self._changed:
            self._write_copy(piece)
            if self._has_ended:
                return
            try:
                self._queue(piece)
            except OSError as error:
                # Even with a full disk, the writer is neither stalled nor killed.
                self._error, self._has_ended = error, True
            self._changed.notify_all()

    def _queue(self, piece: bytes) -> None:
        if not self._overflow and self._held < _MOST_IN_MEMORY:
            self._pieces.append(piece)
            self._held += len(piece)
            return
        if not self._overflow:
            from tempfile import TemporaryFile

            self._overflow = TemporaryFile()  # noqa: SIM115
        self._overflow.seek(0, os.SEEK_END)
        self._overflow.write(piece)

    def _write_copy(self, piece: bytes) -> None:
        if self._copy:
            try:
                self._copy.write(piece)
                self._copy.flush()
            except OSError as error:
                self._copy = None
                self._copy_failed(error)


@cache
def standard_input() -> Pipe:
    return Pipe(os.dup(0))


def is_pipe(name: str) -> bool:
    try:
        mode = os.stat(0 if name == "-" else name).st_mode  # noqa: PTH116
    except OSError:
        return False
    return stat.S_ISFIFO(mode) or (name == "-" and stat.S_ISSOCK(mode))


def _widen(descriptor: int) -> None:
    """A larger buffer covers the moments in which another thread holds the interpreter."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIECE_BYTES)

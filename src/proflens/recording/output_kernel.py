"""The file that several processes append whole blocks to. Compiled; needs no GIL."""

import os

import cython
from cython.cimports.libc import errno
from cython.cimports.libc.string import memset, strerror
from cython.cimports.posix import fcntl, unistd
from cython.cimports.posix.stat import fstat, struct_stat
from cython.cimports.proflens.recording.output_kernel import FAILED, FULL, WRITTEN
from cython.cimports.proflens.recording.system import F_DUPFD_CLOEXEC, dprintf
from cython.cimports.proflens.wire.buffer import Buffer

# Kept free, for each process to say why it stopped.
_LAST_WORDS = cython.declare(cython.longlong, 4096)
_HIGH_NUMBER = cython.declare(cython.int, 900)


class Output:
    def __init__(self, file: int, path: str, most_bytes: int | None) -> None:
        """Takes over `file`, which is open for appending."""
        status = os.fstat(file)
        self._device, self._inode = status.st_dev, status.st_ino
        self._file = _out_of_the_way(file)
        self._path_text = self._path = os.fsencode(path)
        self._label_text = self._label = os.fsencode(repr(path))
        self.most_bytes = most_bytes or 1 << 62
        self.error = 0

    def close(self) -> None:
        if self._size() >= 0:
            unistd.close(self._file)
        self._file = -1

    def append(self, block: cython.pointer[Buffer], is_last: cython.bint) -> cython.int:
        if block.failed:
            return self._fail(errno.ENOMEM)
        # A daemon closes every file, and may have used the number again.
        if self._size() < 0:
            flags: cython.int = fcntl.O_WRONLY | fcntl.O_APPEND | fcntl.O_CLOEXEC
            self._file = _out_of_the_way(fcntl.open(self._path_text, flags))
            if self._size() < 0:
                unistd.close(self._file)
                return self._fail(errno.ENOENT)
        kept_free: cython.longlong = 0 if is_last else min(_LAST_WORDS, self.most_bytes // 8)
        _set_lock(self._file, fcntl.F_WRLCK)
        outcome: cython.int = self._append(block, self.most_bytes - kept_free)
        _set_lock(self._file, fcntl.F_UNLCK)
        return outcome

    def _append(self, block: cython.pointer[Buffer], most_bytes: cython.longlong) -> cython.int:
        before: cython.longlong = self._size()
        done: cython.Py_ssize_t = 0
        if before + block.size > most_bytes:
            return FULL
        while done < block.size:
            count: cython.Py_ssize_t = unistd.write(
                self._file, block.data + done, block.size - done
            )
            error: cython.int = errno.errno
            if count < 0 and error != errno.EINTR:
                if done and unistd.ftruncate(self._file, before):
                    error = errno.errno
                return self._fail(error)
            done += max(count, 0)
        return WRITTEN

    def _size(self) -> cython.longlong:
        """-1 if the number no longer stands for this file."""
        status = cython.declare(struct_stat)
        if fstat(self._file, cython.address(status)):
            return -1
        is_same: cython.bint = status.st_dev == self._device and status.st_ino == self._inode
        return status.st_size if is_same else -1

    def _fail(self, error: cython.int) -> cython.int:
        self.error = error
        dprintf(
            2,
            b"proflens: warning: cannot write %s (%s); the program goes on unrecorded\n",
            self._label_text,
            strerror(error),
        )
        return FAILED


def _out_of_the_way(file: cython.int) -> cython.int:
    """So that the program's files get the numbers that they would get alone."""
    moved: cython.int = fcntl.fcntl(file, F_DUPFD_CLOEXEC, _HIGH_NUMBER)
    if moved < 0:
        return file
    unistd.close(file)
    return moved


def _set_lock(file: cython.int, kind: cython.short) -> cython.void:
    """Where there are no locks, appending alone keeps blocks whole."""
    whole = cython.declare(fcntl.flock)
    memset(cython.address(whole), 0, cython.sizeof(whole))
    whole.l_type = kind
    fcntl.fcntl(file, fcntl.F_SETLKW, cython.address(whole))

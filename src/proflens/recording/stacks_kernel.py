"""Follows a thread's frames, from inside it or while it runs on another core. Compiled."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.posix.uio import iovec
from cython.cimports.proflens.recording.interpreter import (
    OWNED_BY_C,
    OWNED_BY_GENERATOR,
    Frame,
    FramePointer,
    ThreadState,
    code_of,
    top_frame_slot,
)
from cython.cimports.proflens.recording.places_kernel import (
    FLAG_BITS,
    IS_HIDDEN,
    IS_RETURNING,
    Places,
)
from cython.cimports.proflens.recording.stacks_kernel import TORN, WINDOW
from cython.cimports.proflens.recording.system import copy_safely, fetch
from cython.cimports.proflens.recording.table import Table, discard, look_up, remember
from cython.cimports.proflens.wire.buffer import Buffer, mixed, release, reserve

# Frames that are pushed between two reads are found in this much more of the stack.
_HEADROOM = cython.declare(cython.Py_ssize_t, 1024)


class Walker:
    """A walk gives a depth, and leaves that many places in `path`, outermost first."""

    path: Any
    _path: Buffer
    _calls: Table
    _resumers: Table
    _window: Any
    _window_start: Any

    def __init__(self, is_own: bool) -> None:
        self.places = Places(is_own)
        self.cut_stacks = self._window_size = self._limit = 0

    def set_limit(self, limit: int) -> None:
        """A deeper stack loses its outermost frames."""
        if not reserve(cython.address(self._path), 4 * limit):
            raise MemoryError
        self.path, self._limit = cython.cast(cython.p_int, self._path.data), limit

    def __dealloc__(self) -> None:
        release(cython.address(self._path))
        discard(cython.address(self._calls))
        discard(cython.address(self._resumers))

    def walk_own(self, state: cython.pointer[ThreadState]) -> cython.Py_ssize_t:
        """The calling thread's frames cannot change, with or without the GIL."""
        depth: cython.Py_ssize_t = 0
        frame: cython.pointer[Frame] = top_frame_slot(state, state)[0]
        while frame and depth < self._limit:
            if frame.owner < OWNED_BY_C:
                depth = self._add(depth, self.places.site_of(frame))
            frame = frame.previous
        while frame and frame.owner >= OWNED_BY_C:
            frame = frame.previous
        return self._finish(depth, frame != cython.NULL)

    def walk_other(
        self, copy: cython.pointer[ThreadState], state: cython.pointer[ThreadState]
    ) -> cython.Py_ssize_t:
        """The stack as it was when its top was read, or `TORN`.

        A short call may have returned by the time its frame is read. Dropping it would charge its
        time to its caller, so it is kept if that caller has been seen to make that call.
        """
        frame = cython.declare(Frame)
        is_read: cython.bint = False
        address: cython.pointer[Frame] = self._copy_window(copy, state, cython.address(is_read))
        depth: cython.Py_ssize_t = 0
        steps: cython.Py_ssize_t = 0
        callee: cython.ulonglong = 0
        generator: cython.ulonglong = 0
        has_left: cython.bint = False
        while is_read and address:
            steps += 1
            if steps > 4 * self._limit + 16 or not self._read(cython.address(frame), address):
                return TORN
            if frame.owner < OWNED_BY_C:
                if depth == self._limit:
                    break
                site: cython.longlong = self.places.site_of(cython.address(frame))
                code: cython.ulonglong = cython.cast(cython.size_t, code_of(cython.address(frame)))
                is_returning: cython.bint = site & IS_RETURNING != 0
                if has_left:
                    # The caller has moved on too, so its line is that of the last such call.
                    site = site and look_up(cython.address(self._calls), mixed(code, callee))
                elif callee and site and not is_returning:
                    remember(cython.address(self._calls), mixed(code, callee), site)
                if site == 0:
                    return TORN
                if generator:
                    resumer: cython.size_t = cython.cast(cython.size_t, address)
                    remember(cython.address(self._resumers), generator, resumer)
                depth = self._add(depth, site)
                callee, generator, has_left = code, 0, is_returning
                if frame.owner == OWNED_BY_GENERATOR:
                    generator = mixed(code, cython.cast(cython.size_t, address))
            address = frame.previous
            if generator and address == cython.NULL:
                # It has yielded since, and forgotten who resumed it.
                resumer = look_up(cython.address(self._resumers), generator)
                address, generator = cython.cast(FramePointer, resumer), 0
                has_left, is_read = True, resumer != 0
        return self._finish(depth, address != cython.NULL) if is_read else TORN

    def _copy_window(
        self,
        copy: cython.pointer[ThreadState],
        state: cython.pointer[ThreadState],
        is_read: cython.p_bint,
    ) -> cython.pointer[Frame]:
        """Reads the top frame's address and the newest frames in one go, so that they agree."""
        copies, sources = cython.declare(iovec[2]), cython.declare(iovec[2])
        top: cython.pointer[Frame] = cython.NULL
        first: cython.size_t = cython.cast(cython.size_t, copy.datastack_chunk)
        stop: cython.size_t = min(
            cython.cast(cython.size_t, copy.datastack_top) + _HEADROOM,
            cython.cast(cython.size_t, copy.datastack_limit),
        )
        self._window_size = (
            min(cython.cast(cython.Py_ssize_t, stop - first), WINDOW) if first < stop else 0
        )
        self._window_start = cython.cast(cython.p_uchar, stop - self._window_size)
        copies[0].iov_base, copies[1].iov_base = cython.address(top), self._window
        sources[0].iov_base, sources[0].iov_len = top_frame_slot(copy, state), cython.sizeof(top)
        sources[1].iov_base, sources[1].iov_len = self._window_start, self._window_size
        is_read[0] = copy_safely(copies, sources, 2)
        return top

    def _read(self, copy: cython.pointer[Frame], frame: cython.pointer[Frame]) -> cython.bint:
        offset: cython.Py_ssize_t = cython.cast(cython.p_uchar, frame) - self._window_start
        size: cython.Py_ssize_t = cython.sizeof(Frame)
        if not 0 <= offset <= self._window_size - size:
            return fetch(copy, frame, size)
        memcpy(copy, self._window + offset, size)
        return True

    def _add(self, depth: cython.Py_ssize_t, site: cython.longlong) -> cython.Py_ssize_t:
        if site == 0 or site & IS_HIDDEN:
            return depth
        self.path[depth] = site >> FLAG_BITS
        return depth + 1

    def _finish(self, depth: cython.Py_ssize_t, has_more: cython.bint) -> cython.Py_ssize_t:
        index: cython.Py_ssize_t
        self.cut_stacks += has_more
        for index in range(depth // 2):
            other: cython.Py_ssize_t = depth - 1 - index
            self.path[index], self.path[other] = self.path[other], self.path[index]
        return depth

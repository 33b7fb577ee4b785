"""Numbers a trace's locations, and spells them out for a reader. Compiled; needs no GIL."""

from typing import Any

import cython
from cython.cimports.proflens.wire.buffer import Buffer, Bytes, digest, put, put_int, release
from cython.cimports.proflens.wire.memtrace_locations_kernel import (
    SPELLED_OUT,
    Code,
    CodePointer,
    Name,
    Recent,
    StoredFrame,
    StoredFramePointer,
)

from proflens.wire import memtrace
from proflens.wire.memtrace import Frame, Unwritable

_MOST_LINE = cython.declare(cython.longlong, memtrace.MOST_LINE)
_MOST_COLUMN = cython.declare(cython.longlong, memtrace.MOST_COLUMN)
_MOST_END_COLUMN = cython.declare(cython.longlong, memtrace.MOST_END_COLUMN)
_EVENT_HEAD = cython.declare(cython.Py_ssize_t, 13)
_MOST_FRAMES = 255


class LocationEncoder:
    _codes: Buffer
    _frames: Buffer
    _names: Buffer
    _files: Recent
    _functions: Any

    def __init__(self) -> None:
        self._bundles: dict[tuple[int, ...], int] = {}
        self._add_code(0, 0)  # A reader's empty cache is full of code 0.
        self._add_code(0, _EVENT_HEAD)  # Code 1 has no frames.

    def __dealloc__(self) -> None:
        release(cython.address(self._codes))
        release(cython.address(self._frames))
        release(cython.address(self._names))

    def code_for(self, frame: Frame) -> int:
        """A new code. Its names are written only if a stack uses it."""
        function: bytes = memtrace.encoded(frame.function)
        file: bytes = memtrace.encoded(frame.file)
        # No report tells columns apart, so only they may be capped, as memtrace does.
        if frame.line > _MOST_LINE:
            raise Unwritable(
                f"line {frame.line:,} of {frame.file!r} is past the last, {_MOST_LINE:,}"
            )
        if _EVENT_HEAD + 8 + len(function) + len(file) > memtrace.LARGEST_BODY:
            raise Unwritable(f"a name in {frame.file[:60]!r} is too long for a packet")
        return self.define(
            function, len(function), file, len(file), frame.line, frame.column, frame.end_column
        )

    def define(
        self,
        function: Bytes,
        function_size: cython.Py_ssize_t,
        file: Bytes,
        file_size: cython.Py_ssize_t,
        line: cython.longlong,
        column: cython.longlong,
        end_column: cython.longlong,
    ) -> cython.int:
        """Codes count up from 2. The names must have no zero byte, and fit in a packet."""
        frame = cython.declare(StoredFrame)
        frame.position = (
            min(line, _MOST_LINE)
            | min(column, _MOST_COLUMN) << 20
            | min(end_column, _MOST_END_COLUMN) << 28
        )
        frame.file = self._stored(file, file_size)
        frame.function = self._stored(function, function_size)
        first: cython.Py_ssize_t = self._frames.size // cython.sizeof(StoredFrame)
        put(cython.address(self._frames), cython.address(frame), cython.sizeof(StoredFrame))
        return self._add_code(first, _EVENT_HEAD + 8 + function_size + file_size)

    def bundled(self, codes: list[int]) -> list[int]:
        """Fewer codes for the same frames, as if they were inlined into each other."""
        bundles, done = [], 0
        while done < len(codes):
            count, size = 0, _EVENT_HEAD
            for number in codes[done : done + _MOST_FRAMES]:
                more = self.code(number).size - _EVENT_HEAD
                if size + more > memtrace.LARGEST_BODY:
                    break
                count, size = count + 1, size + more
            key = tuple(codes[done : done + count])
            if key not in self._bundles:
                self._bundles[key] = self._bundle(key, size)
            bundles.append(self._bundles[key])
            done += count
        return bundles

    def _bundle(self, codes: tuple[int, ...], size: int) -> int:
        first = self._frames.size // cython.sizeof(StoredFrame)
        for number in codes:
            frames = cython.cast(StoredFramePointer, self._frames.data)
            frame: StoredFrame = frames[self.code(number).first_frame]
            put(cython.address(self._frames), cython.address(frame), cython.sizeof(StoredFrame))
        bundle = self._add_code(first, size)
        if self.has_failed():
            raise MemoryError
        return bundle

    def has_failed(self) -> cython.bint:
        """For want of memory. No code may be used then."""
        return self._codes.failed or self._frames.failed or self._names.failed

    def code(self, number: cython.Py_ssize_t) -> cython.pointer[Code]:
        code: cython.pointer[Code] = cython.cast(CodePointer, self._codes.data) + number
        return code

    def put_location(self, out: cython.pointer[Buffer], number: cython.int) -> cython.void:
        """Its event, after the first word."""
        index: cython.Py_ssize_t
        code: cython.pointer[Code] = self.code(number)
        put_int(out, number, 8)
        put_int(out, code.frames, 1)
        for index in range(code.first_frame, code.first_frame + code.frames):
            frame: StoredFrame = cython.cast(StoredFramePointer, self._frames.data)[index]
            file: cython.longlong = _move_to_front(cython.address(self._files), frame.file.digest)
            functions: cython.pointer[Recent] = cython.address(self._functions[self._files.owns[0]])
            if file == SPELLED_OUT:
                functions.count = 0
            function: cython.longlong = _move_to_front(functions, frame.function.digest)
            put_int(out, frame.position | file << 38 | function << 43, 6)
            if file == SPELLED_OUT:
                put(out, self._names.data + frame.file.offset, frame.file.size)
            if function == SPELLED_OUT:
                put(out, self._names.data + frame.function.offset, frame.function.size)

    def _add_code(self, first_frame: cython.Py_ssize_t, size: cython.Py_ssize_t) -> cython.int:
        code = cython.declare(Code)
        code.first_frame = cython.cast(cython.int, first_frame)
        code.frames = self._frames.size // cython.sizeof(StoredFrame) - first_frame
        code.size, code.bucket = cython.cast(cython.int, size), 0
        put(cython.address(self._codes), cython.address(code), cython.sizeof(Code))
        return self._codes.size // cython.sizeof(Code) - 1

    def _stored(self, text: Bytes, size: cython.Py_ssize_t) -> Name:
        name = cython.declare(Name)
        name.digest, name.offset, name.size = digest(text, size), self._names.size, size + 1
        put(cython.address(self._names), text, size)
        put_int(cython.address(self._names), 0, 1)
        return name


def _move_to_front(table: cython.pointer[Recent], name: cython.ulonglong) -> cython.int:
    """Gives the slot that the name had. A new one takes over from the one that it pushes out."""
    index: cython.int
    at: cython.int = 0
    while at < table.count and table.digest[at] != name:
        at += 1
    slot: cython.int = at if at < table.count else SPELLED_OUT
    if at == SPELLED_OUT:
        at -= 1
    elif at == table.count:
        table.owns[at] = at
        table.count += 1
    owns: cython.int = table.owns[at]
    for index in range(at, 0, -1):
        table.digest[index], table.owns[index] = table.digest[index - 1], table.owns[index - 1]
    table.digest[0], table.owns[0] = name, owns
    return slot

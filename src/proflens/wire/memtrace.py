"""Memtrace version 2: the parts that are written once for a trace, a packet or a location."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

MAGIC = b"\xc1\x1f\xfc\xc1"
HEADER_V2 = struct.Struct("<4sIQQ4xHQHHqQQ")
NO_VERIFIER = 0xFFFF
HEAPS = ("minor", "major", "external")
LARGEST_BODY = 32768 - HEADER_V2.size
"""Of a packet. memtrace's own reader has no room for more."""

_VERSION = 2
_TRACE_INFO, _LOCATION = 0, 1
_LOCATION_HEAD = struct.Struct("<qB")
_ROOM_FOR_FRAMES = LARGEST_BODY - 4 - _LOCATION_HEAD.size
_MOST_FRAMES = 255
_SPELLED_OUT = 31
_MOST_LINE, _MOST_COLUMN, _MOST_END_COLUMN = 0xFFFFF, 0xFF, 0x3FF


class Unwritable(ValueError):
    """Something that the format cannot hold."""


class Process(NamedTuple):
    sample_rate: float
    word_size: int
    """In bits."""
    executable: str = ""
    host: str = ""
    runtime_parameters: str = ""
    pid: int = 0
    context: str = ""


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    column: int
    end_column: int


class Span(NamedTuple):
    """What a packet covers. Times are microseconds since the Unix epoch."""

    time_begin: int
    time_end: int
    id_begin: int
    id_end: int


def packet(
    pid: int, span: Span, body: bytes, verifier: tuple[int, int, int] = (NO_VERIFIER, 0, 0)
) -> bytes:
    bits = 8 * (HEADER_V2.size + len(body))
    return HEADER_V2.pack(MAGIC, bits, *span[:2], _VERSION, pid, *verifier, *span[2:]) + body


def first_packet(process: Process, time: int) -> bytes:
    if process.word_size not in (32, 64):
        raise Unwritable(f"a word has 32 or 64 bits, not {process.word_size}")
    body = b"".join(
        (
            _event_word(_TRACE_INFO, time),
            struct.pack("<dB", process.sample_rate, process.word_size),
            *map(_text, (process.executable, process.host, process.runtime_parameters)),
            struct.pack("<Q", process.pid),
            _text(process.context),
        )
    )
    if len(body) > LARGEST_BODY:
        raise Unwritable("the program's name and context are too long for a packet")
    return packet(process.pid, Span(time, time, 0, 0), body)


def frames_in_one_location(frames: Sequence[Frame]) -> int:
    """How many of the first frames are sure to fit."""
    room = _ROOM_FOR_FRAMES
    for count, frame in enumerate(frames):
        room -= 6 + len(_text(frame.file)) + len(_text(frame.function))
        if room < 0 or count == _MOST_FRAMES:
            return count
    return len(frames)


class LocationEncoder:
    """Keeps the tables of recent names in step with a reader's."""

    def __init__(self) -> None:
        self._files: list[str] = []
        self._functions_of: dict[str, list[str]] = {}

    def bodies(
        self, locations: Iterable[tuple[int, Sequence[Frame]]], time: int
    ) -> Iterator[bytes]:
        """The packets' bodies that define these codes."""
        body = bytearray()
        for code, frames in locations:
            event = _event_word(_LOCATION, time) + _LOCATION_HEAD.pack(code, len(frames))
            event += b"".join(map(self._frame, frames))
            if len(event) > LARGEST_BODY:
                raise Unwritable(f"a name in {frames[0].file[:60]!r} is too long for a packet")
            if len(body) + len(event) > LARGEST_BODY:
                yield bytes(body)
                body.clear()
            body += event
        if body:
            yield bytes(body)

    def _frame(self, frame: Frame) -> bytes:
        function, file, line, column, end_column = frame
        # No report tells columns apart, so only they may be capped, as memtrace does.
        if line > _MOST_LINE:
            raise Unwritable(f"line {line:,} of {file!r} is past the last, {_MOST_LINE:,}")
        bits = line | min(column, _MOST_COLUMN) << 20 | min(end_column, _MOST_END_COLUMN) << 28
        names = b""
        file_slot = _move_to_front(self._files, file)
        if file_slot == _SPELLED_OUT:
            self._functions_of[file] = []
            names += _text(file)
        function_slot = _move_to_front(self._functions_of[file], function)
        if function_slot == _SPELLED_OUT:
            names += _text(function)
        return (bits | file_slot << 38 | function_slot << 43).to_bytes(6, "little") + names


def _move_to_front(table: list[str], name: str) -> int:
    slot = table.index(name) if name in table else _SPELLED_OUT
    del table[min(slot, _SPELLED_OUT - 1) : slot + 1]
    table.insert(0, name)
    return slot


def _event_word(code: int, time: int) -> bytes:
    return (code << 25 | time & 0x1FFFFFF).to_bytes(4, "little")


def _text(text: str) -> bytes:
    return text.replace("\0", "\ufffd").encode(errors="replace") + b"\0"

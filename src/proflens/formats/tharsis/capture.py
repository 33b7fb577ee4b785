"""Captures of the Despiker pipe: chunks of each thread's stream, one after another."""

import re
import struct
from array import array
from bisect import bisect_right
from collections import defaultdict

from proflens.formats.stream import Stream
from proflens.formats.tharsis.encoding import encode
from proflens.formats.tharsis.thread import ThreadReader
from proflens.model.errors import InputError, QueryError
from proflens.model.profile import ProfileData
from proflens.model.zone_recording import ZoneRecording
from proflens.wire.tharsis import MOST_THREADS

CHUNK_HEADER = struct.Struct("<II")
# Every chunk but a thread's first begins with a checkpoint.
_LATER_CHUNK = re.compile(rb".[\0-\3]\0\0(?!\0\0\0)...\0\0[\x80-\xff]{8}", re.DOTALL)
_LATER_CHUNK_BYTES = 17


def add_threads(recording: ZoneRecording, stream: Stream, label: str) -> dict[str, int]:
    reader = CaptureReader(recording, label)
    for piece in stream:
        reader.feed(piece)
    reader.finish()
    details = reader.details()
    if not details["events"] and recording.problems.summary():
        raise InputError("not a capture of the Despiker pipe: no event can be read")
    return details


def write(profile: ProfileData) -> bytes:
    threads = profile.zone_tables().threads
    if len(threads) > MOST_THREADS:
        raise QueryError(f"a capture holds at most {MOST_THREADS} threads; choose with --thread")
    return b"".join(
        CHUNK_HEADER.pack(index, len(stream)) + stream
        for index, stream in enumerate(encode(profile, threads))
        if stream
    )


class CaptureReader:
    def __init__(self, recording: ZoneRecording, label: str = "") -> None:
        self._recording = recording
        self._problems, self._label = recording.problems, label
        self._first_thread = recording.next_thread()
        self._threads: dict[int, _Thread] = {}
        self._header = b""
        self._offset = 0
        self._index = 0
        self._missing = 0  # bytes of the current chunk
        self._chunk_offset = 0
        self._chunks = 0
        self._lost_from: int | None = None
        self._zeros = 0

    def details(self) -> dict[str, int]:
        events = sum(thread.reader.details()["events"] for thread in self._threads.values())
        return {"events": events, "chunks": self._chunks}

    def move_to(self, recording: ZoneRecording) -> None:
        self._recording = recording
        for thread in self._threads.values():
            thread.move_to(recording)

    def feed(self, piece: bytes) -> None:
        data, self._header = self._header + piece, b""
        # Chunks are small, so each thread's are joined before they are decoded.
        payloads = defaultdict(list)
        position, end = 0, len(data)
        while position < end:
            if not self._missing:
                if position + CHUNK_HEADER.size > end:
                    self._header = data[position:]
                    break
                index, size = CHUNK_HEADER.unpack_from(data, position)
                if self._lost_from is not None or index >= MOST_THREADS:
                    position = self._find_chunk(data, position)
                    if self._lost_from is not None:
                        self._header = data[position:]
                        break
                    continue
                self._zeros = 0 if index or size else self._zeros + CHUNK_HEADER.size
                if not size:
                    position += CHUNK_HEADER.size
                    continue
                self._begin_chunk(index, size, self._offset + position)
                position += CHUNK_HEADER.size
            payload = data[position : position + self._missing]
            payloads[self._index].append(payload)
            position += len(payload)
            self._missing -= len(payload)
        self._offset += position
        for index, parts in payloads.items():
            self._threads[index].feed(b"".join(parts))

    def finish(self) -> None:
        for index, thread in self._threads.items():
            thread.reader.finish(is_cut=bool(self._missing) and index == self._index)
        end = self._offset + len(self._header)
        if self._lost_from is not None:
            self._report_lost(self._lost_from, end)
        elif self._missing or any(self._header):
            message = "the capture ends inside a chunk, whose whole events were kept"
            offset = self._chunk_offset if self._missing else self._offset
            self._problems.add("truncated", self._label + message, offset)
        elif zeros := self._zeros + len(self._header):
            message = f"{zeros:,} zero bytes after the last chunk were ignored"
            self._problems.add("trailing-zeros", self._label + message, end - zeros)

    def _find_chunk(self, data: bytes, position: int) -> int:
        """After a header that makes no sense, its length cannot be trusted either."""
        if self._lost_from is None:
            self._lost_from = self._offset + position
        if not (found := _LATER_CHUNK.search(data, position)):
            return max(position, len(data) - _LATER_CHUNK_BYTES)
        self._report_lost(self._lost_from, self._offset + found.start())
        self._lost_from = None
        return found.start()

    def _report_lost(self, start: int, stop: int) -> None:
        message = f"{stop - start:,} bytes that are no chunk of a possible thread were left out"
        self._problems.add("damaged-chunk", self._label + message, start)

    def _begin_chunk(self, index: int, size: int, offset: int) -> None:
        self._index, self._missing, self._chunk_offset = index, size, offset
        if index not in self._threads:
            self._threads[index] = _Thread(self._recording, self._first_thread + index, self._label)
        self._chunks += 1
        self._threads[index].expect(offset + CHUNK_HEADER.size, size)


class _Thread:
    def __init__(self, recording: ZoneRecording, number: int, label: str) -> None:
        self.reader = ThreadReader(recording, number, 0, self._locate, f"{label}thread {number}: ")
        # For each chunk, where its payload starts in the thread's stream and in the capture.
        self._positions, self._offsets = array("q"), array("q")
        self._expected = self._received = 0

    def expect(self, offset: int, size: int) -> None:
        self._positions.append(self._expected)
        self._offsets.append(offset)
        self._expected += size

    def feed(self, data: bytes) -> None:
        first, self._received = self._received, self._received + len(data)
        self.reader.feed(data)
        # A chunk is sent outside all zones and starts with the time, so damage ends with its chunk.
        while self.reader.is_stuck:
            following = bisect_right(self._positions, max(self.reader.position, first - 1))
            if following == len(self._positions):
                return
            self.reader.resume_at(self._positions[following])
            self.reader.feed(memoryview(data)[self._positions[following] - first :])

    def move_to(self, recording: ZoneRecording) -> None:
        self.reader.move_to(recording)
        decoded = slice(bisect_right(self._positions, self.reader.position) - 1)
        del self._positions[decoded], self._offsets[decoded]

    def _locate(self, position: int) -> int:
        chunk = bisect_right(self._positions, position) - 1
        return self._offsets[chunk] + position - self._positions[chunk]

"""Finds the blocks of a recording, given in pieces of any size, and hands each to its process."""

from zlib import adler32

from proflens.formats.recording.process import Process
from proflens.model.errors import InputError
from proflens.model.problems import Problem, ProblemLog
from proflens.wire.container import BLOCK, CHECKED_FROM, HEADER, MAGIC, MARKER, VERSION

# False markers could each ask for the rest of the file to be checked.
_MOST_FALSE_STARTS = 64


class Blocks:
    def __init__(self) -> None:
        self.processes: dict[int, Process] = {}
        self.problems = ProblemLog()
        self.epoch: int | None = None
        self._unread = bytearray()
        self._offset = 0  # of the first unread byte
        self._false_starts = 0
        self._lost_from: int | None = None

    def feed(self, data: bytes, is_last: bool = False) -> None:
        self._unread += data
        with memoryview(self._unread) as unread:
            used = self._read_header(unread) if self.epoch is None else 0
            if self.epoch is not None:
                used = self._read_blocks(unread, used, is_last)
        del self._unread[:used]
        self._offset += used

    def finish(self) -> list[Problem]:
        self.feed(b"", is_last=True)
        if self.epoch is None:
            raise InputError("the recording is cut short inside its header")
        first = self._offset if self._lost_from is None else self._lost_from
        size = self._offset + len(self._unread) - first
        if not size:
            return []
        message = (
            f"the recording is cut short or damaged: its last {size:,} bytes, from offset {first}, "
            "were left out"
        )
        return [Problem("truncated", message, first)]

    def _read_header(self, data: memoryview) -> int:
        if not MAGIC.startswith(data[: len(MAGIC)]):
            raise InputError("not a proflens recording")
        if len(data) < HEADER.size:
            return 0
        _, version, _, epoch = HEADER.unpack_from(data)
        if version != VERSION:
            raise InputError(
                f"this recording has format version {version}, and this proflens reads version "
                f"{VERSION}; upgrade proflens"
            )
        if not 0 <= epoch < 1 << 62:
            raise InputError("the recording's header is damaged")
        self.epoch = epoch
        return HEADER.size

    def _read_blocks(self, data: memoryview, at: int, is_last: bool) -> int:
        while at + BLOCK.size <= len(data):
            if self._false_starts > _MOST_FALSE_STARTS:
                return len(data)
            marker, checksum, size, number, key = BLOCK.unpack_from(data, at)
            stop = at + BLOCK.size + size
            if marker == MARKER and stop > len(data) and not is_last:
                break
            if marker == MARKER and stop <= len(data):
                if adler32(data[at + CHECKED_FROM : stop]) == checksum:
                    self._end_damage(at)
                    self._add(key, number, bytes(data[at + BLOCK.size : stop]))
                    at = stop
                    continue
                self._false_starts += 1
            if self._lost_from is None:
                self._lost_from = self._offset + at
            following = self._unread.find(MARKER, at + 1)
            at = following if following >= 0 else len(data) - len(MARKER) + 1
        return at

    def _end_damage(self, at: int) -> None:
        if self._lost_from is not None:
            size = self._offset + at - self._lost_from
            self.problems.add("damaged", f"{size:,} damaged bytes were left out", self._lost_from)
            self._lost_from = None

    def _add(self, key: int, number: int, body: bytes) -> None:
        if key not in self.processes and number == 0:
            self.processes[key] = Process()
        process = self.processes.get(key)
        # Each block builds on those before it.
        if process and number == process.blocks:
            process.add(body)
        else:
            message = "a block was left out, as an earlier one of its process is missing"
            self.problems.add("lost-packet", message)

"""Makes a recording of the Chrome trace that py-spy writes.

That trace says when a sample found a thread's stack changed, and nothing of the other samples. So
it gives wall time, but neither counts nor CPU time.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Annotated, NamedTuple
from zlib import adler32

import msgspec

from proflens.formats.recording.process import Description
from proflens.model.errors import ProflensError
from proflens.wire import container
from proflens.wire.container import Ending, Section

_THREAD = re.compile(r"thread \((0x[\dA-Fa-f]+|[0-9]{1,9})\)(?:: (.*))?", re.DOTALL)
_NODE = struct.Struct("<ii")
_SAMPLE = struct.Struct("<3q4i")
# A long wait is cut into rows, so that each period of time gets its share.
_LONGEST_ROW = 100_000_000
# Above the numbers that Linux gives to threads.
_UNNUMBERED = 1 << 30


class Seen(NamedTuple):
    """What /proc showed of a process."""

    program: str
    parent: int
    last_alive: dict[int, int]
    """By thread."""


class Spied(NamedTuple):
    """A run of py-spy. Times are nanoseconds."""

    trace: bytes
    processes: Mapping[int, Seen]
    python: str
    period: int
    origin: int
    epoch: int
    end: int
    samples: int
    is_out_of_time: bool


class _Position(msgspec.Struct, frozen=True, gc=False):
    filename: str
    line: int | None


class _Event(msgspec.Struct, gc=False):
    name: str
    args: _Position
    ph: str
    pid: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
    tid: int
    ts: Annotated[int, msgspec.Meta(ge=0)]


class _Process:
    def __init__(self, pid: int, spied: Spied) -> None:
        self._pid, self._spied = pid, spied
        self._seen = spied.processes.get(pid, Seen("", 0, {}))
        self._places: dict[tuple[str, _Position], int] = {}
        self._nodes: dict[tuple[int, int], int] = {}
        self._unnumbered: dict[str, int] = {}
        self._thread_names: dict[int, str] = {}
        self._changes: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, time: int, stack: list[_Event]) -> None:
        """A stack starts with frames that have no file: one for each process, then the thread."""
        thread = node = 0
        for frame in stack:
            if thread:
                place = self._places.setdefault((frame.name, frame.args), len(self._places) + 1)
                node = self._nodes.setdefault((place, node), len(self._nodes) + 1)
            elif found := _THREAD.fullmatch(frame.name):
                thread = self._number_of(found[1])
                if found[2]:
                    self._thread_names[thread] = found[2]
        self._changes[thread].append((time, node))

    def _number_of(self, thread: str) -> int:
        if thread.isdecimal():
            return int(thread)
        return self._unnumbered.setdefault(thread, _UNNUMBERED + len(self._unnumbered))

    def block(self) -> bytes:
        spied, seen = self._spied, self._seen
        start = min(changes[0][0] for changes in self._changes.values())
        end = max(map(self._end_of, self._changes))
        description = Description(
            self._pid,
            seen.parent,
            seen.program,
            spied.python,
            start,
            None,
            spied.period,
            False,
            True,
        )
        ending = Ending.DURATION if spied.is_out_of_time else Ending.FINISHED
        sections = [
            (Section.PROCESS, 0, msgspec.json.encode(description)),
            *((Section.THREAD_NAME, n, name.encode()) for n, name in self._thread_names.items()),
            (Section.PLACES, Section.SAMPLES, b"".join(_place(*each) for each in self._places)),
            (Section.NODES, 0, b"".join(_NODE.pack(*node) for node in self._nodes)),
            (Section.SAMPLES, 0, b"".join(self._rows())),
            (Section.STATE, 0, container.STATE.pack(end, ending)),
        ]
        body = b"".join(
            container.SECTION.pack(kind, subject, len(content)) + content
            for kind, subject, content in sections
        )
        fields = (len(body), 0, self._pid)
        checked = container.BLOCK.pack(container.MARKER, 0, *fields)[container.CHECKED_FROM :]
        checksum = adler32(body, adler32(checked))
        return container.BLOCK.pack(container.MARKER, checksum, *fields) + body

    def _rows(self) -> Iterator[bytes]:
        for thread, changes in self._changes.items():
            stops = [*(time for time, _ in changes[1:]), self._end_of(thread)]
            for (start, node), stop in zip(changes, stops, strict=True):
                # A thread without a stack is outside Python.
                for time in range(start, stop, _LONGEST_ROW) if node else ():
                    yield _SAMPLE.pack(time, min(_LONGEST_ROW, stop - time), 0, 0, thread, node, 0)

    def _end_of(self, thread: int) -> int:
        """py-spy leaves the last stack of a thread open, however long ago the thread ended."""
        last_change, alive = self._changes[thread][-1][0], self._seen.last_alive
        last_alive = alive.get(thread, 0) if thread < _UNNUMBERED else max([0, *alive.values()])
        return max(
            last_change, min(max(last_alive, last_change + self._spied.period), self._spied.end)
        )


def recording_of(spied: Spied) -> bytes:
    try:
        events = msgspec.json.decode(spied.trace, type=list[_Event])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ProflensError(f"cannot read what py-spy wrote: {error}") from None
    processes: dict[int, _Process] = {}
    # py-spy compares a stack with the last one of that `tid`, which forked processes share.
    stacks: dict[int, list[_Event]] = defaultdict(list)
    for (pid, tid, microseconds), changes in groupby(events, attrgetter("pid", "tid", "ts")):
        stack = stacks[tid]
        for event in changes:
            if event.ph == "B":
                stack.append(event)
            else:
                del stack[-1:]
        if stack:
            if pid not in processes:
                processes[pid] = _Process(pid, spied)
            processes[pid].add(min(1000 * microseconds, spied.end), stack)
    header = container.HEADER.pack(container.MAGIC, container.VERSION, spied.origin, spied.epoch)
    return b"".join([header, *(process.block() for process in processes.values())])


def _place(function: str, position: _Position) -> bytes:
    name, file = function.encode(), position.filename.encode()
    # A frame without a line has -1, which py-spy writes unsigned.
    line = position.line if position.line and 0 < position.line < 1 << 31 else 0
    return container.PLACE.pack(0, line, 0, 0, 0, len(name), len(file)) + name + file

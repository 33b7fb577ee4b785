"""What one process wrote: its sections, joined by kind and subject."""

from collections import Counter, defaultdict
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from proflens.model.errors import InputError
from proflens.model.zones import text_of
from proflens.wire.container import SECTION, STATE, Ending, Section

LATEST = 1 << 56
"""Two years, in nanoseconds."""

_Amount = Annotated[int, msgspec.Meta(ge=0, le=LATEST)]


class Description(msgspec.Struct):
    pid: int
    parent: int
    program: str
    python: str
    start: _Amount
    heap_interval: _Amount | None
    cpu_period: _Amount | None
    zones: bool
    attached: bool = False
    """Whether py-spy took the samples, which then have a wall time, but no count or CPU time."""


class Process:
    def __init__(self) -> None:
        self.blocks = 0
        self.time = 0
        """Of its last block."""
        self.ending = Ending.NONE
        self.thread_names: dict[int, str] = {}
        self.long_names: dict[bytes, bytes] = {}
        self.losses = Counter[int]()
        self._streams: dict[int, dict[int, list[memoryview]]] = defaultdict(dict)

    def add(self, body: bytes) -> None:
        """The block has passed its checksum, so a fault in it is no accident."""
        view, at = memoryview(body), 0
        while at < len(body):
            require(at + SECTION.size <= len(body), "sections")
            kind, subject, size = SECTION.unpack_from(body, at)
            at += SECTION.size + size
            require(at <= len(body), "sections")
            self._add_section(kind, subject, view[at - size : at])
        require(hasattr(self, "description"), "sections")
        self.blocks += 1

    def _add_section(self, kind: int, subject: int, content: memoryview) -> None:
        if kind == Section.STATE:
            require(len(content) == STATE.size, "times")
            self.time, ending = STATE.unpack(content)
            require(0 <= self.time <= LATEST and 0 <= ending < len(Ending), "times")
            self.ending = Ending(ending)
        elif kind == Section.PROCESS:
            try:
                self.description = msgspec.json.decode(content, type=Description)
            except (ValueError, RecursionError) as error:
                raise InputError(f"the recording describes a process wrongly: {error}") from None
        elif kind == Section.THREAD_NAME:
            self.thread_names[subject] = text_of(bytes(content))
        elif kind == Section.LONG_NAME and len(content) >= 2:
            stop = 2 + content[1]
            self.long_names[bytes(content[2:stop])] = bytes(content[stop:])
        elif kind == Section.LOSSES:
            self.losses[subject] += int.from_bytes(content[:8], "little")
        else:
            self._streams[kind].setdefault(subject, []).append(content)

    def snapshot(self) -> "Process":
        """A copy that later blocks do not change."""
        copy = Process()
        vars(copy).update(vars(self))
        copy.thread_names, copy.long_names = dict(self.thread_names), dict(self.long_names)
        copy.losses = self.losses.copy()
        copy._streams = defaultdict(dict)
        for kind, streams in self._streams.items():
            copy._streams[kind] = {subject: [*pieces] for subject, pieces in streams.items()}
        return copy

    def subjects(self, kind: Section) -> list[int]:
        return sorted(self._streams[kind])

    def pieces(self, kind: Section, subject: int = 0) -> list[memoryview]:
        return self._streams[kind].get(subject, [])

    def content(self, kind: Section, subject: int = 0) -> bytes:
        return b"".join(self.pieces(kind, subject))

    def records(self, kind: Section, layout: np.dtype[Any], subject: int = 0) -> NDArray[Any]:
        content = self.content(kind, subject)
        require(len(content) % layout.itemsize == 0, "records")
        return np.frombuffer(content, layout)


def require(holds: object, what: str) -> None:
    if not holds:
        raise InputError(f"the recording's {what} are invalid")


def within(column: NDArray[Any], stop: int) -> bool:
    return len(column) == 0 or (column.min() >= 0 and column.max() < stop)

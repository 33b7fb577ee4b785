"""Decodes allocations, promotions and collections into columns. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.formats.memtrace.stacks_kernel import StackDecoder
from cython.cimports.proflens.model.views import I32s, I64s, InBytes, U8s
from cython.cimports.proflens.wire.cursor import (
    Cursor,
    cursor_over,
    read_i32,
    read_i64,
    read_u8,
    read_u16,
    read_u32,
)

from proflens.formats.memtrace.locations_kernel import LocationDecoder
from proflens.formats.memtrace.object_ids import ObjectIds
from proflens.formats.memtrace.packets import Damage, Header
from proflens.model import limits
from proflens.model.arrays import Counts, with_room
from proflens.model.heap import Blocks
from proflens.model.problems import ProblemLog
from proflens.model.tables import NEVER, Milestone

_LOCATION = cython.declare(cython.int, 1)
_LONG_ALLOCATION = cython.declare(cython.int, 2)
_PROMOTION = cython.declare(cython.int, 3)
_COLLECTION = cython.declare(cython.int, 4)
_SHORT_ALLOCATION = cython.declare(cython.int, 100)  # plus 1 to 16 words
_EXTERNAL = cython.declare(cython.int, 2)
_NEVER = cython.declare(cython.longlong, NEVER)
# Keeps sizes in bytes, and any sum of samples, within 64 bits.
_MOST_WORDS = cython.declare(cython.longlong, 1 << 58)
_MOST_32_BITS = cython.declare(cython.longlong, (1 << 31) - 1)
_SMALLEST_EVENT = 5


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_vint(at: cython.pointer[Cursor]) -> cython.longlong:
    first: cython.longlong = read_u8(at)
    if first < 253:
        return first
    if first == 253:
        return read_u16(at)
    return read_i32(at) if first == 254 else read_i64(at)


@cython.final
@cython.cclass
class EventDecoder:
    count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    latest_time = cython.declare(cython.longlong, visibility="readonly")
    _stacks: StackDecoder
    _locations: LocationDecoder
    _ids: ObjectIds
    _problems: ProblemLog
    _origin: int
    _time_of_domain: dict[int, int]
    _word_bytes: cython.int
    _total_samples: cython.longlong
    # The ids last looked up: from the first, up to the stop, with the first one's row.
    _run_first: cython.longlong
    _run_stop: cython.longlong
    _run_row: cython.longlong
    _samples: I32s
    _size: I32s
    _oversized: dict[int, tuple[int, int]]  # by row, the samples and size that need 64 bits
    _heap: U8s
    _start: I64s
    _promotions: cython.Py_ssize_t
    _promoted_row: I32s
    _promoted_time: I64s
    _end: I64s
    _end_order: I32s  # until a block is collected, whether it has been promoted
    _most_events: cython.Py_ssize_t

    def __init__(
        self,
        stacks: StackDecoder,
        locations: LocationDecoder,
        ids: ObjectIds,
        problems: ProblemLog,
        origin: int,
        word_bytes: int,
        expected_count: int,
    ) -> None:
        self._stacks, self._locations, self._ids, self._problems = stacks, locations, ids, problems
        self._origin, self._word_bytes = origin, word_bytes
        self._time_of_domain = {}
        self.count = self.latest_time = self._total_samples = 0
        self._run_first = self._run_stop = self._run_row = 0
        self._most_events = limits.EVENTS.value
        self._samples = np.empty(expected_count, np.int32)
        self._size = np.empty(expected_count, np.int32)
        self._oversized = {}
        self._heap = np.empty(expected_count, np.uint8)
        self._start = np.empty(expected_count, np.int64)
        self._promotions = 0
        self._promoted_row = np.empty(expected_count, np.int32)
        self._promoted_time = np.empty(expected_count, np.int64)
        self._end = np.empty(expected_count, np.int64)
        self._end_order = np.empty(expected_count, np.int32)

    def blocks(self, final: bool) -> Blocks:
        """The columns so far. Unless `final`, those that later packets change are copied."""
        samples: Counts = np.asarray(self._samples)[: self.count]
        size: Counts = np.asarray(self._size)[: self.count]
        if self._oversized:
            samples, size = samples.astype(np.int64), size.astype(np.int64)
        for row, values in self._oversized.items():
            samples[row], size[row] = values
        return Blocks(
            samples=samples,
            size=size,
            heap=np.asarray(self._heap)[: self.count],
            start=np.asarray(self._start)[: self.count],
            promoted=Milestone(
                np.asarray(self._promoted_row)[: self._promotions],
                np.asarray(self._promoted_time)[: self._promotions],
            ),
            end=np.array(self._end[: self.count], copy=not final),
            end_order=np.array(self._end_order[: self.count], copy=not final),
        )

    def read_packet(self, header: Header, body: InBytes, offset: int) -> None:
        """Reads the events in `body`, which starts at `offset` in the input."""
        word: cython.longlong
        code: cython.longlong
        position: cython.Py_ssize_t
        stamp: cython.longlong
        object_id: cython.longlong
        row: cython.longlong
        cursor: Cursor = cursor_over(body)
        at = cython.address(cursor)
        low_begin: cython.longlong = header.time_begin & 0x1FFFFFF
        begin: cython.longlong = header.time_begin - self._origin
        last: cython.longlong = header.time_end - self._origin
        time: cython.longlong = self._time_of_domain.get(header.domain, 0)
        first_id: cython.longlong = header.id_begin
        first_row: cython.longlong = self.count
        self._reserve(len(body) // _SMALLEST_EVENT + 1)
        while cursor.position < cursor.end:
            position = cursor.position
            word = read_u32(at)
            code = word >> 25
            if code == _LOCATION:
                cursor.position = self._locations.read(body, position, header.domain, offset)
                cursor.overrun = cursor.position == position
            elif not cursor.overrun:
                stamp = begin + ((word - low_begin) & 0x1FFFFFF)
                is_in_order: cython.bint = time <= stamp <= last
                stamp = stamp if is_in_order else time
                if code == _COLLECTION or code == _PROMOTION:  # noqa: SIM109
                    object_id = first_id + (self.count - first_row) - 1 - _read_vint(at)
                    if first_id <= object_id < first_id + (self.count - first_row):
                        row = first_row + (object_id - first_id)
                    else:
                        row = self._earlier_row(object_id)
                    if not cursor.overrun and not self._mark(code, row, stamp * 1000):
                        self._note_stray(code, offset + position)
                elif not self._read_allocation(at, code, stamp * 1000):
                    raise Damage(_describe_fault(code), offset + position)
                if not cursor.overrun:
                    time = stamp
                    self.latest_time = max(self.latest_time, stamp * 1000)
                    if not is_in_order:
                        self._note_clock_step(offset + position)
            if cursor.overrun:
                raise Damage("an event runs past the end of its packet", offset + position)
        self._time_of_domain[header.domain] = time

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1)
    def _read_allocation(
        self, at: cython.pointer[Cursor], code: cython.longlong, time: cython.longlong
    ) -> cython.bint:
        """False if the event is not a valid allocation."""
        length: cython.longlong = code - _SHORT_ALLOCATION
        samples: cython.longlong = 1
        heap: cython.longlong = 0
        if code == _LONG_ALLOCATION:
            length = _read_vint(at)
            samples = _read_vint(at)
            heap = read_u8(at)
        elif not 1 <= length <= 16:
            return False
        keep: cython.longlong = _read_vint(at)
        items: cython.longlong = read_u16(at) if code == _LONG_ALLOCATION else read_u8(at)
        if at.overrun:
            return True
        if not (
            0 <= length < _MOST_WORDS
            and 0 < samples < _MOST_WORDS - self._total_samples
            and heap <= _EXTERNAL
            and keep >= 0
        ):
            return False
        self._stacks.read(at, keep, items)
        if not at.overrun:
            row: cython.Py_ssize_t = self.count
            # A block in OCaml's heap has a header word.
            size: cython.longlong = (length + (heap != _EXTERNAL)) * self._word_bytes
            self._samples[row] = cython.cast(cython.int, samples)
            self._size[row] = cython.cast(cython.int, size)
            if samples | size > _MOST_32_BITS:
                self._oversized[row] = (samples, size)
            self._heap[row] = cython.cast(cython.uchar, heap)
            self._start[row] = time
            self._end[row] = _NEVER
            self._end_order[row] = 0
            self._total_samples += samples
            self.count += 1
        return True

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-2)
    def _earlier_row(self, object_id: cython.longlong) -> cython.longlong:
        """The row of a block from an earlier packet, or -1."""
        if not self._run_first <= object_id < self._run_stop:
            self._run_first, self._run_stop, self._run_row = self._ids.run_at(object_id)
            if not self._run_first <= object_id < self._run_stop:
                return -1
        return self._run_row + (object_id - self._run_first)

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _mark(
        self, code: cython.longlong, row: cython.longlong, time: cython.longlong
    ) -> cython.bint:
        """Notes a block's promotion or collection. False if that cannot happen to it."""
        if row < 0 or self._end[row] != _NEVER:
            return False
        # Another domain's clock may be behind.
        time = max(time, self._start[row])
        if code == _COLLECTION:
            self._end[row] = time
            self._end_order[row] = cython.cast(cython.int, self.count)
        elif not self._end_order[row]:
            self._end_order[row] = 1
            self._promoted_row[self._promotions] = cython.cast(cython.int, row)
            self._promoted_time[self._promotions] = time
            self._promotions += 1
        else:
            return False
        return True

    def _note_stray(self, code: int, offset: int) -> None:
        event = "collection" if code == _COLLECTION else "promotion"
        self._problems.add(
            f"stray-{event}", f"a {event} of an unknown or finished block was left out", offset
        )

    def _note_clock_step(self, offset: int) -> None:
        self._problems.add(
            "clock-step",
            "the clock went backwards: sizes and stacks are right, but an event out of order "
            "has the time of the one before it",
            offset,
        )

    def _reserve(self, more: int) -> None:
        if self.count > self._most_events:
            raise limits.EVENTS.error()
        used, needed = self.count, self.count + more
        # Each block is promoted at most once, so there is room for promotions as well.
        if needed > len(self._start):
            self._samples = with_room(self._samples, used, needed)
            self._size = with_room(self._size, used, needed)
            self._heap = with_room(self._heap, used, needed)
            self._start = with_room(self._start, used, needed)
            self._promoted_row = with_room(self._promoted_row, self._promotions, needed)
            self._promoted_time = with_room(self._promoted_time, self._promotions, needed)
            self._end = with_room(self._end, used, needed)
            self._end_order = with_room(self._end_order, used, needed)


def _describe_fault(code: int) -> str:
    if code == 0:
        return "a second trace-info event"
    if code == _LONG_ALLOCATION or 1 <= code - _SHORT_ALLOCATION <= 16:
        return "an allocation with an impossible size, heap or stack"
    return f"an event of unknown type {code}"

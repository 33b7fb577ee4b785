"""Turns the bytes of a memtrace trace, given in pieces of any size, into a profile."""

from functools import partial

import numpy as np

from proflens.formats.memtrace import packets
from proflens.formats.memtrace.events_kernel import EventDecoder
from proflens.formats.memtrace.locations_kernel import LocationDecoder
from proflens.formats.memtrace.object_ids import ObjectIds
from proflens.formats.memtrace.packets import Damage, Header
from proflens.formats.memtrace.stacks_kernel import StackDecoder
from proflens.formats.ocaml import ocaml_locations
from proflens.formats.python import PYTHON, as_python
from proflens.model.background import Background
from proflens.model.errors import InputError
from proflens.model.heap import heap_events, heap_metrics
from proflens.model.problems import Problem, ProblemLog
from proflens.model.profile import Noise, ProfileData
from proflens.model.tables import Category, Source
from proflens.wire.memtrace import HEAPS, MAGIC, NO_VERIFIER

FORMAT = "memtrace"
_LARGEST_PACKET = 33_000
_MOST_ID = 1 << 62
# A century, which leaves times in nanoseconds well within 64 bits.
_MOST_MICROSECONDS = 100 * 366 * 86_400 * 10**6
# Real traces spend about 20 bytes on each allocation. Guessing low only costs a copy.
_BYTES_PER_ALLOCATION = 12
_MOST_EXPECTED = 1 << 26


class MemtraceDecoder:
    """Call `feed` as bytes arrive, `snapshot` for the profile so far, and `finish` at the end."""

    def __init__(self, expected_bytes: int = 0) -> None:
        self._expected = min(expected_bytes // _BYTES_PER_ALLOCATION, _MOST_EXPECTED)
        self._unread = bytearray()
        self._offset = 0  # of the first unread byte
        self._received = 0
        self._trace: _Trace | None = None
        self._damage: Damage | None = None

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        if self._damage:
            return
        self._unread += data
        try:
            with memoryview(self._unread) as unread:
                used = self._read_packets(unread)
        except Damage as damage:
            if self._trace is None:
                raise InputError(f"the trace's first packet is damaged: {damage}") from None
            self._damage, self._unread = damage.with_traceback(None), bytearray()
        else:
            del self._unread[:used]
            self._offset += used

    def snapshot(self) -> ProfileData:
        """The profile of the whole packets so far. Later input does not change it."""
        return self._started().profile(self._losses(), final=False)

    def finish(self) -> ProfileData:
        # A real packet is small, and has no other packet inside it.
        if len(self._unread) > _LARGEST_PACKET and MAGIC in self._unread[1:]:
            self._damage = Damage("a packet of impossible size", self._offset)
            self._unread = bytearray()
        losses = self._losses()
        if self._unread:
            message = (
                f"the trace is cut short: the {len(self._unread):,} bytes of its unfinished last "
                f"packet, from offset {self._offset}, were left out"
            )
            losses.append(Problem("truncated", message, self._offset))
        return self._started().profile(losses, final=True)

    def _started(self) -> "_Trace":
        if self._trace is None:
            raise InputError("the trace is cut short inside its first packet, and holds no events")
        return self._trace

    def _losses(self) -> list[Problem]:
        if self._damage is None:
            return []
        offset = self._damage.offset
        message = (
            f"{self._damage} at offset {offset}: everything before it was read, and the "
            f"{self._received - offset:,} bytes from there on were left out"
        )
        return [Problem(self._damage.code, message, offset)]

    def _read_packets(self, data: memoryview) -> int:
        """Reads the whole packets at the start of `data`, and gives their length."""
        version = self._trace.info.format_version if self._trace else packets.read_version(data)
        if version is None:
            return 0
        header_size = packets.header_size(version)
        position = 0
        while position + header_size <= len(data):
            header = packets.read_header(data, position, version)
            offset = self._offset + position
            size = _checked_size(header, version, header_size, offset)
            if position + size > len(data):
                break
            body = bytes(data[position + header_size : position + size])
            if self._trace is None:
                self._trace = _Trace(header, packets.read_trace_info(body, version), self._expected)
            else:
                self._trace.read_packet(header, body, offset, offset + header_size)
            position += size
        return position


def _checked_size(header: Header, version: int, header_size: int, offset: int) -> int:
    size, odd_bits = divmod(header.size_in_bits, 8)
    if header.magic != MAGIC:
        raise Damage("bytes that are not a packet", offset)
    if header.version != version:
        raise Damage(f"a version {header.version} packet in a version {version} trace", offset)
    if odd_bits or size < header_size:
        raise Damage("a packet of impossible size", offset)
    return size


class _Trace:
    """The state of a trace whose first packet has been read."""

    def __init__(self, first: Header, info: packets.TraceInfo, expected: int) -> None:
        self.info = info
        self._origin = first.time_begin
        self._problems = ProblemLog()
        self._pids = {first.pid, info.pid}
        if len(self._pids) > 1:
            self._problems.add("pid", "the first packet names two processes; both were read", 0)
        self._ids = ObjectIds()
        self._locations = LocationDecoder(self._problems)
        self._stacks = StackDecoder(self._locations, expected)
        self._events = EventDecoder(
            self._stacks,
            self._locations,
            self._ids,
            self._problems,
            self._origin,
            info.word_size // 8,
            expected,
        )
        self._domain_runs: list[tuple[int, int]] = []  # domain, first row
        self._foreign_packets = self._quiet_until = 0

    def read_packet(self, header: Header, body: bytes, offset: int, body_offset: int) -> None:
        if header.pid not in self._pids:
            self._foreign_packets += 1
            # A forked child may repeat its parent's trace-info, but starts none of its own.
            if len(body) >= 4 and body[3] >> 1 == 0 and header.time_begin != self._origin:
                message = "the file also holds the trace of another process, which was left out"
                self._problems.add("second-trace", message, offset)
            return
        first_row = self._events.count
        self._check_ranges(header, offset)
        if not body and self.info.context == "Python":
            self._quiet_until = (header.time_end - self._origin) * 1000
        if self._is_repeat(header):
            self._problems.add(
                "repeated-packet",
                "a packet that repeats earlier allocations was left out, as after a fork "
                "with memtrace before 0.2.2",
                offset,
            )
            return
        self._stacks.begin_packet(header.domain, body_offset)
        self._check_none_lost(header, offset)
        if not self._domain_runs or self._domain_runs[-1][0] != header.domain:
            self._domain_runs.append((header.domain, first_row))
        self._events.read_packet(header, body, body_offset)
        if self._events.count - first_row != header.id_end - header.id_begin:
            raise Damage(
                "the end of a packet that holds the wrong number of allocations",
                body_offset + len(body),
            )
        self._ids.add(header.id_begin, header.id_end, first_row)

    def _check_ranges(self, header: Header, offset: int) -> None:
        if not header.id_begin <= header.id_end < _MOST_ID:
            raise Damage("a packet with impossible object ids", offset)
        span = max(abs(header.time_begin - self._origin), abs(header.time_end - self._origin))
        if span > _MOST_MICROSECONDS:
            raise Damage("a packet with an impossible time", offset)

    def _is_repeat(self, header: Header) -> bool:
        if self.info.format_version < 3:
            return header.id_begin < self._events.count
        return self._ids.has_any(header.id_begin, header.id_end)

    def _check_none_lost(self, header: Header, offset: int) -> None:
        if self.info.format_version < 3 and header.id_begin != self._events.count:
            raise Damage("a packet is missing", offset, "lost-packet")
        if header.verifier_bucket != NO_VERIFIER and not self._stacks.holds(
            header.verifier_bucket, header.verifier_successor, header.verifier_code
        ):
            raise Damage("the stack cache fails its verifier", offset, "verifier")

    def profile(self, losses: list[Problem], final: bool) -> ProfileData:
        tree = Background(partial(self._stacks.tables, final))
        locations = ocaml_locations(self._locations.numbers)
        stacks, nodes = tree.result()
        info = self.info
        is_python = (info.context or "").partition(";")[0] == PYTHON
        return ProfileData(
            format=FORMAT,
            kind="heap",
            locations=as_python(locations) if is_python else locations,
            stacks=stacks,
            events=heap_events(nodes, self._events.blocks(final), HEAPS, threads=self._domains()),
            sources=(
                Source(f"pid {info.pid}", info.word_size / 8 / info.sample_rate, info.sample_rate),
            ),
            metrics=heap_metrics(
                Noise.SAMPLED if info.sample_rate < 1 else Noise.EXACT, has_promotions=True
            ),
            duration=max(self._events.latest_time, self._quiet_until),
            clock_origin=self._origin * 1000,
            details={**info._asdict(), "foreign_packets": self._foreign_packets},
            is_python=is_python,
            problems=(*self._problems.summary(), *losses),
        )

    def _domains(self) -> Category:
        count = self._events.count
        domain_of_run, first_rows = np.array(self._domain_runs or [(0, 0)]).T
        domains, codes = np.unique(domain_of_run, return_inverse=True)
        names = [f"domain {domain}" for domain in domains]
        if len(names) == 1:
            return Category.constant(names[0], count)
        return Category(np.repeat(codes.astype(np.int32), np.diff(first_rows, append=count)), names)

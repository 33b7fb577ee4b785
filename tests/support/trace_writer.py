"""Writes memtrace traces from a description, following the format and none of the reader's code."""

import struct
from dataclasses import dataclass, field

ORIGIN = (1 << 25) * 50_000_000 - 40  # so that the 25-bit clock soon rolls over
PID = 4242
BUCKETS = 16384


def vint(value):
    if 0 <= value <= 252:
        return bytes([value])
    if 0 <= value < 1 << 16:
        return b"\xfd" + struct.pack("<H", value)
    if -(1 << 31) <= value < 1 << 31:
        return b"\xfe" + struct.pack("<i", value)
    return b"\xff" + struct.pack("<q", value)


def text(value):
    return (value if isinstance(value, bytes) else value.encode()) + b"\0"


def event(code, time, body=b""):
    return struct.pack("<I", code << 25 | (ORIGIN + time) & 0x1FFFFFF) + body


def frame(spec):
    """`Module.function` or `Module.function:12`, in module.ml. A tuple is taken as it is."""
    if isinstance(spec, tuple):
        return spec
    name, _, line = spec.partition(":")
    file = name.split(".")[0].removeprefix("Stdlib__").lower() + ".ml"
    return name, file, int(line or 1), 0, 10


@dataclass
class Domain:
    codes: list = field(default_factory=lambda: [0] * BUCKETS)
    successor: list = field(default_factory=lambda: [0] * BUCKETS)
    stack: list = field(default_factory=list)
    files: list = field(default_factory=list)
    locations: list = field(default_factory=list)
    events: list = field(default_factory=list)
    times: list = field(default_factory=list)
    verifier: tuple = (0xFFFF, 0, 0)
    first_id: int = 0
    next_id: int = 0
    last_id: int = 0


class TraceWriter:
    """Times are microseconds from the start. A stack lists frames, or lists of inlined frames."""

    def __init__(self, rate=0.001, version=2, word_size=64, packet_events=500):
        self.version, self.packet_events = version, packet_events
        self.packets, self.domains, self.code_of = [], {}, {}
        self.free_id = 0
        info = struct.pack("<dB", rate, word_size) + text("app") + text("host") + text("")
        info += struct.pack("<Q", PID) + (text("context") if version > 1 else b"")
        self.packet(event(0, 0, info))

    def packet(self, body, times=(0, 0), ids=(0, 0), domain=0, verifier=(0xFFFF, 0, 0), pid=PID):
        rest = struct.pack("<QQIHQ", ORIGIN + min(times), ORIGIN + max(times), 0, self.version, pid)
        rest += struct.pack("<H", domain) if self.version >= 3 else b""
        rest += struct.pack("<HHqQQ", *verifier, *ids) + body
        self.packets.append(struct.pack("<II", 0xC1FC1FC1, (len(rest) + 8) * 8) + rest)

    def allocate(self, time, stack, samples=1, words=2, heap=0, domain=0):
        state = self._state(domain, time)
        if state.next_id == state.last_id:
            self.flush(domain)
            state.first_id = state.next_id = self.free_id
            state.last_id = self.free_id = self.free_id + (10_000 if self.version >= 3 else 1 << 40)
        codes = [self._code(entry) for entry in stack]
        keep = 0
        while keep < min(len(codes), len(state.stack)) and codes[keep] == state.stack[keep]:
            keep += 1
        items = self._items(state, codes[keep:])
        state.stack = codes
        if 1 <= words <= 16 and samples == 1 and heap == 0 and len(items) < 256:
            code, head = 100 + words, vint(keep) + bytes([len(items)])
        else:
            head = vint(words) + vint(samples) + bytes([heap]) + vint(keep)
            code, head = 2, head + struct.pack("<H", len(items))
        self.add(time, code, head + b"".join(items), domain)
        state.next_id += 1
        return state.next_id - 1

    def promote(self, time, block, domain=0):
        self.add(time, 3, vint(self._state(domain, time).next_id - 1 - block), domain)

    def collect(self, time, block, domain=0):
        self.add(time, 4, vint(self._state(domain, time).next_id - 1 - block), domain)

    def add(self, time, code, body, domain=0):
        state = self.domains.setdefault(domain, Domain())
        state.events.append(event(code, time, body))
        state.times.append(time)

    def flush(self, domain=0):
        state = self.domains.get(domain)
        if not state or not state.events:
            return
        if state.locations:
            body = b"".join(event(1, min(state.times), body) for body in state.locations)
            self.packet(body, [min(state.times)], (state.first_id,) * 2, domain)
        ids = (state.first_id, state.next_id)
        self.packet(b"".join(state.events), state.times, ids, domain, state.verifier)
        bucket = state.successor[0]
        state.verifier = (bucket, state.successor[bucket], state.codes[bucket])
        state.first_id, state.locations, state.events, state.times = state.next_id, [], [], []

    def finish(self):
        for domain in self.domains:
            self.flush(domain)
        return b"".join(self.packets)

    def _state(self, domain, time):
        state = self.domains.setdefault(domain, Domain())
        if len(state.events) >= self.packet_events or (
            state.times and time - state.times[0] > 30_000_000
        ):
            self.flush(domain)
        return state

    def _code(self, entry):
        frames = tuple(map(frame, entry)) if isinstance(entry, list) else (frame(entry),)
        # Spaced so that codes often share a bucket and evict each other.
        return self.code_of.setdefault(frames, (len(self.code_of) + 1) * 256 + 1), frames

    def _items(self, state, codes):
        items, at, index = [], 0, 0
        while index < len(codes):
            code, frames = codes[index]
            index += 1
            state.successor[at] = at = code % BUCKETS
            if state.codes[at] != code:
                state.codes[at] = code
                state.locations.append(self._location(state, code, frames))
                items.append(struct.pack("<Hq", at << 2 | 3, code))
                continue
            bucket, run = at, 0
            while index < len(codes) and run < 255:
                if state.codes[state.successor[at]] != codes[index][0]:
                    break
                at, run, index = state.successor[at], run + 1, index + 1
            items.append(struct.pack("<H", bucket << 2 | min(run, 2)) + bytes([run]) * (run > 1))
        return items

    def _location(self, state, code, frames):
        body = struct.pack("<qB", code, len(frames))
        for name, file, line, column, end_column in frames:
            file_slot, functions = self._move_to_front(state.files, file)
            name_slot, _ = self._move_to_front(functions, name)
            bits = line | column << 20 | end_column << 28 | file_slot << 38 | name_slot << 43
            body += bits.to_bytes(6, "little")
            body += text(file) * (file_slot == 31) + text(name) * (name_slot == 31)
        return body

    def _move_to_front(self, table, name):
        slot = next((i for i, (known, _) in enumerate(table) if known == name), 31)
        evicted = table.pop() if slot == 31 and len(table) == 31 else None
        inherited = evicted[1] if evicted and self.version == 1 else []
        table.insert(0, table.pop(slot) if slot < 31 else (name, inherited))
        return slot, table[0][1]


def recursion_bomb(allocations, keep, branches=False):
    """Each allocation adds 256,000 calls, from 3 kB."""
    writer = TraceWriter()
    writer.allocate(0, ["A.a", "A.a"])
    writer.flush()
    items = struct.pack("<HB", writer.domains[0].stack[0][0] << 2 | 2, 255) * 1000
    # With `branches`, each allocation leaves the one before through another function.
    items = struct.pack("<Hq", 3, 1) * branches + items
    for index in range(allocations):
        head = vint(1) + vint(1) + b"\0" + vint(keep(index)) + struct.pack("<H", 1000 + branches)
        writer.packet(event(2, 1, head + items), (1, 1), (index + 1, index + 2))
    return writer.finish()

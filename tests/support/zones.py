"""Streams written from the format's description, and plain-Python replays of them."""

import io
import random
import struct
from typing import NamedTuple

from hypothesis import strategies as st

import proflens

MS = 10_000


def groups(number, count):
    return bytes(0x80 | number >> 7 * i & 0x7F for i in range(count))


class Recorder:
    """A scripted clock, in ticks of 100 ns."""

    def __init__(self):
        self.data = bytearray()
        self.now = self.last = 0

    def wait(self, ticks):
        self.now += round(ticks)
        return self

    def event(self, kind, payload=b"", name=None):
        gap, self.last = self.now - self.last, self.now
        count = -(-gap.bit_length() // 7)
        self.data += bytes([count << 5 | kind]) + groups(gap, count) + payload
        if name is not None:
            name = name.encode() if isinstance(name, str) else name
            self.data += bytes([3, len(name)]) + name
        return self

    def enter(self, name):
        return self.event(1, name=name)

    def leave(self):
        return self.event(2)

    def zone(self, name, ticks):
        return self.enter(name).wait(ticks).leave()

    def variable(self, name, value, kind=1):
        packed = struct.pack({1: ">i", 2: ">I", 3: ">f"}[kind], value)
        return self.event(4, bytes([kind]) + groups(int.from_bytes(packed, "little"), 5), name)

    def checkpoint(self):
        self.data += b"\0" + groups(self.last, 8)
        return self

    def run(self, step):
        getattr(self, step[0])(*step[1:])
        return self

    def open(self):
        return load(self.data)


def load(*streams, input_format="tharsis"):
    return proflens.open([io.BytesIO(data) for data in streams], input_format=input_format)


def chunk(thread, payload):
    return struct.pack("<II", thread, len(payload)) + bytes(payload)


NAMES = ["frame", "a", "b", "batch 1", "batch 2", "", "exactly14bytes", "a rather longer name é"]


@st.composite
def scripts(draw):
    """Calls of a recorder that nest properly, but may leave zones open."""
    steps, depth = [], 0
    for choice in draw(st.lists(st.integers(0, 11), max_size=90)):
        if choice < 4:
            steps.append(("enter", draw(st.sampled_from(NAMES))))
            depth += 1
        elif choice < 7 and depth:
            steps.append(("leave",))
            depth -= 1
        elif choice == 7:
            steps.append(("variable", draw(st.sampled_from(NAMES)), draw(st.integers(-9, 9))))
        elif choice == 8:
            steps.append(("checkpoint",))
        else:
            steps.append(("wait", draw(st.sampled_from([1, 2, 127, 128, 20_000, 30_000_000]))))
    return steps


def record(script):
    recorder = Recorder()
    for step in script:
        recorder.run(step)
    return recorder


class Replayed(NamedTuple):
    path: tuple
    start: int
    end: int
    children: list


def replay(script):
    """Every zone in the order they end, in nanoseconds."""
    zones, waiting, now, last = [], [], 0, 0

    def leave():
        zones.append(waiting.pop()._replace(end=last))
        if waiting:
            waiting[-1].children.append(zones[-1])

    for kind, *arguments in script:
        if kind == "wait":
            now += 100 * arguments[0]
        elif kind != "checkpoint":
            last = now
        if kind == "enter":
            path = (*(waiting[-1].path if waiting else ()), arguments[0])
            waiting.append(Replayed(path, now, now, []))
        elif kind == "leave":
            leave()
    while waiting:
        leave()
    return zones


def time_within(zone, start=0, stop=float("inf")):
    return max(0, min(zone.end, stop) - max(zone.start, start))


def own_time(zone, *period):
    return time_within(zone, *period) - sum(time_within(c, *period) for c in zone.children)


def game(frames, seed=0, noise=0.05, extra=None, scale=None, cycle=17 * MS):
    """`extra(recorder, frame, place)` may add to a frame; `scale(frame, zone)` stretches a zone."""
    rng, recorder = random.Random(seed), Recorder()

    def work(name, ticks):
        recorder.enter(name)
        stretch = scale(frame, name) if scale else 1
        recorder.wait(ticks * stretch * rng.lognormvariate(0, noise))
        if extra:
            extra(recorder, frame, name)
        recorder.leave()

    for frame in range(frames):
        recorder.now = max(recorder.now + 5, frame * cycle)
        recorder.enter("frame").variable("number", frame).enter("update")
        work("ai", MS)
        work("physics", 2 * MS)
        recorder.leave().enter("render")
        for batch in range(3):
            work(f"batch {batch}", MS / 2)
        recorder.leave().leave().checkpoint()
    return recorder

"""Heap profiles described block by block, and plain-Python answers about them."""

from collections import Counter
from dataclasses import dataclass

from hypothesis import strategies as st

from support.profiles import read
from support.trace_writer import TraceWriter, frame

RATE = 0.001
SAMPLE_BYTES = 8 / RATE


@dataclass
class Block:
    """Times are microseconds. The stack is a list for `TraceWriter`, or frames between spaces."""

    stack: object
    samples: int = 1
    born: int = 0
    died: int | None = None
    promoted: int | None = None
    words: int = 2
    heap: int = 0

    @property
    def entries(self):
        return self.stack.split() if isinstance(self.stack, str) else self.stack

    @property
    def frames(self):
        groups = (entry if isinstance(entry, list) else [entry] for entry in self.entries)
        return [frame(spec) for group in groups for spec in group]

    @property
    def names(self):
        return [name for name, *_ in self.frames]

    def is_live(self, time):
        return self.born <= time and (self.died is None or self.died > time)


def in_order(blocks):
    """(time, block, step). Within a tick, a block's events all precede the next block's."""
    return sorted(
        (time, index, step)
        for index, block in enumerate(blocks)
        for step, time in enumerate((block.born, block.promoted, block.died))
        if time is not None
    )


def write(blocks, rate=RATE, **options):
    writer, ids = TraceWriter(rate, **options), {}
    for time, index, step in in_order(blocks):
        block = blocks[index]
        if step == 0:
            ids[index] = writer.allocate(
                time, block.entries, block.samples, block.words, block.heap
            )
        else:
            (writer.promote if step == 1 else writer.collect)(time, ids[index])
    return writer.finish()


def heap(*blocks, **options):
    return read(write(blocks, **options), strict=True)


def own_samples(profile, **options):
    top = profile.top(**{"metric": "samples", "by": "name", "n": 0, **options})
    scale = 1 if top.unit == "samples" else SAMPLE_BYTES
    assert sum(row.self for row in top.rows) == top.total
    return {row.name: row.self / scale for row in top.rows if row.self}


def expected_own(blocks):
    counts = Counter()
    for block in blocks:
        counts[block.names[-1] if block.names else "(no stack)"] += block.samples
    return dict(counts)


def blocks_at_peak(blocks):
    live, best, highest = set(), set(), 0
    for _, index, step in in_order(blocks):
        if step != 1:
            (live.add if step == 0 else live.remove)(index)
        if (level := sum(blocks[i].samples for i in live)) > highest:
            best, highest = set(live), level
    return [blocks[index] for index in best]


def stacks_of(profile):
    """Each event's frames, read straight from the tables."""
    data = profile.data
    places = data.locations
    for node in data.events.stack:
        frames = []
        while node:
            row = data.stacks.location[node]
            spans = places.line[row], places.column[row], places.end_column[row]
            frames.append((places.name.text(row), places.file.text(row), *spans))
            node = data.stacks.parent[node]
        yield frames[::-1]


FRAMES = st.sampled_from(["A.a:1", "A.a:2", "A.b:5", "B.c:3", "B.d:9", "Stdlib__List.map:7"])


@st.composite
def _block(draw):
    born = draw(st.integers(0, 30))
    lifetime = draw(st.none() | st.integers(0, 20))
    heap = draw(st.sampled_from([0, 0, 1, 2]))
    is_promoted = heap == 0 and draw(st.booleans())
    return Block(
        stack=draw(st.lists(FRAMES | FRAMES | st.lists(FRAMES, max_size=3), max_size=7)),
        samples=draw(st.sampled_from([1, 1, 2, 7, 300])),
        born=born,
        died=None if lifetime is None else born + lifetime,
        promoted=born + (lifetime or 0) // 2 if is_promoted else None,
        words=draw(st.sampled_from([0, 1, 16, 17, 500])),
        heap=heap,
    )


BLOCKS = st.lists(_block(), min_size=1, max_size=14)

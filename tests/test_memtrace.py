import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens.model.tables import NEVER
from support.heaps import BLOCKS, Block, heap, own_samples, stacks_of, write
from support.profiles import read
from support.trace_writer import ORIGIN, PID, TraceWriter, event, text, vint


@given(BLOCKS, st.sampled_from([1, 2, 3]), st.integers(1, 6))
def test_what_is_written_is_read(blocks, version, packet_events):
    profile = heap(*blocks, version=version, packet_events=packet_events)
    blocks = sorted(blocks, key=lambda block: block.born)
    events = profile.data.events

    def nanoseconds(name):
        return [NEVER if getattr(b, name) is None else getattr(b, name) * 1000 for b in blocks]

    assert list(stacks_of(profile)) == [block.frames for block in blocks]
    assert events.start.tolist() == nanoseconds("born")
    assert events.end.tolist() == nanoseconds("died")
    assert events.milestones["promoted"].as_column(len(events)).tolist() == nanoseconds("promoted")
    assert events.weights["samples"].tolist() == [block.samples for block in blocks]
    assert events.quantities["size"].tolist() == [(b.words + (b.heap != 2)) * 8 for b in blocks]
    assert events.categories["heap"].codes.tolist() == [block.heap for block in blocks]
    assert profile.info().details["distinct_stacks"] == len({tuple(b.frames) for b in blocks})


@given(BLOCKS, st.integers(1, 200))
def test_the_size_of_the_pieces_does_not_matter(blocks, size):
    data, decoder = write(blocks, packet_events=3), proflens.MemtraceDecoder()
    for start in range(0, len(data), size):
        decoder.feed(data[start : start + size])
    profile = proflens.Profile(decoder.finish())
    assert list(stacks_of(profile)) == [b.frames for b in sorted(blocks, key=lambda b: b.born)]
    assert profile.problems == ()


def test_a_growing_file_can_be_followed():
    writer = TraceWriter(packet_events=1)
    block = writer.allocate(1, ["A.a"])
    writer.collect(2, block)
    writer.allocate(3, ["A.a", "A.b"])
    data, early = writer.finish(), len(b"".join(writer.packets[:3]))
    decoder = proflens.MemtraceDecoder()
    decoder.feed(data[: early + 20])
    before = proflens.Profile(decoder.snapshot())
    decoder.feed(data[early + 20 :])
    after = proflens.Profile(decoder.finish())
    assert (own_samples(before, metric="live"), before.problems) == ({"A.a": 1}, ())
    assert own_samples(after, metric="live") == {"A.b": 1}
    assert own_samples(after) == {"A.a": 1, "A.b": 1}


def test_hand_assembled_events():
    writer = TraceWriter()
    for code, name in ((5, "five"), (9, "nine")):
        place = (31 << 38 | 31 << 43).to_bytes(6, "little") + text(f"{name}.ml") + text(name)
        writer.packet(event(1, 0, struct.pack("<qB", code, 1) + place))
    misses = struct.pack("<HqHq", 5 << 2 | 3, 5, 9 << 2 | 3, 9)
    predicted = vint(300) + vint(2) + b"\1" + vint(1) + struct.pack("<HH", 1, 5 << 2 | 1)
    events = event(103, 0, b"\0\2" + misses) + event(2, 10, predicted) + event(4, 50, b"\1")
    writer.packet(events, (0, 50), (0, 2))
    profile = read(writer.finish(), strict=True)
    names = [[name for name, *_ in stack] for stack in stacks_of(profile)]
    assert names == [["five", "nine"], ["five", "five", "nine"]]
    assert profile.data.events.end.tolist() == [50_000, NEVER]


def test_a_stack_can_be_a_prefix_of_the_one_before():
    profile = heap(Block("A.a A.b A.c"), Block("A.a A.b"), Block("A.a A.b"), Block(""))
    assert own_samples(profile) == {"A.c": 1, "A.b": 2, "(no stack)": 1}


def test_a_shared_prefix_can_end_in_a_code_without_frames():
    assert own_samples(heap(Block(["A.a", [], "A.b"]), Block(["A.a", []]))) == {"A.b": 1, "A.a": 1}


def test_keeping_more_than_is_held_repeats_the_cut_stack():
    writer = TraceWriter()
    writer.allocate(0, ["A.a", "A.b"])
    writer.domains[0].stack += [writer._code("A.lost")]
    writer.allocate(1, ["A.a", "A.b", "A.lost", "A.c"])
    assert own_samples(read(writer.finish(), strict=True)) == {"A.b": 2}


@pytest.mark.parametrize("version", [1, 2])
def test_name_tables_and_buckets_are_evicted(version):
    # Every file has a function `f`, which version 1 finds in the list of the file it evicted.
    places = [("f" if i % 3 else f"g{i % 40}", f"{i % 37}.ml", i, 0, 1) for i in range(1, 300)]
    places += [(f"h{i % 45}", "one.ml", i, 255, 1023) for i in range(1, 100)]
    blocks = [Block([place]) for place in places * 2]
    assert list(stacks_of(heap(*blocks, version=version))) == [[place] for place in places * 2]


def test_estimates_neither_round_the_rate_nor_overflow():
    block = Block("A.a", samples=3_000_000_000, words=1 << 40)
    info = heap(block, rate=0.016, word_size=32).info()
    assert info.metrics["allocated"].total == 3_000_000_000 * 250
    assert heap(block).where(size=8 * ((1 << 40) + 1)).top("samples").total == 3_000_000_000
    assert heap(*[Block("A.a", samples=2**31 - 1)] * 3).top("peak").total == 3 * (2**31 - 1) * 8000
    assert heap(Block("A.a"), rate=1e-5).top().total == pytest.approx(800_000, rel=1e-12)


def test_names_need_not_be_utf8():
    assert own_samples(heap(Block([(b"caf\xe9", b"\xff.ml", 1, 0, 0)]))) == {"caf\ufffd": 1}


def test_other_processes_are_skipped_before_anything_is_checked():
    writer = TraceWriter(packet_events=1)
    writer.allocate(0, ["A.a"])
    writer.flush()
    writer.packet(b"\xff" * 9, ids=(7, 9), verifier=(3, 4, 5), pid=PID + 1)
    writer.allocate(1, ["A.a"])
    profile = read(writer.finish(), strict=True)
    assert own_samples(profile) == {"A.a": 2}
    assert profile.info().details["foreign_packets"] == 1


def test_domains_keep_their_own_state_and_are_merged_by_time():
    writer = TraceWriter(version=3)
    early = writer.allocate(10, ["A.main", "A.early"], samples=5, domain=0)
    writer.allocate(40, ["A.main", "A.late"], samples=4, domain=0)
    middle = writer.allocate(20, ["B.main", "B.middle"], samples=3, domain=12)
    writer.promote(25, middle, domain=12)
    writer.flush(0)
    writer.flush(12)
    writer.collect(50, middle, domain=0)  # a later id, so the distance is negative
    writer.collect(30, early, domain=12)
    profile = read(writer.finish(), strict=True)
    assert profile.data.events.start.tolist() == [10_000, 20_000, 40_000]
    assert own_samples(profile, metric="peak") == {"A.early": 5, "B.middle": 3}
    assert own_samples(profile, metric="live") == {"A.late": 4}
    assert own_samples(profile, metric="promoted") == {"B.middle": 3}
    assert own_samples(profile, by="thread") == {"domain 0": 9, "domain 12": 3}
    assert own_samples(profile.where(thread=12)) == {"B.middle": 3}
    assert own_samples(profile.where(thread=1)) == {}
    tree = profile.tree("samples", "domain")
    assert [row.name for row in tree.rows if row.depth < 2] == [
        "domain 0",
        "A.main",
        "domain 12",
        "B.main",
    ]


@pytest.mark.parametrize(("collected_first", "peak"), [(True, 5), (False, 8)])
def test_ties_between_domains_stay_in_file_order(collected_first, peak):
    writer = TraceWriter(version=3)
    writer.allocate(90, ["A.last"], domain=2)
    writer.flush(2)
    writer.collect(20, writer.allocate(10, ["A.a"], samples=5))
    writer.allocate(20, ["B.b"], samples=3, domain=1)
    writer.flush(0 if collected_first else 1)
    assert sum(own_samples(read(writer.finish()), metric="peak").values()) == peak


def test_long_runs_outlast_the_event_clock():
    hour = 3600 * 10**6
    profile = heap(Block("A.a", born=29_000_000, died=40_000_000), Block("A.a", born=hour))
    assert profile.data.events.start.tolist() == [29 * 10**9, hour * 1000]
    assert profile.data.clock_origin == ORIGIN * 1000


def test_many_stacks_cross_batches_and_regrow_every_table():
    count = 70_000
    stacks = (
        [f"A.a:{i % 50 + 1}", f"A.b:{i // 50 % 40 + 1}", f"A.c:{i // 2000 + 1}"]
        for i in range(count)
    )
    profile = heap(*(Block(stack, born=i) for i, stack in enumerate(stacks)))
    assert profile.info().details["distinct_stacks"] == count
    assert len(profile.data.stacks) == 1 + 50 + 2000 + count
    assert {row.self for row in profile.top("samples", "line", n=35).rows} == {2000}


def test_a_trace_without_events_answers_every_question():
    profile = heap()
    assert profile.top().total == profile.tree().total == profile.tree(invert=True).total == 0
    assert profile.timeline(by="function").peak == profile.timeline("allocated").peak == 0
    assert profile.leaks().verdict == "inconclusive"
    assert proflens.diff(profile, profile).rows == ()
    for result in (
        profile.info(),
        profile.top(),
        profile.tree(),
        profile.timeline(),
        profile.leaks(),
    ):
        assert "memtrace" in result.to_text(60) and "memtrace" in result.to_html()

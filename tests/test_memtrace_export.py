import random
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens.formats.loading import load_side_file
from proflens.model.errors import LimitError, QueryError
from support import profiles
from support.heaps import BLOCKS, Block, blocks_at_peak, expected_own, heap, own_samples, stacks_of
from support.profiles import read
from support.trace_writer import TraceWriter


def exported(profile, **options):
    data, position = profiles.exported(profile, "memtrace", **options), 0
    while position < len(data):
        bits, begin, end, version = struct.unpack_from("<4xIQQ4xH", data, position)
        assert version == 2 and bits <= 8 * 32768 and 0 <= end - begin <= 30_000_000
        position += bits // 8
    return data


def again(profile, **options):
    return read(exported(profile, **options), strict=True)


def columns(profile):
    events = profile.data.events
    promoted = events.milestones["promoted"].as_column(len(events))
    heaps, samples = events.categories["heap"].codes, events.weights["samples"]
    times = events.start, events.end, events.end_order, promoted
    return [each.tolist() for each in (*times, heaps, samples, events.quantities["size"])]


def dump(folder, blocks, word_size=8):
    (folder / "init.memthol").write_text(f"start: 1600000000.5 word_size: {word_size}")
    (folder / "1.memthol.diff").write_text(f"9.0 new {{ {blocks} }} dead {{ }}")
    return proflens.open(folder, strict=True)


@given(BLOCKS, st.sampled_from([1, 2, 3]), st.sampled_from([32, 64]))
def test_every_block_comes_back(blocks, version, word_size):
    profile = heap(*blocks, version=version, word_size=word_size)
    copy = again(profile)
    assert columns(copy) == columns(profile)
    assert list(stacks_of(copy)) == list(stacks_of(profile))
    assert copy.data.sources == profile.data.sources
    assert copy.data.clock_origin == profile.data.clock_origin


@given(BLOCKS)
def test_a_selection_has_its_own_peak(blocks):
    kept = [block for block in blocks if "A.a" not in block.names]
    copy = again(heap(*blocks).where(ignore="A.a"))
    assert own_samples(copy) == expected_own(kept)
    assert own_samples(copy, metric="peak") == expected_own(blocks_at_peak(kept))


def test_a_metric_selects_its_blocks():
    profile = heap(Block("A.a", died=1), Block("B.b", 3))
    assert own_samples(again(profile, metric="live")) == {"B.b": 3}


def test_only_names_in_use_are_written():
    profile = heap(Block("Main.run Hidden.step Shown.make"), Block("Main.run Secret.key"))
    data = exported(profile.where(ignore="Secret", hide="Hidden")).lower()
    assert b"shown.make" in data
    assert not any(word in data for word in (b"hidden", b"secret", b"host"))


def test_long_gaps_and_large_numbers():
    day = 86_400 * 10**6
    profile = heap(
        Block("A.a", 1 << 40, words=1 << 45, promoted=33_554_432, died=day),
        Block("A.a", 253, born=day + 30_000_001, words=65_536, heap=2),
        Block("A.a", 65_535, born=400 * day, words=(1 << 31) - 1, heap=1),
    )
    assert columns(again(profile)) == columns(profile)


def test_domains_are_merged_by_time():
    writer = TraceWriter(version=3)
    first = writer.allocate(10, ["A.a"], 5, domain=0)
    writer.promote(40, first, domain=0)
    writer.flush(0)
    writer.allocate(5, ["B.b"], 2, domain=1)
    writer.collect(20, first, domain=1)
    writer.allocate(20, ["C.c"], 3, domain=1)
    copy = again(read(writer.finish()))
    assert own_samples(copy, metric="peak") == {"A.a": 5, "B.b": 2}
    assert own_samples(copy, metric="promoted") == {"A.a": 5}
    assert copy.data.details["context"] == "context; 2 domains merged"


def test_names_and_codes_outnumber_their_tables():
    names = [f"M{n % 40}.f{n // 40 % 45}:{n}" for n in range(1, 20_000)]
    choose = random.Random(1)
    blocks = [Block(names[n : n + 50]) for n in range(0, len(names), 50)]
    blocks += [Block(choose.sample(names, 30)) for _ in range(200)]
    assert list(stacks_of(again(heap(*blocks)))) == [block.frames for block in blocks]


def test_a_stack_too_long_for_a_packet_is_kept_whole(tmp_path):
    lines = random.Random(2).choices(range(1, 6000), k=20_000)
    stacks = [lines, [*lines[:10_100], 7], lines[:300], [8] * 50_000, lines[::-1], [lines[-1], 9]]
    frames = (" ".join(f"`a.ml`:{line}:0-1#1" for line in stack) for stack in stacks)
    text = " ".join(f"{uid}: Minor 2 [ {each} ] [ ] 1.0 _" for uid, each in enumerate(frames))
    copy = again(dump(tmp_path, text))
    assert [[frame[2] for frame in stack] for stack in stacks_of(copy)] == stacks


def test_a_dump_keeps_its_sizes_and_says_what_it_lost(tmp_path):
    copy = again(
        dump(
            tmp_path,
            "1: Serialized 7 [`list.ml`:10:300-2000#1] [`phase`] 0.0000019 2.0 "
            "2: Minor 0 [ ] [ ] 1.0 _",
        )
    )
    assert list(stacks_of(copy)) == [[("list.ml", "list.ml", 10, 255, 1023)]]
    assert copy.top(by="module").rows[0].name == "List"
    assert copy.top().total == copy.data.events.quantities["size"][0] == 56
    assert copy.data.events.start.tolist() == [1000]
    assert copy.data.details["context"] == "serialized blocks written as major; labels left out"


@pytest.mark.parametrize(
    ("frame", "word_size", "message"),
    [
        ("`a.ml`:1048576", 8, "line 1,048,576"),
        (f"`{'a' * 40_000}`:1", 8, "too long for a packet"),
        ("`a.ml`:1", 2, "32 or 64 bits"),
    ],
    ids=["line", "name", "word"],
)
def test_what_the_format_cannot_hold_is_refused(tmp_path, frame, word_size, message):
    with pytest.raises(QueryError, match=message):
        exported(dump(tmp_path, f"1: Minor 2 [ {frame}:0-1#1 ] [ ] 1.0 _", word_size))


def test_a_vast_trace_is_refused(monkeypatch):
    writer = TraceWriter(version=3)
    for time in range(400):
        writer.allocate(time, [f"A.f{time % 2}"] * 2000, domain=time % 2)
    profile = read(writer.finish())
    monkeypatch.setenv("PROFLENS_MAX_EXPANSION", "10")
    with pytest.raises(LimitError, match="PROFLENS_MAX_EXPANSION"):
        exported(profile)


@pytest.mark.parametrize(
    "name",
    [
        *("deep.ctf", "edges.ctf", "external.ctf", "long_run.ctf", "damaged/clock_step.ctf"),
        *("domains_v3.ctf.zst", "ocamlopt_v1.ctf.zst", "memthol_ackermann_with_sets.tar.zst"),
    ],
)
def test_real_traces_keep_their_figures_and_their_size(corpus, name):
    path = corpus / "memtrace" / name
    profile = proflens.open(path)
    data = exported(profile)
    assert len(data) < 1.1 * len(load_side_file(path).data)
    copy = read(data, strict=True)
    for metric in profile.info().metrics:
        for by in ("function", "line"):
            rows = [[row[:6] for row in p.top(metric, by, n=0).rows] for p in (copy, profile)]
            assert rows[0] == rows[1]

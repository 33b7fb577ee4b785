import contextlib
import random
import struct
from itertools import accumulate

import pytest

import proflens
from support.heaps import Block, own_samples, write
from support.profiles import read
from support.trace_writer import ORIGIN, TraceWriter, event, recursion_bomb, vint


def three_packets():
    """The packets of: trace-info, locations, and then three with two allocations each."""
    writer = TraceWriter(packet_events=2)
    for time in range(6):
        writer.allocate(time, ["A.a", f"A.b:{time % 2 + 1}"])
    writer.finish()
    assert len(writer.packets) == 5
    return writer


def patched(data, offset, form, value):
    data = bytearray(data)
    struct.pack_into(form, data, offset, value)
    return bytes(data)


def only_problem(profile):
    (problem,) = profile.problems
    assert f"offset {problem.offset}" in problem.message
    return problem.code, problem.offset


def test_a_cut_at_any_byte_keeps_the_whole_packets():
    packets = three_packets().packets
    data, ends = b"".join(packets), list(accumulate(map(len, packets)))
    for cut in range(len(data)):
        whole = sum(end <= cut for end in ends)
        if not whole:
            with pytest.raises(proflens.InputError):
                read(data[:cut])
            continue
        profile = read(data[:cut])
        assert profile.top("samples").total == 2 * max(whole - 2, 0)
        if cut in ends:
            assert profile.problems == ()
        else:
            assert only_problem(profile) == ("truncated", ends[whole - 1])


@pytest.mark.parametrize(
    ("field", "form", "value", "code"),
    [
        (0, "<I", 0xC11FFCC1, "damaged"),
        (4, "<I", 8 * 80 + 1, "damaged"),
        (4, "<I", 0, "damaged"),
        (4, "<I", 0xFFFFFFF8, "truncated"),
        (8, "<Q", 1 << 63, "damaged"),
        (28, "<H", 3, "damaged"),
        (38, "<H", 20000, "verifier"),
        (42, "<q", 77, "verifier"),
        (58, "<Q", 1 << 63, "damaged"),
    ],
)
def test_a_bad_header_keeps_everything_before_it(field, form, value, code):
    packets = three_packets().packets
    offset = len(b"".join(packets[:3]))
    profile = read(patched(b"".join(packets), offset + field, form, value))
    assert profile.top("samples").total == 2
    assert only_problem(profile) == (code, offset)


@pytest.mark.parametrize(
    "bad",
    [
        event(5, 9),
        event(0, 9),
        event(117, 9, b"\0\0"),
        event(2, 9, vint(1) + vint(1) + b"\3" + vint(0) + b"\0\0"),
        event(2, 9, vint(1) + vint(0) + b"\0" + vint(0) + b"\0\0"),
        event(2, 9, vint(1) + vint(2**63 - 1) + b"\0" + vint(0) + b"\0\0"),
        event(2, 9, vint(-1) + vint(1) + b"\0" + vint(0) + b"\0\0"),
        event(101, 9, vint(-1) + b"\0"),
        event(101, 9, b"\0\5\0"),
        event(1, 9, struct.pack("<qB", 1, 1) + b"\xff" * 6 + b"no end"),
        event(4, 9, b"\xff"),
        b"\0\0",
    ],
)
def test_a_bad_event_keeps_everything_before_it(bad):
    writer = three_packets()
    writer.packet(event(101, 8, b"\2\0") + bad, (8, 9), (6, 8))
    data = writer.finish()
    profile = read(data + writer.packets[-1])
    assert own_samples(profile) == {"A.b": 7}
    assert only_problem(profile) == ("damaged", len(data) - len(bad))
    assert f"{len(bad) + len(writer.packets[-1])} bytes" in profile.problems[0].message


def test_a_wrong_count_of_allocations_is_noticed():
    writer = three_packets()
    writer.packet(event(101, 8, b"\2\0"), (8, 9), (6, 9))
    assert only_problem(read(writer.finish())) == ("damaged", len(writer.finish()))


def test_a_size_that_lies_is_not_called_a_cut(shop):
    data = shop.read_bytes()
    second = data.index(data[:4], 1)
    assert only_problem(read(patched(data, second + 4, "<I", 1 << 30))) == ("damaged", second)


def test_a_second_trace_is_not_dropped_in_silence(shop, shop_fixed):
    profile = read(shop.read_bytes() + shop_fixed.read_bytes())
    assert only_problem(profile) == ("second-trace", shop.stat().st_size)


def test_a_spoilt_pid_in_the_trace_info_loses_nothing():
    data = three_packets().finish()
    profile = read(patched(data, data.index(b"context") - 8, "<Q", 7))
    assert (profile.top("samples").total, only_problem(profile)) == (6, ("pid", 0))


def test_a_missing_packet_ends_the_trace():
    packets = three_packets().packets
    profile = read(b"".join(packets[:3] + packets[4:]))
    assert profile.top("samples").total == 2
    assert only_problem(profile) == ("lost-packet", len(b"".join(packets[:3])))


@pytest.mark.parametrize("version", [2, 3])
def test_a_packet_written_twice_at_a_fork_counts_once(version):
    writer = TraceWriter(version=version, packet_events=1)
    for time in range(3):
        writer.allocate(time, ["A.a"])
    writer.packets.append(writer.packets[-1])
    profile = read(writer.finish())
    assert profile.top("samples").total == 3
    assert only_problem(profile)[0] == "repeated-packet"


def test_stray_collections_are_counted_and_skipped():
    writer = TraceWriter()
    block = writer.allocate(0, ["A.a"])
    for stray in (block, block, 99, -5):
        writer.collect(1, stray)
    writer.allocate(2, ["A.b"])
    profile = read(writer.finish())
    assert own_samples(profile, metric="live") == {"A.b": 1}
    assert (only_problem(profile)[0], profile.problems[0].occurrences) == ("stray-collection", 3)


def test_an_undefined_location_gets_a_stand_in():
    packets = three_packets().packets
    profile = read(b"".join(packets[:1] + packets[2:]))
    assert own_samples(profile) == {"<unknown>": 6}
    assert only_problem(profile)[0] == "unknown-location"


def test_a_clock_that_steps_back_spoils_only_times():
    writer = TraceWriter(packet_events=1)
    for time in (100, 40, 200):
        writer.allocate(time, ["A.a"])
    profile = read(writer.finish())
    assert profile.data.events.start.tolist() == [100_000, 100_000, 200_000]
    assert only_problem(profile)[0] == "clock-step"


@pytest.mark.parametrize(
    ("field", "form", "value", "message"),
    [
        (28, "<H", 4, "version 4 is not supported"),
        (70, "<d", 0.0, "sample rate 0"),
        (70, "<d", float("nan"), "sample rate nan"),
        (78, "<B", 8, "word size 8"),
        (66, "<I", 4 << 25, "start of the trace is missing"),
        (4, "<I", 70 * 8, "first packet is damaged"),
    ],
)
def test_a_bad_first_packet_is_refused(field, form, value, message):
    with pytest.raises(proflens.InputError, match=message):
        read(patched(three_packets().finish(), field, form, value))


def test_deep_stacks_are_read_up_to_the_limit():
    profile = read(recursion_bomb(2, lambda index: index * 256_000), strict=True)
    assert profile.info().details["max_depth"] == 512_000
    assert profile.tree(collapse_recursion=True).rows[0].self == profile.top().total
    with pytest.raises(proflens.LimitError, match="PROFLENS_MAX_STACK_DEPTH"):
        read(recursion_bomb(20, lambda index: index * 256_000))


@pytest.mark.parametrize(
    "limit", ["STACK_NODES=100000", "EXPANSION=10", "INPUT_BYTES=1000", "EVENTS=2"]
)
def test_limits_can_be_set(monkeypatch, limit):
    name, value = f"PROFLENS_MAX_{limit}".split("=")
    monkeypatch.setenv(name, value)
    with pytest.raises(proflens.LimitError, match=name):
        read(recursion_bomb(8, lambda index: 0))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_mangled_traces_give_a_profile_that_adds_up_or_our_error(version):
    chance = random.Random(version)
    blocks = [
        Block(["A.a", ["A.b", "B.c"], f"B.d:{i % 4 + 1}"][: i % 4], i % 3 + 1, i, i + 9, i + 2)
        for i in range(25)
    ]
    sound, loaded = write(blocks, version=version, packet_events=12), 0
    for _ in range(400):
        data = bytearray(sound)
        for _ in range(chance.randint(1, 4)):
            start = chance.randrange(len(data))
            noise = chance.choice(
                [chance.randbytes(1), b"\xff" * 8, b"", struct.pack("<Q", ORIGIN)]
            )
            data[start : start + chance.choice([len(noise), len(noise), 3])] = noise
        with contextlib.suppress(proflens.InputError):
            profile = read(bytes(data))
            total = sum(own_samples(profile).values())
            assert sum(r.self for r in profile.tree("samples", n=0).rows) == total
            assert profile.timeline().peak == profile.top("peak").total
            assert profile.leaks().to_text(80) and profile.info().to_text(80)
            loaded += 1
    assert loaded > 300

"""Reading and writing streams, captures and CSV, whole or damaged."""

import gzip
import io
import math
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens import Event
from support.profiles import codes, exported
from support.zones import Recorder, chunk, game, groups, load, own_time, record, replay, scripts

DATA = Path(__file__).parent / "data"
TINY = (DATA / "tiny.tharsis").read_bytes()
CSV = (DATA / "tiny.csv").read_bytes()


def zones(profile, thread=0):
    return [(z.name, z.start, z.duration, z.self) for z in profile.threads[thread].zones()]


def recognised(data):
    return proflens.open(io.BytesIO(data))


@given(scripts(), st.integers(0, 40))
def test_zones_are_read_and_written_back(script, padding):
    # The decoder has a short cut for the middle of a long stream.
    script = [*script, *[("variable", "padding", 0)] * padding]
    data = bytes(record(script).data)
    profile = load(data)
    assert zones(profile) == [
        (zone.path[-1], zone.start, zone.end - zone.start, own_time(zone))
        for zone in replay(script)
    ]
    assert exported(profile, "tharsis") == data
    if data:
        assert exported(recognised(exported(profile, "tharsis-csv")), "tharsis") == data
        assert (
            exported(load(exported(profile, "despiker"), input_format="despiker"), "tharsis")
            == data
        )


@given(scripts(), scripts(), st.integers(1, 400))
def test_pieces_of_any_size(first, second, size):
    streams = [bytes(record(script).checkpoint().data) for script in (first, second)]
    capture = b"".join(
        chunk(thread, data[at : at + 50])
        for at in range(0, max(map(len, streams)), 50)
        for thread, data in enumerate(streams)
    )
    for data, expected in ((streams[0], streams[:1]), (capture, streams)):
        decoder, snapshots = proflens.TharsisDecoder(capture=data is capture), []
        for at in range(0, len(data), size):
            decoder.feed(data[at : at + size])
            if at // size % 16 == 0:
                snapshot = proflens.Profile(decoder.snapshot())
                snapshots.append((snapshot, zones(snapshot)))
        whole = proflens.Profile(decoder.finish())
        assert [
            exported(whole.where(thread=i), "tharsis") for i in range(len(expected))
        ] == expected
        assert all(zones(snapshot) == then for snapshot, then in snapshots)


def test_the_worked_example():
    data = bytes.fromhex(
        "008080808080808080 2185 03056672616d65 248101fffffff78f 03016e 42e887 00ee87808080808080"
    )
    events = [
        Event("Checkpoint", 0),
        Event("ZoneStart", 500),
        Event("Info", 500, "frame"),
        Event("Variable", 600, -2, "Int"),
        Event("Info", 600, "n"),
        Event("ZoneEnd", 100_600),
        Event("Checkpoint", 100_600),
    ]
    assert list(recognised(data).threads[0].events()) == events
    assert exported(proflens.from_events(events), "tharsis") == data


def test_a_cut_at_any_byte_keeps_the_whole_events():
    events = list(load(TINY).threads[0].events())
    ends = [
        len(exported(proflens.from_events(events[:n]), "tharsis")) for n in range(len(events) + 1)
    ]
    for size in range(len(TINY)):
        profile, whole = load(TINY[:size]), sum(end <= size for end in ends[1:])
        assert profile.info().details["events"] == whole
        assert exported(profile, "tharsis") == TINY[: ends[whole]]
        cuts = [p.offset for p in profile.problems if p.code in ("truncated", "trailing-zeros")]
        assert cuts == ([] if size in ends else [ends[whole]])


@pytest.mark.parametrize(
    "bad",
    [
        b"\x05",
        b"\xff",
        b"\x21\x05",
        b"\x04\x07" + groups(0, 5),
        b"\x04\x01" + groups(1 << 32, 5),
        b"\0\0\x21",
    ],
)
@pytest.mark.parametrize("frames", [1, 40])
def test_an_invalid_event_keeps_what_came_before(bad, frames):
    good = bytes(game(frames).data)
    profile = recognised(good + bad + good)
    ((code, message, offset, _),) = profile.problems
    assert (code, offset) == ("damaged", len(good)) and f"offset {len(good)}" in message
    assert f"{len(bad + good):,} bytes" in message and exported(profile, "tharsis") == good


@pytest.mark.parametrize("zeros", [1, 2, 9, 3_000_000])
def test_trailing_zeros(zeros):
    profile = recognised(TINY + bytes(zeros))
    assert codes(profile) == ["trailing-zeros"] and exported(profile, "tharsis") == TINY


def test_stray_events_are_passed_over():
    recorder = Recorder().wait(5).leave().zone("a", 10).event(3, b"\x01x").wait(1).zone("b", 7)
    assert zones(recorder.open()) == [("a", 500, 1000, 1000), ("b", 1600, 700, 700)]
    assert [(p.code, p.offset) for p in recorder.open().problems] == [
        ("stray-end", 0),
        ("stray-name", 8),
    ]


def test_what_the_librarys_reader_also_accepts():
    padded_gaps = b"\x61" + groups(5, 3) + b"\x23\x82\x01a" + b"\x42" + groups(3, 2)
    assert zones(load(padded_gaps)) == [("a", 500, 500, 500)]
    from_the_middle = load(b"\0" + groups(1000, 8) + padded_gaps)
    assert zones(from_the_middle) == [("a", 100_500, 500, 500)] and not from_the_middle.problems


def test_time_keeps_running_when_streams_are_joined():
    data = bytes(game(3).data)
    once, twice = load(data), load(data + data)
    assert codes(twice) == ["clock-step"] and twice.problems[0].occurrences == 1
    assert twice.top().total == 2 * once.top().total


def test_time_cannot_overflow():
    recorder = Recorder()
    for _ in range(200):
        recorder.zone("age", (1 << 49) - 1)
    profile = recorder.open()
    assert codes(profile)[0] == "damaged" and 4e18 < profile.top().total <= 1 << 62


def test_an_empty_name_attracts_no_other():
    profile = Recorder().enter("").variable("", 1).variable("n", 2).wait(1).leave().open()
    assert [zone.name for zone in profile.threads[0].zones()] == [""]
    assert [variable.name for variable in profile.threads[0].variables()] == ["", "n"]
    assert "(unnamed)" in profile.top().to_text()


def test_deep_nesting_and_many_names():
    recorder = Recorder()
    for level in range(50_000):
        recorder.enter(f"level {level}").wait(1)
    for _ in range(50_000):
        recorder.leave()
    profile = recorder.open()
    assert profile.top(sort="total", n=1).rows[0][:6] == (
        "level 0",
        None,
        None,
        None,
        100,
        5_000_000,
    )
    assert exported(profile, "tharsis") == recorder.data


def test_a_long_name_is_cut_between_characters():
    profile = proflens.from_events([("ZoneStart", 0), ("Info", 0, "é" * 200), ("ZoneEnd", 100)])
    assert zones(recognised(exported(profile, "tharsis"))) == [("é" * 127, 0, 100, 100)]


@pytest.mark.parametrize(
    "name", ["two\nlines", "a\r\nb", b"\xff\xfe", '"', " a ", "=cmd|x", "'=x", "'", "-1", "\0"]
)
def test_awkward_names_survive_csv(name):
    recorder = Recorder().zone(name, 1)
    text = exported(recorder.open(), "tharsis-csv")
    assert exported(recognised(text), "tharsis") == recorder.data
    assert b",=" not in text and b",-" not in text


def test_the_librarys_unquoted_newline():
    profile = recognised(b'ZoneStart,1,""\nInfo,1,two\nlines\nZoneEnd,3,""\n')
    assert zones(profile) == [("two\nlines", 100, 200, 200)] and not profile.problems


@pytest.mark.parametrize(
    "text",
    [
        CSV.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + CSV,
        b"\n" + CSV.replace(b"\n", b"\n\n"),
        CSV.rstrip(),
        CSV.replace(b',""\n', b",\n"),
        b"kind,time,value\n" + CSV + b",,\n",
        CSV.replace(b",", b", ").replace(b",  <b>", b", <b>"),
        CSV.replace(b",", b";").replace(b"; <b>", b", <b>"),
    ],
)
def test_csv_as_people_save_it(text):
    profile = recognised(text)
    assert exported(profile, "tharsis-csv") == CSV and not profile.problems


@pytest.mark.parametrize(
    "row",
    [
        b"ZoneStart,1.5E+06,",
        b"Variable,9,Int:4e99",
        b"Variable,9,Uint:-1",
        b"Variable,9,7",
        b"Frame,9,",
        b"ZoneE",
    ],
)
def test_a_bad_row_keeps_what_came_before(row):
    profile = recognised(b'ZoneStart,1,""\nInfo,1,a\nZoneEnd,3,""\n' + row + b"\n" + CSV)
    assert codes(profile) == ["damaged"] and "event 4" in profile.problems[0].message
    assert zones(profile) == [("a", 100, 200, 200)]


def test_utf_16_is_named():
    with pytest.raises(proflens.InputError, match="UTF-16"):
        recognised(CSV.decode().encode("utf-16"))


def test_the_sign_of_a_nan_is_kept():
    profile = Recorder().variable("x", math.copysign(math.nan, -1), kind=3).open()
    assert b"Float:-nan" in exported(profile, "tharsis-csv")


def capture_of(frames):
    recorders, chunks = [Recorder(), Recorder()], []
    for _ in range(frames):
        for thread, recorder in enumerate(recorders):
            sent = len(recorder.data)
            recorder.checkpoint().wait(3).enter("frame").zone("work", 10).leave()
            chunks.append(chunk(thread, recorder.data[sent:]))
    return chunks


def test_damage_in_a_capture_ends_with_its_chunk():
    chunks = capture_of(20)
    chunks[10] = chunks[10][:-3] + b"\x1f" + chunks[10][-2:]
    profile = recognised(b"".join(chunks))
    assert (profile.problems[0].code, profile.problems[0].offset) == (
        "damaged",
        len(b"".join(chunks[:11])) - 3,
    )
    assert [row.count for row in profile.top().rows] == [40, 40]
    assert profile.top().total == 39 * 1000


def test_a_cut_capture_and_an_impossible_thread():
    chunks = capture_of(5)
    profile = recognised(
        b"".join([*chunks[:8], chunk(5000, b"xyz"), chunk(0, b""), chunks[8][:-1]])
    )
    assert codes(profile) == ["damaged-chunk", "truncated", "open-zones"]
    assert profile.info().details["zones"] == 18


def test_a_capture_goes_on_after_a_wrong_length():
    chunks = capture_of(20)
    chunks[9] = chunks[9][:4] + b"\x0a" + chunks[9][5:]
    profile = recognised(b"".join(chunks) + bytes(4099))
    assert {"damaged-chunk", "trailing-zeros"} <= set(codes(profile))
    assert [thread.frames for thread in profile.frames().threads] == [20, 19]


def test_an_export_leaves_open_what_it_does_not_cut():
    profile = game(5).enter("frame").zone("work", 9).open()
    assert codes(recognised(exported(profile.where(skip=1), "tharsis"))) == ["open-zones"]
    assert codes(recognised(exported(profile.where(until="50%"), "tharsis"))) == []


def test_a_lying_chunk_length_costs_nothing():
    data = bytes(game(2).data)
    profile = recognised(bytes(4) + b"\xff\xff\xff\xff" + data)
    assert codes(profile) == ["truncated"] and exported(profile, "tharsis") == data


def test_other_bytes_are_not_taken_for_a_stream():
    rng = random.Random(1)
    blocks = [
        bytes([rng.choice([0, 0x21, 0x41, 4])]) + rng.randbytes(rng.choice([8, 500]))
        for _ in range(3000)
    ]
    for data in (*blocks, bytes(5000), b"A day\n", "Aé day".encode(), b"!" * 99):
        with pytest.raises(proflens.InputError, match="not a profile"):
            recognised(data)


@given(
    st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 255)), max_size=4),
    st.sampled_from(["tharsis", "despiker", "tharsis-csv"]),
)
def test_changed_bytes_give_a_profile_or_our_error(changes, form):
    data = bytearray(exported(game(6).open(), form))
    for place, value in changes:
        data[place % len(data)] = value
    try:
        profile = load(data, input_format=form)
    except proflens.InputError:
        return
    outermost = [z.duration for t in profile.threads for z in t.zones() if z.level == 1]
    assert profile.top().total == sum(outermost) == sum(profile.timeline().totals)
    assert profile.frames().to_text() and profile.variables().to_text()


def test_files_are_threads(tmp_path, run):
    for number in (0, 9, 10):
        (tmp_path / f"profile{number}.raw.prof").write_bytes(
            Recorder().zone("frame", 1 + number).data
        )
    (tmp_path / "profile11.raw.prof").write_bytes(b"")
    profile = proflens.open(tmp_path)
    assert [zones(profile, n) for n in range(4)] == [
        *([("frame", 0, t, t)] for t in (100, 1000, 1100)),
        [],
    ]
    assert "1 frame" in run("frames", *sorted(tmp_path.iterdir())).stdout
    assert (
        "is an input"
        in run(
            "export", tmp_path, "--to", "despiker", "-o", tmp_path / "profile9.raw.prof", status=2
        ).stderr
    )
    assert "--thread" in run("export", tmp_path, "--to", "tharsis", "-o", "-", status=2).stderr


def test_other_formats_are_not_threads(shop, run):
    assert "memtrace" in run("top", DATA / "tiny.tharsis", shop, status=2).stderr


def test_a_capture_on_standard_input(run):
    assert "5 frames" in run("frames", "-", stdin=gzip.compress(b"".join(capture_of(5)))).stdout


def test_an_export_holds_the_selection():
    profile = game(30).open().where(frames="10..20", group="batch*", hide="update")
    part = recognised(exported(profile, "tharsis"))
    assert not part.problems and part.frames().count == 10
    assert [r[:6] for r in part.top().rows] == [r[:6] for r in profile.top().rows]
    assert [variable.value for variable in part.threads[0].variables()] == [*range(10, 20)]


def test_merged_zones_with_a_key():
    (thread,) = game(4, noise=0).open().threads
    batch = next(z for z in thread.merged_zones(lambda name: name.split(" ")[0]) if z.count == 12)
    assert (batch.name, batch.duration, batch.min, batch.max) == (
        "batch 0",
        6_000_000,
        500_000,
        500_000,
    )


def test_a_zone_takes_at_most_40_bytes():
    data = Recorder().enter("main").wait(10**9).data + game(50).data
    profile = load(data).data
    columns = [
        profile.events.stack,
        profile.events.start,
        profile.zones.duration,
        *profile.events.weights.values(),
    ]
    assert sum(column.strides[0] for column in columns) <= 40

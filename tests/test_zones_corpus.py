"""The real library's streams, against what its own ranges found in them."""

import io
import json
from collections import Counter
from pathlib import Path

import pytest

import proflens
from proflens.formats.stream import Stream
from support.profiles import exported

DATA = Path(__file__).parent / "data"
EXAMPLES = Path(__file__).parent.parent / "examples"
FILES = [
    *("tiny.tharsis", "tiny.csv", "quirks.tharsis", "spikes.tharsis", "before.tharsis"),
    *("after.tharsis", "out_of_space.tharsis", "out_of_space_variable.tharsis"),
    *("unclosed.tharsis", "long_gap.tharsis", "real_clock.tharsis", "three_threads.despiker"),
    "large.tharsis.zst",
]
PROBLEMS = {
    "out_of_space.tharsis": ["buffer-full", "open-zones"],
    "out_of_space_variable.tharsis": ["buffer-full", "open-zones"],
    "unclosed.tharsis": ["open-zones"],
}


@pytest.fixture
def path(request, name):
    return (
        DATA / name
        if (DATA / name).exists()
        else request.getfixturevalue("corpus") / "tharsis" / name
    )


def beside(path, what):
    return json.loads(path.with_name(f"{path.name.split('.')[0]}.{what}.json").read_text())


def check_zones(profile, expected):
    rows = profile.top(n=0).rows
    assert {
        row.name: {
            "count": row.count,
            "total_hnsecs": pytest.approx(row.mean * row.count / 100, rel=1e-14),
            "self_hnsecs": row.self // 100,
            "max_hnsecs": row.max // 100,
        }
        for row in rows
    } == expected["by_zone"]


@pytest.mark.parametrize("name", FILES)
def test_expected_figures(path, name):
    expected, profile = beside(path, "expected"), proflens.open(path)
    details = profile.info().details
    for key in ("events", "zones", "variables", "max_depth", "chunks"):
        assert details.get(key) == expected.get(key)
    assert details["duration"] == 100 * expected["duration_hnsecs"]
    assert [problem.code for problem in profile.problems] == PROBLEMS.get(name, [])
    for index, own in enumerate(expected.get("threads", [expected])):
        thread = profile.where(thread=index)
        check_zones(thread, own)
        frames = thread.frames()
        assert frames.count == own["frames"]
        assert [[f.index, f.duration // 100] for f in frames.worst] == own["worst_frames"]
    check_zones(profile, expected)
    frames = profile.where(frames=(0, expected.get("aligned_frames"))).frames()
    assert [[f.index, f.duration // 100] for f in frames.worst] == expected["worst_frames"]


@pytest.mark.parametrize("name", [name for name in FILES if "large" not in name])
def test_a_total_counts_recursion_once(path):
    profile, repeated, once = proflens.open(path), Counter(), Counter()
    for thread in profile.threads:
        names = {0: ()}
        for zone in sorted(thread.zones()):
            names[zone.id] = (*names[zone.parent], zone.name)
            repeated[zone.name] += zone.duration
            once[zone.name] += zone.duration * (zone.name not in names[zone.parent])
    by_zone = beside(path, "expected")["by_zone"]
    assert dict(repeated) == {name: 100 * row["total_hnsecs"] for name, row in by_zone.items()}
    assert {row.name: row.total for row in profile.top(n=0).rows} == dict(once)


@pytest.mark.parametrize("name", [name for name in FILES if ".tharsis" in name])
def test_a_stream_is_written_back_byte_for_byte(path, name):
    with path.open("rb") as file:
        data = bytes(Stream(file).read_all())
    profile = proflens.open(io.BytesIO(data))
    assert exported(profile, "tharsis") == data
    if "large" not in name:
        assert exported(proflens.from_events(profile.threads[0].events()), "tharsis") == data


def test_the_csv_is_the_librarys():
    for name in ("tiny.tharsis", "tiny.csv"):
        assert (
            exported(proflens.open(DATA / name), "tharsis-csv") == (DATA / "tiny.csv").read_bytes()
        )


@pytest.mark.parametrize("name", ["tiny.tharsis", "quirks.tharsis"])
def test_the_ranges(path):
    expected, (thread,) = beside(path, "ranges"), proflens.open(path).threads
    assert [(z.id, z.parent, z.level, z.start, z.duration, z.name) for z in thread.zones()] == [
        (z["id"], z["parent"], z["level"], 100 * z["start"], 100 * z["duration"], z["info"])
        for z in expected["zones"]
    ]
    assert [(v.name, v.time, v.type, v.bits) for v in thread.variables()] == [
        (v["name"], 100 * v["time"], v["type"], int(v["bits"], 16)) for v in expected["variables"]
    ]
    assert [
        (z.id, z.parent, z.level, z.count, z.duration, z.name) for z in thread.merged_zones()
    ] == [
        (z["id"], z["parent"], z["level"], z["count"], 100 * z["duration"], z["info"])
        for z in expected["accumulated"]
    ]


def test_the_planted_causes_of_one_thread():
    frames = proflens.open(EXAMPLES / "game.tharsis.zst").frames(n=0)
    found = {frame.index: frame for frame in frames.worst if frame.slow}
    assert {index: frame.blame.path[1:] for index, frame in found.items()} == {
        97: ("update", "load asset", "read file"),
        203: ("update", "gc"),
        311: ("update", "physics", "collide"),
        450: ("update", "ai", "pathfind"),
        555: ("render",),
    }
    assert [frame.cause for frame in frames.worst if not frame.slow] == [None] * 595
    jumps = {(i, v.name): v.value - v.usual for i, f in found.items() for v in f.variables}
    assert jumps.pop((311, "entities")) == pytest.approx(4000, abs=50)
    assert {name for _, name in jumps} == {"frame ms"}
    assert found[450].blame.calls == 3 and found[450].blame.longest_call > found[450].blame.excess
    assert found[555].blame.own_excess > 0.95 * found[555].blame.excess


def test_the_planted_causes_of_three_threads():
    frames = proflens.open(EXAMPLES / "game_threads.despiker.zst").frames(n=0)
    slow = {frame.index: frame for frame in frames.worst if frame.slow}
    assert frames.count == 240
    assert {index: (frame.thread, frame.cause) for index, frame in slow.items()} == {
        60: ("thread 0", "ai"),
        140: ("thread 1", None),
        201: ("thread 2", "decode ogg"),
    }
    assert slow[140].late_start == pytest.approx(33e6, abs=0.5e6)


@pytest.mark.parametrize(
    ("name", "spikes"),
    [
        ("before.tharsis", []),
        ("after.tharsis", []),
        ("large.tharsis.zst", [300, 901, 1502, 2103, 2704, 3305]),
    ],
)
def test_only_spikes_are_slow(path, spikes):
    frames = proflens.open(path).frames(n=10)
    assert frames.slow == len(spikes)
    assert sorted(frame.index for frame in frames.worst if frame.cause) == spikes


def test_the_frames_that_despiker_loses(corpus):
    frames = proflens.open(corpus / "tharsis" / "real_clock.tharsis").frames()
    assert (frames.count, frames.worst[0].index, frames.worst[0].cause) == (200, 120, "rebuild")


def test_long_pauses(corpus):
    pauses = proflens.open(corpus / "tharsis" / "long_gap.tharsis").frames().pauses
    seconds = [pause.duration / 1e9 for pause in pauses if pause.unusual]
    assert seconds == pytest.approx([30 * 86_400, 3600, 30], abs=0.1)


def test_an_open_frame_can_be_the_worst(corpus):
    worst = proflens.open(corpus / "tharsis" / "unclosed.tharsis").frames().worst
    assert [frame.open for frame in worst] == [True, False, False, False, False]


def test_the_planted_changes():
    diff = proflens.diff(
        *(EXAMPLES / f"game_{run}.tharsis.zst" for run in ("before", "after")), n=0
    )
    planted = {"collide", "draw batch", "shadows", "cull"}
    # render's own time is the recorder's cost between its calls, and there are fewer of those.
    assert {row.name for row in diff.rows if row.significant} == planted | {"render"}
    parents = {"physics", "update", "render", "frame"}
    assert {row.name for row in diff.rows if row.total_significant} == planted | parents


def test_spikes_and_a_longer_run_are_no_change():
    diff = proflens.diff(EXAMPLES / "game_before.tharsis.zst", EXAMPLES / "game.tharsis.zst", n=0)
    assert (diff.old_frames, diff.new_frames) == (300, 600) and diff.delta > diff.old_total
    assert not any(row.significant or row.total_significant for row in diff.rows)

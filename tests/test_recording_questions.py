"""Every command on a recording: parts, filters, frames, exports and comparisons."""

import json
import struct
from pathlib import Path

import pytest

import proflens
from proflens.formats.registry import FORMATS
from proflens.wire.container import Loss, Section
from support.containers import MS, Process, recording
from support.profiles import exported, own, read

# Of version1.py: 24 frames in the parent, where frame 12 spins and allocates 8 MiB; 8 in the child.
# Each frame leaks 600,000 bytes.
VERSION_1 = Path(__file__).parent / "data" / "version1.proflens"


@pytest.fixture(scope="module")
def game():
    return proflens.open(VERSION_1)


def reopened(profile, to, metric=None):
    return read(exported(profile, to, metric))


def test_version_1_opens(game):
    info = game.info()
    assert game.parts == tuple(info.parts) == ("samples", "heap", "zones") and not game.problems
    assert [process.program for process in info.processes] == ["game.py"] * 2
    assert own(game, "count") == {"frame": 32, "update": 32, "draw": 32} | {
        name: count for name, count in own(game, "count").items() if name.startswith("garbage")
    }
    allocated = info.parts["heap"]["allocated"]
    assert abs(allocated.total - 32 * 600_000 - (8 << 20)) < 3 * allocated.error
    assert [(row.count, row.max) for row in game.variables().rows] == [(24, 23), (8, 7)]
    assert all(text in info.to_text() for text in ("Part", "Peak resident", "also --kind heap"))


def test_a_question_goes_to_the_part_that_suits_it(game, shop):
    results = {
        "samples": [game.top(), game.top("time"), game.tree(by="zone"), game.top(by="state")],
        "heap": [
            *(game.top("peak"), game.top(at="50%"), game.tree(by="heap"), game.leaks()),
            game.where(size="1KiB..").info(),
            game.timeline(series={"big": {"size": "1MiB.."}}),
        ],
        "zones": [game.top("count"), game.top(sort="p99"), game.frames(), game.variables()],
    }
    for kind, answers in results.items():
        assert {answer.profile.kind for answer in answers} == {kind}
    assert len(game.threads) == 2
    assert proflens.diff(VERSION_1, shop).old_profile.kind == "heap"
    assert "Peak" in game.picture("peak", baseline=VERSION_1).to_svg()


def test_a_part_is_kept_to_and_keeps_the_filters(game):
    zones = game.where(zone="draw").part("zones")
    assert (zones.kind, own(zones, "count")) == ("zones", {"draw": 32})
    with pytest.raises(proflens.QueryError, match=r"no metric 'peak'.*--kind heap has allocated"):
        zones.where(skip=1).whole().top("peak")
    with pytest.raises(proflens.QueryError, match="needs the heap part"):
        proflens.open(VERSION_1, kind="samples").leaks()
    with pytest.raises(proflens.QueryError, match=r"--idle makes no sense for the heap .* samples"):
        game.where(idle=True).top("peak")
    with pytest.raises(proflens.QueryError, match="holds samples, zones"):
        recording(Process(7)).leaks()


def test_strict_covers_the_part_that_is_used():
    process = Process(7).frames(0, 5).sample(1, "f")
    process.sections.append((Section.LOSSES, Loss.TORN_SAMPLES, struct.pack("<q", 5)))
    profile = recording(process, strict=True)
    assert profile.frames().count == 1
    with pytest.raises(proflens.InputError, match="kept changing"):
        profile.where(mine=True).top()
    with pytest.raises(proflens.InputError, match="cut short"):
        read(VERSION_1.read_bytes()[:-1], strict=True)


def test_the_command_line(run, tmp_path):
    report = json.loads(run("top", VERSION_1, "-m", "peak", "--frame", "12", "--json").stdout)
    assert (report["profile"]["kind"], report["filters"]) == ("heap", ["--frames 12"])
    run("export", VERSION_1, "--to", "memtrace", "-o", tmp_path / "run.ctf")
    assert "No row changed" in run("diff", VERSION_1, tmp_path / "run.ctf").stdout
    assert "Biggest allocations" in run("frames", VERSION_1, "--show", "12").stdout


@pytest.fixture(scope="module")
def two():
    """Frames start at 0, 20 and 40 ms in one process, and at 100 and 115 ms in the other."""
    first = Process(7).frames(0, 10, 10, 30).sample(5, "early", "frame", "work")
    first.sample(15, "between").sample(25, "second", "frame").sample(45, "slow", "frame", "work")
    first.sample(46, "sleep", "frame", "work", waits=20).sample(0, "poll", waits=80, thread=2)
    other = Process(8).frames(100, 5, 5).sample(25, "unrelated").sample(117, "child", "frame")
    return recording(first, other)


def test_zones_and_frames_filter_samples(two):
    assert own(two.where(zone="work")) == {"early": 1, "slow": 1, "sleep": 20}
    assert own(two.where(zone="frame"), None, "zone") == {"work": 22, "frame": 2}
    assert own(two.where(frames=1)) == {"second": 1, "child": 1, "poll": 10}
    assert own(two.where(frames="0..2", idle=False, process=7)).keys() == {
        *("early", "between", "second")
    }
    assert own(two.where(skip=2)) == {"slow": 1, "sleep": 20, "poll": 40}
    assert own(two.where(frames=0, frame_zone="work", frame_level=2, idle=False)) == {"early": 1}
    assert own(two.where(idle=True)) == {"sleep": 20, "poll": 80} and two.top().idle == 100
    with pytest.raises(proflens.QueryError, match="from 0 to 2"):
        two.where(frames=3).top()


def test_zones_and_frames_filter_the_heap(game):
    spike = game.where(frames=12, zone="update").top("allocated")
    assert abs(spike.total - (8 << 20)) < 3 * spike.error
    assert game.where(zone="update", size="8MiB..").top("allocated").total == spike.total
    assert game.where(skip=13, size="8MiB..").top("allocated").total == 0


def test_each_process_counts_its_own_frames(two):
    frames = two.frames()
    assert (frames.process, frames.count, frames.max) == ("pid 7", 3, 30 * MS)
    assert "pid 8" in frames.hint
    assert (two.where(process=8).frames().count, two.where(process=8).frames().max) == (2, 5 * MS)
    assert own(two.where(frames=1).part("zones"), None, "process") == {
        "pid 7": 10 * MS,
        "pid 8": 5 * MS,
    }
    assert proflens.diff(two, two, "count").old_frames == 5
    assert reopened(two.where(process=8), "tharsis").top().total == 10 * MS


def test_what_ran_in_a_frame(two, game):
    functions, allocations = two.frame(2).frame.contents
    assert [(row.name, row.amount) for row in functions.rows] == [("sleep", 20 * MS), ("slow", MS)]
    assert allocations is None and not functions.few_samples
    assert "only 1 sample" in two.frame(0).to_text()
    assert "no sample fell" in two.where(process=8).frame(0).to_text()
    worst = game.frames().to_dict()["worst"][0]
    assert (worst["index"], worst["contents"]["functions"]["rows"][0]["name"]) == (12, "spin")
    assert worst["contents"]["allocations"]["rows"][0]["line"] == 22


def lambdas(shift, *lines):
    process = Process(7).sample(0, "main", line=5 + shift)
    for time, line in enumerate(lines):
        process.sample(time + 1, "<lambda>", line=line + shift)
    return recording(process)


def test_namesakes_stay_apart_and_are_paired_when_they_move():
    old = lambdas(0, 10, 10, 20)
    assert [(r.line, r.self) for r in old.top().rows if r.name == "<lambda>"] == [(10, 2), (20, 1)]
    changes = proflens.diff(old, lambdas(10, 10, 20, 20, 20, 30)).rows
    assert {r.line: (r.old, r.new) for r in changes} == {
        15: (1, 1),
        20: (2, 1),
        30: (1, 3),
        40: (0, 1),
    }


def test_expressions():
    def calls(line):
        return recording(
            Process(7).sample(0, "f", line=line).sample(1, "f", line=line, columns=(1, 5))
        )

    assert own(calls(3), None, "expression") == {"f, columns 1-9": 1, "f, columns 1-5": 1}
    assert own(calls(3), None, "line") == {"f": 2}
    assert proflens.diff(calls(3), calls(8), by="expression").changed_rows == 0


@pytest.mark.parametrize("by", ["thread", "process"])
@pytest.mark.parametrize("metric", ["samples", "count"])
def test_numbers_that_change_between_runs_are_no_change(by, metric):
    def run(n):
        first = Process(n, f"Thread-{n} (work)").sample(0, "f").frames(0, 5, track=f"Task-{n}")
        return recording(first, Process(n + 1).sample(0, "g"))

    assert proflens.diff(run(7), run(70), metric, by).changed_rows == 0


@pytest.mark.parametrize(
    ("kind", "to"),
    [(kind, each.name) for each in FORMATS for kind in each.writes if kind != "size"],
)
def test_each_part_in_each_format(game, kind, to):
    part = game.part(kind)
    if to.startswith("tharsis"):
        part = part.where(process=game.info().processes[1].name)
    again = reopened(part, to)
    if (kind, to) == ("heap", "chrome"):
        assert again.variables().rows[0].max == game.top("peak").total
    else:
        wanted = part.top("time" if to == "chrome" else None).total
        assert again.top().total == pytest.approx(wanted) and not again.problems


def test_each_process_holds_its_memory_to_its_own_end(game):
    held = own(game, "live", "process")
    for (name, size), frames in zip(held.items(), (24, 8), strict=True):
        assert size == pytest.approx(frames * 600_000, rel=0.4)
        alone = reopened(game.where(process=name), "memtrace")
        assert own(alone, "live", "process") == {name: size}
    both = reopened(game, "memtrace")
    assert both.top("peak").total == game.top("peak").total
    assert own(both, None, "module") == own(game, "allocated", "module") and both.data.is_python


def test_thousands_of_tasks_and_hundreds_of_processes():
    server = Process(1)
    for task in range(5000):
        server.frames(0, 1 + task % 7, track=f"Task-{task}", name="request")
    profile = recording(server, *(Process(pid).frames(0, 2, 2) for pid in range(2, 301)))
    assert own(profile, "count") == {"request": 5000, "frame": 598, "work": 5598}
    assert len(profile.info().processes) == 300
    requests = profile.where(frame_zone="request")
    for report in (profile.info(), profile.frames(), requests.frames(), requests.frame()):
        assert len(report.to_text().splitlines()) < 120


def test_processes_with_one_frame_each_show_no_noise():
    workers = recording(*(Process(p).frames(0, 5 + p % 2) for p in range(10, 22)), kind="zones")
    assert proflens.diff(workers, workers).noise == "unknown"

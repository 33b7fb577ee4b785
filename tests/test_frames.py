"""Frame times, and the causes of slow frames."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from support.zones import MS, Recorder, game, load, record, replay, scripts

GAME = Path(__file__).parent.parent / "examples" / "game.tharsis.zst"


def slow(recorder, **filters):
    frames = recorder.open().where(**filters).frames(n=0)
    return {frame.index: frame for frame in frames.worst if frame.slow}


def causes(recorder, **filters):
    return {index: frame.cause for index, frame in slow(recorder, **filters).items()}


@given(st.lists(scripts(), min_size=1, max_size=3))
def test_threads_line_up_by_frame_number(threads):
    own = [[zone for zone in replay(script) if zone.path[-1] == "frame"] for script in threads]
    spans = [
        max(f[n].end for f in own if n < len(f)) - min(f[n].start for f in own if n < len(f))
        for n in range(max(map(len, own)))
    ]
    profile = load(*(record(script).data for script in threads))
    frames = profile.frames(frame_budget=12_700, n=0)
    assert [(f.index, f.duration) for f in frames.worst] == sorted(
        enumerate(spans), key=lambda pair: -pair[1]
    )
    assert sum(each.frames for each in frames.histogram) == frames.count == len(spans)
    assert frames.over_budget_frames == tuple(n for n, span in enumerate(spans) if span > 12_700)
    assert frames.to_text(60) and frames.to_html() and frames.to_csv()
    for number in range(len(spans)):
        shown = profile.frame(number, n=0)
        roots = [row.total for row in shown.rows if row.parent is None]
        assert roots == [f[number].end - f[number].start for f in own if number < len(f)]
        for index, row in enumerate(shown.rows):
            assert row.total == row.self + sum(r.total for r in shown.rows if r.parent == index)
        assert shown.to_text(60)


@pytest.mark.parametrize("noise", [0, 0.02, 0.1, 0.25])
@pytest.mark.parametrize("frames", [2, 5, 30, 1000])
def test_normal_variation_has_no_cause(noise, frames):
    if frames < 30 and noise > 0.02:
        noise = 0.02
    assert not any(slow(game(frames, seed, noise)) for seed in range(3))


@given(st.integers(0, 199), st.sampled_from(["ai", "physics", "batch 2"]), st.integers(4, 900))
def test_a_planted_spike_is_found(frame, zone, milliseconds):
    def spike(recorder, number, name):
        recorder.wait(milliseconds * MS * ((number, name) == (frame, zone)))

    found = slow(game(200, seed=frame, extra=spike))
    assert {index: each.cause for index, each in found.items()} == {frame: zone}
    assert found[frame].blame.excess == pytest.approx(milliseconds * 1e6, abs=0.5e6)
    assert found[frame].variables == ()


def test_the_cause_stops_where_the_excess_divides():
    def scale(frame, name):
        return 9 if frame == 7 and name.startswith("batch") else 1

    assert causes(game(50, scale=scale)) == {7: "render"}
    assert causes(game(50, scale=scale), group="batch*") == {7: "batch*"}
    assert causes(game(50, scale=lambda f, n: 30 if (f, n) == (7, "ai") else 1), hide="ai") == {
        7: "update"
    }


def test_a_frames_own_time_can_be_the_cause():
    recorder = Recorder()
    for frame in range(20):
        recorder.enter("frame").zone("work", MS).wait(9 * MS * (frame == 4)).leave()
    assert causes(recorder) == {4: "frame"}


def test_a_spike_in_a_busy_level_among_quiet_menus():
    def scale(frame, name):
        return (1 if frame < 500 else 10) * (3 if (frame, name) == (700, "physics") else 1)

    assert causes(game(850, scale=scale)) == {700: "physics"}


def test_a_long_slow_stretch():
    found = causes(game(2000, scale=lambda f, n: 9 if 900 <= f < 1200 and n == "ai" else 1))
    assert found == dict.fromkeys(range(900, 1200), "ai")


def test_a_slow_stretch_is_told_from_a_spike_in_it():
    def scale(frame, name):
        return (1 if frame < 700 else 5) * (4 if (frame, name) == (900, "ai") else 1)

    recorder = game(1000, scale=scale, cycle=50 * MS)
    frames, found = recorder.open().frames(), slow(recorder)
    assert (frames.slow, frames.sustained) == (1, 299)
    assert (found[900].cause, found[900].sustained, found[901].sustained) == ("ai", False, True)
    assert not any(frame.variables for frame in found.values())


def test_work_in_every_other_frame_is_usual():
    def scale(frame, name):
        return {"physics": 2 * (frame % 2), "ai": 9 if frame == 101 else 1}.get(name, 1)

    assert causes(game(300, scale=scale)) == {101: "ai"}


def test_a_spike_is_still_one_when_it_is_selected():
    assert proflens.open(GAME).where(frames=311).frames().worst[0].cause == "collide"


def two_threads(script):
    main, worker = Recorder(), Recorder()
    for frame in range(200):
        main.now = worker.now = (frame + 1) * 50 * MS
        script(frame, main, worker)
    return load(main.data, worker.data)


def test_the_thread_that_is_waited_for_is_blamed():
    def script(frame, main, worker):
        work = (30 if frame == 100 else 3) * MS
        worker.enter("frame").zone("physics", work).leave()
        main.enter("frame").zone("wait", work).zone("render", 2 * MS).leave()

    worst = two_threads(script).frames().worst[0]
    assert (worst.thread, worst.cause, worst.also[0].path) == (
        "thread 1",
        "physics",
        ("frame", "wait"),
    )
    focused = two_threads(script).where(focus="render").frames()
    assert (focused.max, focused.slow) == (2_000_000, 0)
    assert two_threads(script).where(focus="nothing").frames().count == 0


@pytest.mark.parametrize("shift", [-20, 20])
def test_a_thread_that_is_out_of_step(shift):
    def script(frame, main, worker):
        main.zone("frame", 3 * MS)
        worker.wait(shift * MS * (frame == 100)).zone("frame", 3 * MS)

    worst = two_threads(script).frames().worst[0]
    assert (worst.thread, worst.cause, worst.late_start) == ("thread 1", None, shift * 1_000_000)


def test_a_thread_that_skips_a_frame_is_pointed_out():
    def script(frame, main, worker):
        main.zone("frame", 3 * MS)
        if frame != 150:
            worker.zone("frame", 3 * MS)

    assert "In 49 frames, thread 1" in two_threads(script).frames().hint


def test_an_unusual_pause_comes_before_longer_usual_ones():
    recorder = Recorder()
    for frame in range(800):
        recorder.zone("frame", MS).wait((100 if frame < 400 else 75 if frame == 700 else 15) * MS)
    assert recorder.open().frames().pauses[0][::3] == (700, True)


def test_a_spike_in_every_third_frame():
    found = causes(game(300, scale=lambda f, n: 9 if f % 3 == 0 and n == "ai" else 1))
    assert found == dict.fromkeys(range(0, 300, 3), "ai")


def test_unusual_variables():
    def extra(recorder, frame, name):
        if name == "ai":
            recorder.variable("stays high", 100 + frame % 3 + 900 * (frame >= 60))
            recorder.variable("often on", int(frame % 4 == 0)).variable("constant", 1)
            if frame == 60:
                recorder.variable("only here", 7).wait(30 * MS)

    assert set(slow(game(120, extra=extra))[60].variables) == {
        ("stays high", 1000, 102),
        ("only here", 7, None),
    }


@pytest.mark.parametrize("place", ["before", "last", "after"])
def test_a_variable_belongs_to_the_nearest_frame(place):
    recorder = Recorder()
    for frame in range(30):
        for step in ("before", "enter", "last", "leave", "after"):
            if step == place:
                recorder.variable("load", 99 if frame == 9 else 1)
            elif step == "enter":
                recorder.enter("frame").wait(MS * (9 if frame == 9 else 1))
            elif step == "leave":
                recorder.leave()
        recorder.wait(0 if place == "last" else MS)
    assert slow(recorder)[9].variables == (("load", 99, 1),)
    assert recorder.open().where(frames=9).variables().rows[0][2:5] == (1, 0, 99)


def test_a_thread_without_frames_blanks_nothing():
    frames = load(game(20).data, Recorder().zone("audio", 5).data, game(12).data).frames()
    assert (frames.count, [thread.frames for thread in frames.threads]) == (20, [20, 0, 12])


def test_threads_at_different_rates_are_pointed_out():
    profile = load(game(100).data, game(100, cycle=34 * MS).data)
    assert "--thread" in profile.frames().hint
    assert profile.where(thread=1).frames().hint is None


def test_ignoring_a_zone_takes_its_time_out():
    recorder = game(40, noise=0, scale=lambda f, n: 20 if (f, n) == (5, "physics") else 1)
    frames = recorder.open().where(ignore="physics").frames()
    assert (frames.max, frames.slow) == (2_500_000, 0)


def test_choosing_the_frame_zone():
    recorder = Recorder()
    for _ in range(3):
        recorder.enter("tick").zone("tick", 5).zone("ticket", 1).leave()
    profile = recorder.open()
    assert profile.frames().count == 0 and "'tick'" in profile.frames().hint
    options = [
        {"frame_zone": "tick"},
        {"frame_zone": "tick", "frame_level": 2},
        {"frame_level": 2},
        {"frame_zone": "*"},
    ]
    assert [profile.where(**each).frames().count for each in options] == [6, 3, 6, 9]
    with pytest.raises(proflens.QueryError, match="'tick'"):
        profile.where(frame_zone="tock").frames()
    assert Recorder().zone("Frame", 1).zone("frames", 1).open().frames().count == 1


def test_skipped_frames_keep_their_numbers():
    recorder = game(50, scale=lambda frame, _: 9 if frame in (0, 1, 30) else 1)
    assert set(slow(recorder, skip=2)) == {30}
    assert recorder.open().where(skip=2).frames().count == 48


def test_rate_and_pauses():
    recorder = Recorder()
    for frame in range(41):
        recorder.zone("frame", 4 * MS).wait(6 * MS)
        if frame == 19:
            recorder.enter("load level").zone("read", 400 * MS).leave()
    frames = recorder.open().frames(n=2)
    assert (frames.rate, frames.usual_rate) == (50, 100)
    assert frames.pauses == (
        (19, 194_000_000, 406_000_000, True, "load level"),
        (0, 4_000_000, 6_000_000, False, None),
    )


@pytest.mark.parametrize(("budget", "over"), [("16.6ms", 5), ("30 fps", 3), ("60Hz", 5), ("1s", 0)])
def test_a_budget(run, budget, over):
    report = json.loads(run("frames", GAME, "--frame-budget", budget, "--json").stdout)
    assert (report["count"], report["over_budget"], report["problems"]) == (600, over, [])
    assert [frame["index"] for frame in report["worst"]] == [97, 203, 311, 450, 555]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("--frame-budget 16", "needs a unit"),
        ("--frame-budget 0fps", "more than zero"),
        ("--show 600", "0 to 599"),
        ("--show x", "whole number"),
        ("--size 4", "makes no sense"),
    ],
)
def test_bad_options(run, arguments, says):
    assert says in run("frames", GAME, *arguments.split(), status=2).stderr


def test_names_stay_text():
    recorder = game(
        20, extra=lambda r, f, n: f == 3 and n == "ai" and r.zone("=\x1b[2J<i>", 99 * MS)
    )
    for result in (recorder.open().frames(), recorder.open().frame(3)):
        assert "\\x1b[2J" in result.to_text() and "<i>" not in result.to_html()
        assert "'=" in result.to_csv()

"""top, tree, timeline, variables and diff on zones."""

import math
import random
import statistics
from collections import Counter, defaultdict

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import proflens
from support.zones import MS, Recorder, game, load, own_time, record, replay, scripts, time_within


def percentile(values, percent):
    return sorted(values)[math.ceil(percent * len(values) / 100) - 1]


def check_statistics(row, values):
    assert (row.count, row.mean) == (len(values), pytest.approx(statistics.mean(values)))
    assert (row.median, row.p95, row.p99, row.max) == tuple(
        percentile(values, p) for p in (50, 95, 99, 100)
    )


@given(st.lists(scripts(), min_size=1, max_size=3), st.floats(0, 1), st.floats(0, 1), st.booleans())
def test_top_clips_zones_before_taking_self_time(threads, a, b, is_clipped):
    profile = load(*(record(script).data for script in threads))
    end = profile.data.duration + 1
    start, stop = sorted((int(a * end), int(b * end))) if is_clipped else (0, end)
    assume(start < stop)
    own, total, durations = Counter(), Counter(), defaultdict(list)
    for zone in (zone for script in threads for zone in replay(script)):
        if zone.start < stop and (zone.end > start or zone.start >= start):
            name = zone.path[-1]
            own[name] += own_time(zone, start, stop)
            total[name] += time_within(zone, start, stop) * (name not in zone.path[:-1])
            durations[name].append(time_within(zone, start, stop))
    selected = profile.where(from_=start, until=stop) if is_clipped else profile
    top = selected.top(n=0)
    assert {row.name: (row.self, row.total) for row in top.rows} == {
        n: (own[n], total[n]) for n in own
    }
    assert top.total == selected.tree(n=0).total == sum(own.values())
    assert selected.top("count").total == sum(map(len, durations.values()))
    for row in top.rows:
        check_statistics(row, durations[row.name])


@given(st.lists(scripts(), min_size=1, max_size=2), st.integers(1, 9))
def test_a_timeline_shares_own_time_among_periods(threads, points):
    profile = load(*(record(script).data for script in threads))
    timeline = profile.where(ignore="re:^b$").timeline(by="zone", points=points, n=0)
    kept = [zone for script in threads for zone in replay(script) if "b" not in zone.path]
    periods = list(zip(timeline.times, (*timeline.times[1:], timeline.until), strict=True))
    assert timeline.totals == tuple(sum(own_time(z, *p) for z in kept) for p in periods)
    for series in timeline.series:
        own = [zone for zone in kept if zone.path[-1] == series.name]
        assert series.values == tuple(sum(own_time(z, *p) for z in own) for p in periods)


def test_percentiles_of_many_short_and_long_zones():
    rng, recorder, ticks = random.Random(3), Recorder(), defaultdict(list)
    for _ in range(30_000):
        name = rng.choice(["short", "mixed", "mixed", "long", f"rare {rng.randrange(40)}"])
        ticks[name].append(int(rng.expovariate(1 / {"short": 4, "long": 10**7}.get(name, 150))))
        recorder.zone(name, ticks[name][-1])
    for row in recorder.open().top(n=0).rows:
        check_statistics(row, [100 * tick for tick in ticks[row.name]])


def test_a_pattern_makes_one_row():
    profile = game(10, noise=0).open().where(group="batch *")
    row = next(row for row in profile.top().rows if "batch" in row.name)
    assert (row.name, row.count, row.self, row.max) == ("batch *", 30, 15_000_000, 500_000)
    assert [node.name for node in profile.tree().rows][-2:] == ["render", "batch *"]
    assert profile.where(focus="batch 1").top().rows[0][:5] == (
        "batch *",
        None,
        None,
        None,
        5_000_000,
    )
    assert [row.calls for row in profile.frame(3).rows if row.name == "batch *"] == [3]


def test_a_pattern_groups_functions_too(shop):
    profile = proflens.open(shop)
    row = next(r for r in profile.where(group="Stdlib*").top("samples").rows if "Stdlib" in r.name)
    assert (row.name, row.file) == ("Stdlib*", None)
    assert row.self == profile.where("Stdlib*").top("samples").total


def test_a_hidden_zone_gives_up_its_time_but_not_its_count():
    profile = game(10, noise=0).open().where(hide="batch")
    assert {r.name: (r.self, r.count) for r in profile.top().rows}["render"] == (15_000_000, 10)
    assert profile.top("count").total == 50


def test_sorting_by_a_statistic():
    recorder = Recorder().zone("rare", 50)
    for _ in range(9):
        recorder.zone("often", 10)
    assert [recorder.open().top(sort=by, n=1).rows[0].name for by in ("self", "count", "max")] == [
        "often",
        "often",
        "rare",
    ]
    with pytest.raises(proflens.QueryError, match="self or total"):
        recorder.open().top(by="thread", sort="max")


def test_choosing_frames():
    recorder = Recorder().enter("main").zone("load", 500)
    for frame in range(6):
        recorder.enter("frame").zone("work", 10 * (frame + 1)).zone(f"last {frame}", 0).leave()
    profile = recorder.wait(7).leave().open()
    names = {row.name: row.self for row in profile.where(frames=2).top().rows}
    assert names == {"work": 3000, "last 2": 0, "frame": 0, "main": 0}
    assert profile.where(skip=4).top().total == (50 + 60 + 7) * 100
    assert profile.where(frames="1..3").timeline().times[0] == 51_000
    with pytest.raises(proflens.QueryError, match="from 0 to 5"):
        profile.where(skip=6).top()


def test_zone_filters_make_no_sense_elsewhere(shop):
    with pytest.raises(proflens.QueryError, match="--skip makes no sense"):
        proflens.open(shop).where(skip=3).top()
    for question in ("frames", "variables", "frame"):
        with pytest.raises(proflens.QueryError, match="needs zones"):
            getattr(proflens.open(shop), question)()
    for question in ("leaks", "deps", "objects"):
        with pytest.raises(proflens.QueryError):
            getattr(game(3).open(), question)()


def test_variables():
    recorder = Recorder()
    for value in [*range(1, 100), 5000]:
        recorder.enter("frame").variable("n", value).variable("x", math.nan, kind=3).wait(
            10
        ).leave()
    profile = recorder.open()
    n, x = profile.variables(points=10).rows
    assert n[2:11] == (100, 0, 1, 99.5, 50, 95, 99, 5000, 5000)
    assert (n.values[1], n.values[-1]) == (15.5, 5000)
    assert (x.count, x.not_finite, x.mean) == (100, 100, None)
    (n,) = profile.where("n", frames="10..20").variables().rows
    assert (n.min, n.max) == (11, 20)
    assert "NaN" not in profile.variables().to_json()
    with pytest.raises(proflens.QueryError, match="--focus"):
        profile.where(focus="n").variables()


def significant(old, new, **options):
    rows = proflens.diff(old.open(), new.open(), n=0, **options).rows
    return {row.name for row in rows if row.significant or row.total_significant}


def test_an_unchanged_program_shows_no_change():
    def drifting(seed):
        phase = random.Random(seed).uniform(0, 7)
        return game(60 + seed * 7, seed, 0.4, scale=lambda n, _: 1 + 0.3 * math.sin(n / 3 + phase))

    runs = [drifting(seed) for seed in range(12)]
    assert not any(significant(a, b) for a in runs for b in runs if a is not b)


def test_a_change_shows_per_frame_in_runs_of_different_length():
    old = game(400, seed=1)
    new = game(150, seed=2, scale=lambda _, name: 1.15 if name == "ai" else 1)
    assert significant(old, new) == {"ai"}
    first = proflens.diff(old.open(), new.open()).rows[0]
    assert first.name == "ai" and first.delta < 0
    assert first.normalised_delta == pytest.approx(0.15 * MS * 100, rel=0.1)
    assert significant(old, new, metric="count") == set()


def test_a_change_shows_in_a_run_with_phases():
    def run(seed, ai):
        return game(500, seed, scale=lambda f, name: 0.05 if f < 300 else ai if name == "ai" else 1)

    assert "ai" in significant(run(1, 1), run(2, 3))
    assert not significant(run(1, 1), run(2, 1))


def test_a_new_hitch_is_a_change_if_it_recurs():
    def run(every):
        return game(
            600, 1, extra=lambda r, f, n: n == "ai" and f % every == 7 and r.zone("gc", 60 * MS)
        )

    assert "gc" in significant(game(600), run(60))
    assert not significant(game(600), run(300))


def test_warm_up_can_be_left_out_of_a_diff():
    cold = game(100, scale=lambda frame, _: 9 if frame < 50 else 1).open().where(skip=50)
    diff = proflens.diff(game(80, seed=1).open().where(skip=50), cold)
    assert (diff.old_frames, diff.new_frames, diff.significant_rows) == (30, 50, 0)


def test_without_frames_noise_is_unknown():
    diff = proflens.diff(Recorder().zone("a", 5).open(), Recorder().zone("a", 6).open())
    assert (diff.noise, diff.rows[0].significant) == ("unknown", True)
    assert "Without several frames" in diff.to_text()

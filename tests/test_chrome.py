import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from support import zones
from support.json_formats import by_name, cpu_profile, load, own, problem_counts
from support.profiles import exported


def event(ph, name, ts, dur=None, **more):
    fields = {"ph": ph, "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": 1} | more
    return {key: value for key, value in fields.items() if value is not None}


def outline(profile):
    return [
        [(zone.name, zone.level, zone.start, zone.duration) for zone in sorted(thread.zones())]
        for thread in profile.threads
    ]


def variables(profile):
    return [(v.name, v.time, v.value) for thread in profile.threads for v in thread.variables()]


@pytest.mark.parametrize("name", ["pyspy_chrometrace", "viztracer_trace"])
def test_the_corpus(corpus, name):
    expected = json.loads((corpus / "interchange" / f"{name}.expected.json").read_text())
    profile = proflens.open(corpus / "interchange" / f"{name}.json")
    top = profile.top(by="name", n=10)
    assert [[row.name, row.self] for row in top.rows] == expected["top_self"]
    assert (top.total, profile.top("count").total) == (expected["total"], expected["slices"])
    assert len(profile.threads) == 2 and not profile.problems


@given(zones.scripts(), st.integers(0, 1000))
def test_slices_in_any_order_and_either_form(script, seed):
    rng, events, expected = random.Random(seed), [], {}
    for zone in zones.replay(script):
        name, start, end = f"level {len(zone.path)}", zone.start / 1000, zone.end / 1000
        if start < end:
            time = zone.end - zone.start
            expected[name] = expected.get(name, 0) + time
            whole = [event("X", name, start, time / 1000)]
            events += (
                whole if rng.random() < 0.5 else [event("B", name, start), event("E", name, end)]
            )
    rng.shuffle(events)
    profile = load({"traceEvents": sorted(events, key=lambda each: each["ph"] != "E")})
    found = {}
    for name, _, _, duration in outline(profile)[0]:
        found[name] = found.get(name, 0) + duration
    assert found == expected and not profile.problems
    assert profile.top().total == expected.get("level 1", 0)


def test_of_equal_slices_the_outer_one_is_told_by_the_order_of_the_others():
    slices = [event("X", "main", 0, 9), event("X", "outer", 1, 2), event("X", "inner", 1, 2)]
    for events in (slices, slices[::-1]):
        assert own(load(events)) == {"main": 7000, "inner": 2000}


def test_nanoseconds_are_exact_at_any_size():
    profile = load(
        b'[{"ph":"X","name":"a","ts":1700000000000000.001,"dur":2.5E-1},'
        b'{"ph":"X","name":"b","ts":"1700000000000000.0025","dur":1e-3}]'
    )
    assert outline(profile) == [[("a", 1, 0, 250), ("b", 2, 2, 1)]]
    assert profile.data.clock_origin == 1_700_000_000_000_000_001


@pytest.mark.parametrize("ending", [b"]", b"", b",", b",\r\n", b",\n]"])
def test_a_bare_array_may_be_left_open(ending):
    profile = load(
        json.dumps([event("X", "a", 0, 1), event("X", "b", 1, 2)]).encode()[:-1] + ending
    )
    assert own(profile) == {"a": 1000, "b": 2000} and not profile.problems


def test_it_is_recognised_whatever_comes_first():
    events = [event("X", "a", 0, 1, args={"shared": True})]
    for document in (events, {"metadata": {"note": "x" * 9000}, "traceEvents": events}):
        assert load(document).format == "chrome"


def test_every_cut_keeps_the_whole_events():
    events = [event("X", 'a"]},\\', n, 1, args={"k": [1, {"x": 2}]}) for n in range(3)]
    data = json.dumps({"traceEvents": events, "more": {"a": 1}}).encode()
    for size in range(len('{"traceEvents": ['), len(data)):
        profile = load(data[:size], "chrome")
        assert profile.top("count").total == data[:size].count(b"]}}")
        assert problem_counts(profile) == {"truncated": 1}


def test_what_comes_before_damage_is_kept():
    data = json.dumps([event("X", name, n, 1) for n, name in enumerate("abc")]).encode()
    profile = load(data.replace(b'"b"', b"b"))
    assert own(profile) == {"a": 1000} and problem_counts(profile) == {"damaged": 1}


def test_names_that_are_not_text():
    data = json.dumps([event("X", "a\udc80😀\\ud800", 0, 1), event("X", "b?", 1, 1)]).encode()
    profile = load(data.replace(b"?", b"\xff"))
    assert set(own(profile)) == {"a\ufffd😀\\ud800", "b\ufffd"} and not profile.problems


def test_of_two_that_overlap_the_one_that_loses_less_is_clipped():
    late = load([event("X", "a", 0, 10), event("X", "b", 5, 6)])
    early = load([event("X", "a", 0, 10), event("X", "b", 9, 10)])
    assert outline(late) == [[("a", 1, 0, 10_000), ("b", 2, 5000, 5000)]]
    assert outline(early) == [[("a", 1, 0, 9000), ("b", 1, 9000, 10_000)]]
    assert problem_counts(late) == problem_counts(early) == {"overlap": 1}


def test_unmatched_ends_and_open_beginnings():
    steps = [
        ("E", None),
        ("B", "a"),
        ("B", "b"),
        ("E", "lost"),
        ("E", None),
        ("B", "c"),
        ("E", "c"),
    ]
    profile = load([event(ph, name, ts) for ts, (ph, name) in enumerate(steps)])
    assert own(profile) == {"a": 2000, "b": 2000, "c": 1000}
    assert problem_counts(profile) == {"stray-end": 2, "open-zones": 1}


def test_what_is_not_read_is_counted():
    events = [event(ph, "a", 1, id=1) for ph in "bebeiX"] + [7, event("X", "b", 0, 1)]
    profile = load(events)
    assert profile.info().details["unread_events"] == {"b": 2, "e": 2, "i": 1}
    assert problem_counts(profile) == {"async-slices": 2, "damaged": 2}


def test_threads_by_name_and_with_any_id():
    ids = [(1, 2**70), (1, 2**70 + 1), ("gpu", "queue"), (1, 5), ("1", "5")]
    events = [event("X", "a", n, 1, pid=pid, tid=tid) for n, (pid, tid) in enumerate(ids)]
    events += [event("M", "thread_name", 0, tid=2**70 + n, args={"name": "pool"}) for n in (0, 1)]
    events.append(event("M", "process_name", 0, args={"name": "app"}))
    assert own(load(events), "count", by="thread") == {
        f"app: pool (1/{2**70})": 1,
        f"app: pool (1/{2**70 + 1})": 1,
        "process gpu: thread queue": 1,
        "app: thread 5": 2,
    }


def test_counters():
    profile = load(
        [
            event("C", "fps", 10, args={"value": 0.1 + 0.2}),
            event("C", "heap", 11, args={"used": 1, "free": "2"}),
            event("C", "heap", 12, args={"used": float("nan"), "free": -float("inf")}),
            event("C", "queue", 13, id=7, args={"length": 3}),
        ]
    )
    assert variables(profile) == [
        ("fps", 0, 0.1 + 0.2),
        ("heap.used", 1000, 1),
        ("heap.free", 1000, 2),
        ("queue[7]", 3000, 3),
    ]
    assert problem_counts(profile) == {"no-value": 2}


@given(zones.scripts())
def test_zones_come_back_as_they_were(script):
    profile = zones.load(zones.record(script).data)
    again = load(exported(profile, "chrome"))
    finite = [each for each in variables(profile) if abs(each[2]) < float("inf")]
    origin = min([z[2] for z in outline(profile)[0]] + [v[1] for v in finite], default=0)
    assert outline(again) == [[(n, level, t - origin, d) for n, level, t, d in outline(profile)[0]]]
    assert variables(again) == [(name, time - origin, value) for name, time, value in finite]
    assert not again.problems


@given(st.lists(st.tuples(st.text("abc", max_size=4), st.integers(-3, 30)), min_size=1))
def test_samples_keep_their_time(samples):
    profile = load(cpu_profile(*zip(*samples, strict=True)))
    for view in (profile, profile.where(ignore="c")):
        again = load(exported(view, "chrome"))
        assert by_name(again) == by_name(view, "time") and not again.problems


def test_consecutive_samples_are_one_slice_and_gaps_stay():
    profile = load(cpu_profile(["ab", "ab", "a", "i", "i", "ab", "a"], [0, *[10] * 6]))
    assert outline(load(exported(profile.where(ignore="re:^i$"), "chrome"))) == [
        [
            ("a", 1, 0, 30_000),
            ("b", 2, 0, 20_000),
            ("a", 1, 50_000, 10_000),
            ("b", 2, 50_000, 10_000),
        ]
    ]


def test_untimed_stacks_are_laid_end_to_end():
    data = exported(load(cpu_profile(["ab", "c", "ab", "a"], None)), "chrome")
    assert b"end to end" in data
    assert outline(load(data)) == [[("a", 1, 0, 3), ("b", 2, 1, 2), ("c", 1, 3, 1)]]


def test_too_many_slices_are_refused(monkeypatch):
    monkeypatch.setenv("PROFLENS_MAX_RESULT_ROWS", "10")
    with pytest.raises(proflens.ProflensError, match="PROFLENS_MAX_RESULT_ROWS"):
        exported(load(cpu_profile(["abc", "d"] * 9, [1] * 18)), "chrome")


def test_a_heap_becomes_counters_that_keep_its_peak(shop):
    profile = proflens.open(shop)
    points = variables(load(exported(profile, "chrome")))
    totals = [(value, time) for name, time, value in points if name == "live bytes"]
    peak, when = max(totals, key=lambda point: point[0])
    assert peak == pytest.approx(profile.top("peak").total) and len(totals) <= 2001
    assert totals[-1][0] == pytest.approx(profile.top("live").total)
    parts = {name: value for name, time, value in points if time <= when and name != "live bytes"}
    largest = profile.top("peak").rows[0]
    assert sum(parts.values()) == pytest.approx(peak)
    assert parts[f"live bytes: {largest.name}"] == pytest.approx(largest.self)

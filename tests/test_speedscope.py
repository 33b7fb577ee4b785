import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from support import zones
from support.json_formats import by_name, cpu_profile, load, own, problem_counts
from support.profiles import exported

MS = 1_000_000


def file(*profiles, **more):
    frames = [{"name": name, "file": None, "line": None, "col": None} for name in "abc"]
    return {"shared": {"frames": frames}, "profiles": profiles} | more


def sampled(unit, samples, weights, name=None):
    return {"type": "sampled", "name": name, "unit": unit, "samples": samples, "weights": weights}


def evented(unit, *events):
    steps = [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]
    return {"type": "evented", "unit": unit, "startValue": 0, "events": steps}


def totals(profile):
    return [(name, metric.total) for name, metric in profile.info().metrics.items()]


def test_the_corpus(corpus):
    expected = json.loads((corpus / "interchange" / "pyspy_speedscope.expected.json").read_text())
    profile = proflens.open(corpus / "interchange" / "pyspy_speedscope.json")
    assert totals(profile) == [
        ("time", round(expected["total"] * 1e9)),
        ("samples", expected["samples"]),
    ]
    rows = profile.top(by="name", n=10).rows
    assert [[row.name, row.self / 1e9] for row in rows] == expected["top_self"]
    rows = profile.top("samples", "name", n=10).rows
    assert [[row.name, row.self] for row in rows] == expected["top_self_samples"]
    assert {name: time / 1e9 for name, time in own(profile, by="thread").items()} == expected[
        "threads"
    ]
    assert profile.top().rows[0].self == rows[0].self * 5 * MS and not profile.problems


@pytest.mark.parametrize(
    ("unit", "weights", "expected"),
    [
        ("seconds", [0.01, 0.01, 0.01], [("time", 30 * MS)]),
        ("milliseconds", [10, 50, 20], [("time", 80 * MS)]),
        ("microseconds", [1013, 5120, 77], [("time", 6_210_000)]),
        ("nanoseconds", [1, 2, 3], [("time", 6)]),
        ("none", [5, 1, 3], [("samples", 9)]),
        (None, [0.5, 1, 3], [("samples", 4.5)]),
        ("bytes", [5, 1, 2**55], [("bytes", 2**55 + 6)]),
    ],
)
def test_what_weights_mean(unit, weights, expected):
    assert totals(load(file(sampled(unit, [[0], [0, 1], [2]], weights)))) == expected


def test_entries_are_samples_only_if_they_are_equal_and_unmerged():
    def metrics(stacks, weights, **more):
        return dict(totals(load(file(sampled("milliseconds", stacks, weights), **more))))

    counted = {"time": 20 * MS, "samples": 2}
    assert metrics([[0], [0]], [10, 10]) == counted
    assert metrics([[0], [1]], [10, 10], exporter="py-spy@0.4.4") == counted
    assert metrics([[0], [0]], [5, 15]) == {"time": 20 * MS}


def test_noise_is_that_of_the_samples_or_unknown():
    listed = load(file(sampled("milliseconds", [[0]] * 100, [9, 11] * 50)))
    merged = load(file(sampled("milliseconds", [[0], [1]], [990, 10])))
    measured = load(file(sampled("milliseconds", [[0], [1]], [989.7, 10.3])))
    errors = [each.info().metrics["time"].error for each in (listed, merged, measured)]
    assert errors == [pytest.approx(100 * MS), pytest.approx(100 * MS), None]


def test_the_default_metric_is_that_of_the_active_profile():
    profiles = sampled("bytes", [[0]], [7]), evented("none", ("O", 1, 1), ("C", 1, 4))
    assert totals(load(file(*profiles))) == [("bytes", 7), ("samples", 3)]
    assert totals(load(file(*profiles, activeProfileIndex=1))) == [("samples", 3), ("bytes", 7)]


def test_empty_stacks_unknown_frames_and_threads_with_one_name():
    profile = load(file(*[sampled("none", [[], [0, 9], [-1], None], [1, 2, 4, 8], "t")] * 2))
    assert own(profile) == {"(no stack)": 18, "(unknown)": 12}
    assert own(profile, by="thread") == {"t (0)": 15, "t (1)": 15}
    assert problem_counts(profile) == {"unknown-location": 4}


def test_events_in_time_are_zones_and_beside_samples_are_stacks():
    events = evented("milliseconds", ("O", 0, 1), ("O", 1, 2), ("C", 1, 2.5), ("C", 0, 4))
    alone, mixed = load(file(events)), load(file(events, sampled("seconds", [[2]], [1])))
    assert (alone.kind, mixed.kind) == ("zones", "samples")
    assert by_name(alone) == {"a": (2.5 * MS, 3 * MS), "b": (0.5 * MS, 0.5 * MS)}
    assert by_name(mixed) == by_name(alone) | {"c": (1000 * MS, 1000 * MS)}


def test_a_cut_file_keeps_its_whole_stacks():
    data = json.dumps(file(sampled("seconds", [[0], [0, 1], [0, 2]], [1, 1, 1]))).encode()
    in_stacks, in_weights = load(data[: data.index(b"2]]")]), load(data[: data.index(b"1]}")])
    assert own(in_stacks) == {"a": 1, "b": 1}
    assert own(in_weights) == {"a": 1000 * MS, "b": 1000 * MS}
    assert problem_counts(in_weights) == {"truncated": 1, "no-weight": 1}


@given(zones.scripts())
def test_zones_come_back(script):
    profile = zones.load(zones.record(script).data)
    again = load(exported(profile, "speedscope"))
    assert again.kind == "zones" and not again.problems
    for metric in ("time", "count"):
        assert by_name(again, metric) == by_name(profile, metric)


@given(st.lists(st.tuples(st.text('a"\n;', max_size=4), st.integers(0, 30)), min_size=1))
def test_samples_come_back_and_stay_in_order(samples):
    profile = load(cpu_profile(*zip(*samples, strict=True)))
    for metric in ("time", "samples"):
        data = exported(profile, "speedscope", metric)
        assert by_name(load(data)) == by_name(profile, metric)
    document = json.loads(data)
    names = [frame["name"] for frame in document["shared"]["frames"]]
    stacks = ["".join(names[n] for n in stack) for stack in document["profiles"][0]["samples"]]
    assert stacks == [stack for stack, _ in samples]


@pytest.mark.parametrize(("name", "metric"), [("shop.ctf", "peak"), ("cart.v8.json.zst", "bytes")])
def test_bytes_come_back(shop, name, metric):
    profile = proflens.open(shop.with_name(name))
    again = load(exported(profile, "speedscope", metric))
    assert totals(again) == [("bytes", round(profile.top(metric).total))]
    if profile.kind == "heap":
        assert own(again) == pytest.approx(own(profile, metric), rel=1e-4)


def test_stacks_that_would_explode_are_refused(monkeypatch):
    profile = load(cpu_profile(["abcdefgh"] * 200, [1] * 200))
    monkeypatch.setenv("PROFLENS_MAX_STACK_NODES", "1500")
    with pytest.raises(proflens.ProflensError, match="PROFLENS_MAX_STACK_NODES"):
        exported(profile, "speedscope")

"""What an export keeps besides its total: noise, namesakes, tiers and processes."""

import math

import pytest

import proflens
from support.pprof import PprofWriter
from support.profiles import exported, own, read

MS = 1_000_000


def again(profile, to, metric=None):
    return read(exported(profile, to, metric))


def totals(profile):
    return {name: metric.total for name, metric in profile.info().metrics.items()}


def error(profile, metric=None):
    metrics = profile.info().metrics
    return metrics[metric or next(iter(metrics))].error


def rows(profile, metric=None, by="function"):
    return [(row.name, row.self, row.total) for row in profile.top(metric, by, n=0).rows]


@pytest.mark.parametrize(
    "filters", [{"mine": True}, {"hide": "re:^[^:]*:[^:]*$"}, {"hide": r"re:::\w+\.$"}]
)
def test_a_program_tree_keeps_what_is_hidden(shop, filters):
    profile = proflens.open(shop.with_name("cart.v8.json.zst")).where(**filters)
    assert totals(again(profile, "dart-tree")) == {"bytes": 613_264}


def test_a_program_tree_keeps_the_bytes_of_no_library_apart(shop):
    profile = proflens.open(shop.with_name("cart.v8.json.zst")).where(mine=True)
    assert own(again(profile, "dart-tree"), by="library") == own(profile, by="library")


@pytest.mark.parametrize(
    ("weights", "quantum"),
    [
        ([30, 70], 1),
        ([9000, 4500, 1500], 1),
        ([60_000, 45_000], 1),
        ([1, 1, 2, 7_000_000], 1),
        (range(2, 60), 1),
        ([10**7, 3 * 10**7, 96 * 10**7], 10**7),
        ([10_101_010, 20_202_020], 10_101_010),
        ([26_667, 53_333, 26_666, 80_000, 8_000_000_000], 80_000 / 3),
        ([10**7], None),
        ([524_312, 1_048_601, 7], None),
        (range(4001, 4100, 3), None),
    ],
)
def test_the_noise_of_bare_weights(weights, quantum):
    folded = read("".join(f"main;f{n} {weight}\n" for n, weight in enumerate(weights)).encode())
    expected = quantum and pytest.approx(math.sqrt(sum(weights) * quantum))
    for profile in (folded, again(folded, "truffle"), again(folded, "speedscope")):
        assert (totals(profile), error(profile)) == ({"samples": sum(weights)}, expected)


def test_folded_bytes_differ_no_more_than_their_traces(shop, shop_fixed):
    old, new = (again(proflens.open(path), "folded") for path in (shop, shop_fixed))
    assert error(old) == pytest.approx(error(proflens.open(shop)), rel=0.01)
    assert not any(row.significant for row in proflens.diff(old, new).rows)


def test_the_noise_of_go_profiles(corpus):
    cpu, heap = (proflens.open(corpus / f"interchange/go_{n}.pb.gz") for n in ("cpu", "heap"))
    for to, metric in (("folded", "samples"), ("truffle", "time"), ("speedscope", "time")):
        assert error(again(cpu, to), metric) == pytest.approx(math.sqrt(196) * 10 * MS)
    for to in ("folded", "truffle"):
        assert error(again(heap, to)) is None


@pytest.mark.parametrize("to", ["pprof", "speedscope"])
@pytest.mark.parametrize(
    "name",
    [
        "truffle/single.json",
        "interchange/node_cpu.cpuprofile",
        "interchange/go_cpu.pb.gz",
        "interchange/pyspy_speedscope.json",
    ],
)
def test_namesakes_stay_apart_and_lines_together(corpus, name, to):
    profile = proflens.open(corpus / name)
    for by in ("function", "line"):
        assert sorted(rows(again(profile, to), by=by)) == sorted(rows(profile, by=by))


def test_the_call_sites_of_a_heap_stay_one_function(shop):
    profile = proflens.open(shop)
    names = [sorted(row[0] for row in rows(p)) for p in (profile, again(profile, "speedscope"))]
    assert names[0] == names[1]


def test_truffle_keeps_the_chosen_metric(corpus):
    profile = proflens.open(corpus / "interchange/node_cpu.cpuprofile")
    assert rows(again(profile, "truffle")) == rows(profile)
    timed = again(profile, "truffle", "time")
    assert rows(timed) == rows(profile, "time")
    assert (list(totals(timed)), error(timed)) == (["time"], None)


def test_truffle_takes_the_period_from_the_file_and_not_from_the_weights():
    writer = PprofWriter(["cpu/milliseconds"]).period("cpu/milliseconds", 10).sample("a", 280)
    assert totals(again(read(writer.finish()), "truffle")) == {"samples": 28, "time": 280 * MS}


@pytest.mark.parametrize("filters", [{}, {"focus": "totals"}])
def test_speedscope_invents_no_samples(corpus, filters):
    profile = proflens.open(corpus / "truffle/orders_before.json").where(**filters)
    assert totals(again(profile, "speedscope", "time")) == {"time": profile.top("time").total}


@pytest.mark.parametrize("name", ["hot_tiers", "two_contexts", "derived_v20", "threads"])
def test_pprof_keeps_tiers_and_processes(corpus, name):
    profile = proflens.open(corpus / "truffle" / f"{name}.json")
    once = again(profile, "pprof")
    twice = again(once, "pprof")
    for by in ("tier", "thread", "process")[: 2 + (name == "two_contexts")]:
        assert own(once, by=by) == own(twice, by=by) == own(profile, by=by)
    assert own(twice, by="label") == own(once, by="label")
    for tier in ("interpreted", "compiled"):
        assert own(once.where(tier=tier)) == own(profile.where(tier=tier))


def test_a_tier_of_a_service_is_only_a_label():
    profile = read(PprofWriter().sample("a", 1, tier="frontend").finish())
    with pytest.raises(proflens.QueryError, match="tier"):
        profile.top(by="tier")


def test_the_processes_of_folded_stacks():
    parent, child = 'process 12:"python a.py"', 'process 13:"python b.py"'
    lines = [
        f"{parent};thread (1);f 1",
        f"{parent};{child};thread (2);f 2",
        f"{parent};{child} 4",
        f"{parent};g;P7;thread (3) 8",
        "h 16",
    ]
    profile = read("\n".join(lines).encode())
    assert own(profile, by="process") == {parent: 9, child: 6, "(no process)": 16}
    assert own(profile, by="thread") == {"thread (1)": 1, "thread (2)": 2, "(no thread)": 28}


@pytest.mark.parametrize("by", ["name", "function"])
def test_the_rows_of_a_type_histogram_are_its_types(corpus, by):
    profile = proflens.open(corpus / "truffle/memtracer_typehistogram.txt")
    assert own(profile, by=by) == own(profile, by="type")

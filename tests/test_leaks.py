from collections import Counter
from functools import partial

import numpy as np
import pytest

import proflens
from support import workloads as w
from support.heaps import SAMPLE_BYTES, Block, heap
from support.profiles import read
from support.trace_writer import TraceWriter


def outcomes(*sites, runs=20, churn=5000, **options):
    """How often each verdict and list of rows comes up, over seeded runs."""
    seen = Counter()
    for seed in range(runs):
        random = np.random.default_rng(seed)
        made = [(name, make(random)) for name, make in sites]
        leaks = w.simulate(("churn", w.churn(random, churn)), *made, **options).leaks()
        seen[leaks.verdict, *(row.name for row in leaks.rows)] += 1
    return seen


BOUNDED = {
    "filled early": partial(w.filled_cache, count=3000),
    "filled late": partial(w.filled_cache, count=3000, until=0.7),
    "memo table": partial(w.memo_table, count=3000),
    "short queue": partial(w.fifo_cache, count=3000, lifetime=0.1),
    "long queue": partial(w.fifo_cache, count=3000, lifetime=0.6),
    "fast eviction": partial(w.random_eviction, count=3000, lifetime=0.3),
    "slow eviction": partial(w.random_eviction, count=3000, lifetime=5),
    "sawtooth in step with eighths": partial(w.sawtooth, count=2000, period=0.124),
    "sawtooth": partial(w.sawtooth, count=2000, period=0.26),
    "two teeth": partial(w.sawtooth, count=2000, period=0.51),
    "garbage": partial(w.unswept_garbage, count=3000, ratio=1.2),
}


@pytest.mark.parametrize("name", BOUNDED)
def test_bounded_memory_is_no_leak_and_hides_none(name):
    slow_leak = ("leak", partial(w.leak, count=120))
    assert outcomes((name, BOUNDED[name]), slow_leak) == {("growing", "leak"): 20}
    if name != "garbage":  # Collections only get further apart while something else grows.
        assert outcomes((name, BOUNDED[name])) == {("none",): 20}


def test_a_slow_leak_beside_a_larger_cache_and_a_sawtooth():
    random = np.random.default_rng(0)
    profile = w.simulate(
        ("cache", w.fifo_cache(random, 20_000)),
        ("batch", w.sawtooth(random, 8000)),
        ("leak", w.leak(random, 150)),
    )
    (row,) = profile.leaks().rows
    assert (row.name, row.growth, row.samples) == ("leak", 150 * 8000, 150)
    assert row.per_second == pytest.approx(150 * 8000)
    (half,) = profile.where(from_="50%").leaks().rows
    assert half.growth == profile.where(focus="leak", from_="50%").top().total


@pytest.mark.parametrize("name", ["short queue", "sawtooth"])
def test_memory_that_turns_over_at_the_same_site_is_not_growth(name):
    random = np.random.default_rng(0)
    (row,) = w.simulate(("f", BOUNDED[name](random)), ("f", w.leak(random, 400))).leaks().rows
    assert row.growth == pytest.approx(400 * 8000, rel=0.2)


def test_a_cache_on_another_line_of_the_function_hides_nothing():
    sites = ("f:1", BOUNDED["filled late"]), ("f:2", partial(w.leak, count=100))
    assert outcomes(*sites) == {("growing", "f"): 20}


def doubling_buffer(random):
    born = random.uniform(0.52, 0.98) / 2.0 ** np.arange(9, -1, -1)
    return born, np.append(born[1:] + 0.01, np.inf), np.ceil(500 * born)


@pytest.mark.parametrize(
    "leak",
    [
        partial(w.leak, count=200, since=0.55),
        partial(w.stepwise_leak, count=200, steps=4),
        partial(w.copied_list, count=1000),
        doubling_buffer,
    ],
)
def test_other_shapes_of_growth(leak):
    assert outcomes(("leak", leak)) == {("growing", "leak"): 20}


def backlog(random, count=3000):
    """A queue that drains more slowly than it fills."""
    born = random.uniform(0, 1, count)
    return born, born / 0.6


def test_sites_that_grow_alike_do_not_excuse_each_other():
    seen = outcomes(("a", backlog), ("b", backlog), ("c", backlog), runs=5)
    assert {(verdict, *sorted(rows)) for verdict, *rows in seen} == {("growing", "a", "b", "c")}


def test_a_small_leak_does_not_hide_a_larger_rise():
    random = np.random.default_rng(0)
    leaks = w.simulate(("queue", backlog(random)), ("small", w.leak(random, 150))).leaks()
    assert [row.name for row in (*leaks.rows, *leaks.suspects)] == ["small", "queue"]


def test_growth_that_no_test_explains_is_not_cleared():
    assert outcomes(("late", partial(w.leak, count=2000, since=0.8))) == {("inconclusive",): 20}


def test_a_shutdown_that_frees_everything_does_not_hide_a_leak():
    random = np.random.default_rng(0)
    freed_at_exit = random.uniform(0, 0.96, 3000), np.full(3000, 0.97)
    profile = w.simulate(("churn", w.churn(random, 5000)), ("leak", freed_at_exit))
    leaks = profile.leaks()
    assert (leaks.verdict, leaks.suspects[0].name) == ("inconclusive", "leak")
    assert "--until peak" in leaks.reason
    assert profile.where(until="peak").leaks().verdict == "growing"


def test_a_quiet_tail_with_a_heartbeat_does_not_hide_a_leak():
    random = np.random.default_rng(0)
    load, _ = w.churn(random, 9000)
    beats = np.concatenate((load * 0.6, np.linspace(0.6, 0.99, 60)))
    profile = w.simulate(
        ("churn", (beats, beats + 0.001)), ("leak", w.filled_cache(random, 3000, 0.6))
    )
    leaks = profile.leaks()
    assert (leaks.verdict, leaks.suspects[0].name) == ("inconclusive", "leak")


def test_two_large_tables_make_no_trend():
    tables = np.array([0.6, 0.85]), np.full(2, np.inf), np.full(2, 130)
    assert outcomes(("tables", lambda random: tables), runs=1) == {("none",): 1}


def test_a_clock_step_does_not_change_the_growth():
    writer = TraceWriter(packet_events=1)
    for time in range(1000):
        writer.allocate(time + 5000 * (time < 500), ["A.keep"], samples=5)
    assert read(writer.finish()).leaks().rows[0].growth == 5000 * SAMPLE_BYTES


def test_a_long_silence_does_not_hide_a_leak():
    def night(time):
        return time + 500 * (time > 0.3) + 5000 * (time > 0.9)

    assert outcomes(("leak", partial(w.leak, count=80)), warp=night) == {("growing", "leak"): 20}


def test_a_leak_spread_over_many_sites():
    sites = [(f"f{i}", partial(w.leak, count=2)) for i in range(100)]
    assert outcomes(*sites, runs=3) == {("growing", "(many small sites)"): 3}


@pytest.mark.parametrize(("samples", "missed"), [(15, {"none"}), (60, {"none", "inconclusive"})])
def test_the_stated_sensitivity(samples, missed):
    seen = outcomes(("leak", lambda random: w.leak(random, random.poisson(samples))), runs=200)
    assert sum(seen[verdict,] for verdict in missed) <= 2


def test_too_few_samples_name_a_rate_that_is_enough():
    def record(rate, seed):
        random = np.random.default_rng(seed)
        sites = [("churn", w.churn(random, random.poisson(rate * 5e7)))]
        sites.append(("leak", w.leak(random, random.poisson(rate * 1e6))))
        return w.simulate(*sites, rate=rate).leaks()

    for seed in range(20):
        sparse = record(2e-6, seed)
        assert (sparse.verdict, sparse.rows) == ("inconclusive", ())
        assert f"{sparse.needed_rate:g}" in sparse.to_text()
        assert record(sparse.needed_rate, seed).verdict != "none"
    assert record(sparse.needed_rate, 0).verdict == "growing"


def steady(stack, died=lambda born: None, **fields):
    return [Block(stack, 5, born, died(born), **fields) for born in range(0, 10_000, 20)]


def test_a_leak_is_charged_to_own_code_and_comes_with_its_path():
    leak = steady("A.main A.loop A.loop A.keep:7 Stdlib__Queue.add")
    profile = heap(*leak, *steady("A.main Stdlib__Queue.add", lambda born: born + 5))
    (row,) = profile.leaks().rows
    assert (row.name, row.growth) == ("A.keep", 2500 * SAMPLE_BYTES)
    calls = [(call.name, call.repeats) for call in row.path]
    assert calls == [("A.main", 1), ("A.loop", 2), ("A.keep", 1), ("Stdlib__Queue.add", 1)]
    assert profile.leaks("line").rows[0].line == 7
    assert profile.leaks("heap").rows[0].name == "minor"
    assert profile.where(hide="keep").leaks().rows[0].name == "A.loop"
    assert profile.where(ignore="keep").leaks().verdict == "none"
    assert profile.where(focus="nothing").leaks().verdict == "inconclusive"
    assert heap(*steady("Lwt.bind")).leaks().rows[0].name == "Lwt.bind"


def test_garbage_behind_a_stalled_collector_is_no_leak():
    garbage = steady("A.tmp", lambda born: born + 300 if born < 2500 else None, heap=1)
    assert heap(*garbage).leaks().verdict == "none"
    collector_keeps_up = steady("B.tmp", lambda born: born + 300, heap=1)
    assert heap(*garbage, *collector_keeps_up).leaks().verdict == "growing"


def test_a_run_too_short_for_any_collection_is_inconclusive():
    assert heap(*steady("A.a"), rate=0.5).leaks().verdict == "inconclusive"


def test_the_real_example(shop, shop_fixed):
    (row,) = proflens.open(shop).leaks().rows
    # 60,000 entries, each a 39-byte string (6 words) in a queue cell (3 words).
    assert (row.name, row.growth) == ("Shop.record_audit", pytest.approx(60_000 * 9 * 8, rel=0.2))
    assert proflens.open(shop_fixed).leaks().verdict == "none"

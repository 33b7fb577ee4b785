"""Leaks of simulated Python programs at the default rate, where a sample is 512 KiB."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import proflens
from proflens.model.tables import NEVER, Category, Resident, Source
from support import workloads as w

SAMPLE = 512 << 10
SECOND = w.SECOND


def python(*sites, lives=None, resident=None, every=SAMPLE):
    """`lives` gives the process of each site: (label, start, end) in shares of the run."""
    data = w.simulate(*sites, rate=8 / every).data
    lives = lives or {}
    of_location = [lives.get(name, ("main", 0, 1)) for name in ["", *dict(sites)]]
    spans = list(dict.fromkeys(of_location))
    source = np.array(list(map(spans.index, of_location)), np.int32)
    source = source[data.stacks.location[data.events.stack]]
    sources = [
        Source(name, every, 8 / every, int(a * SECOND), int(b * SECOND), resident)
        for name, a, b in spans
    ]
    exits = np.array([NEVER if b == 1 else int(b * SECOND) + 1 for *_, b in spans])[source]
    names = data.locations.name
    is_import = names.is_any("import")
    file = Category(is_import.astype(np.int32), ["app.py", "<frozen importlib._bootstrap>"])
    events = replace(
        data.events,
        source=source,
        end=np.minimum(data.events.end, exits),
        quantities={"size": np.full(len(source), 1000)},
    )
    locations = replace(data.locations, file=file, is_library=is_import)
    return proflens.Profile(
        replace(data, events=events, locations=locations, sources=tuple(sources), is_python=True)
    )


def outcomes(*sites, runs=100):
    """Each site is (name, maker, megabytes). Its samples are a Poisson count."""
    seen = Counter()
    for seed in range(runs):
        random = np.random.default_rng(seed)
        made = [(name, make(random, random.poisson(mb * 1e6 / SAMPLE))) for name, make, mb in sites]
        leaks = python(("churn", w.churn(random, 1000)), *made).leaks()
        seen[leaks.verdict, *(row.name for row in leaks.rows)] += 1
    return seen


def freed_on_return(random, count):
    return random.uniform(0, 0.97, count), random.uniform(0.97, 0.98, count)


IMPORTS = ("import", partial(w.filled_cache, until=0.5), 30)
LEAKS = {
    "alone": lambda mb: [("leak", w.leak, mb)],
    "freed on return": lambda mb: [("leak", freed_on_return, mb)],
    "after imports": lambda mb: [IMPORTS, ("leak", partial(w.leak, since=0.5), mb)],
    "beside a cache": lambda mb: [("cache", w.fifo_cache, 50), ("leak", w.leak, mb)],
    "on three lines": lambda mb: [(f"leak:{line}", w.leak, mb / 3) for line in (1, 2, 3)],
}


@pytest.mark.parametrize("name", LEAKS)
def test_a_leak_of_ten_megabytes_is_found(name):
    small, large = outcomes(*LEAKS[name](10)), outcomes(*LEAKS[name](30))
    assert small["growing", "leak"] >= 85 and small["none",] <= 2
    assert large["growing", "leak"] >= 97 and not large["none",]


BOUNDED = {
    "start-up": w.filled_cache,
    "slow start-up": partial(w.filled_cache, until=0.6),
    "memo table": w.memo_table,
    "short queue": partial(w.fifo_cache, lifetime=0.1),
    "long queue": partial(w.fifo_cache, lifetime=0.5),
    "lru_cache": partial(w.random_eviction, lifetime=0.3),
    "collected cycles": w.sawtooth,
    "rare collections": partial(w.sawtooth, period=0.26),
    "churn": w.churn,
}
# These have survivors from most of the run, among which a leak could hide.
LEAVE_ROOM = ("slow start-up", "memo table", "lru_cache")


@pytest.mark.parametrize("name", BOUNDED)
def test_bounded_memory_is_not_growing(name):
    for megabytes in (5, 30, 200):
        seen = outcomes(IMPORTS, (name, BOUNDED[name], megabytes), runs=40)
        assert seen["none",] + seen["inconclusive",] == 40
        assert seen["none",] >= 32 or name in LEAVE_ROOM


def test_an_all_clear_says_how_small_a_leak_would_be():
    churn = ("churn", w.churn(np.random.default_rng(0), 20, 1e-6))
    leaks = python(churn).leaks()
    # With no survivor, a Poisson mean is under ln(100) at 99%.
    assert (leaks.verdict, leaks.resolution) == ("none", pytest.approx(4.6 * SAMPLE, rel=0.01))
    coarse = python(churn, every=8 << 20).leaks()
    assert coarse.verdict == "inconclusive" and "--sample-every 512KiB" in coarse.to_text()


def workers(count, samples, make):
    random, sites, lives = np.random.default_rng(0), [], {}
    for index in range(count):
        born, died = make(random, samples)
        sites.append((f"handle:{index + 1}", ((born + index) / count, (died + index) / count)))
        lives[sites[-1][0]] = (f"pid {index}", index / count, (index + 1) / count)
    return python(*sites, lives=lives)


def test_each_worker_is_judged_over_its_own_life():
    leaks = workers(8, 60, w.leak).leaks()
    assert leaks.verdict == "growing" and "pid 3" in leaks.to_csv()
    assert {(row.process, row.growth) for row in leaks.rows} == {
        (f"pid {index}", 60 * SAMPLE) for index in range(8)
    }
    assert [row.process for row in workers(8, 60, w.leak).where(process=2).leaks().rows] == [
        "pid 2"
    ]
    (row,) = workers(20, 3, w.leak).leaks().rows
    assert (row.process, row.growth) == ("20 processes", 60 * SAMPLE)
    assert workers(8, 60, w.filled_cache).leaks().verdict == "none"


def test_a_helper_that_builds_a_result_and_exits_changes_nothing():
    born = np.linspace(0.41, 0.5, 50, endpoint=False)
    profile = python(("build", (born, born + np.inf)), lives={"build": ("helper", 0.4, 0.5)})
    assert profile.leaks().verdict == "none"


def test_resident_memory_that_outgrows_the_heap():
    times = np.linspace(0, 1, 51)

    def leaks(sizes, *sites):
        resident = Resident((times * SECOND).astype(np.int64), (2e7 + sizes).astype(np.int64))
        return python(("churn", w.churn(random, 100)), *sites, resident=resident).leaks()

    random = np.random.default_rng(0)
    native = leaks(4e7 * times)
    assert native.verdict == "inconclusive" and "C library" in native.to_text()
    assert native.untraced[0].growth == pytest.approx(4e7, rel=0.1)
    assert not leaks(4e7 * times, ("leak", w.leak(random, 76))).untraced
    assert leaks(4e7 * (times > 0.6)).verdict == "none"
    assert leaks(8e7 * times, ("import", w.leak(random, 100))).verdict == "none"
    assert leaks(4e7 * times, ("zeros", w.filled_cache(random, 80, 0.01))).verdict == "none"


def test_a_buffer_that_is_resized():
    random = np.random.default_rng(0)
    born = 1.125 ** np.arange(-30, 0)
    data = python(
        ("churn", w.churn(random, 100)), ("extend", (born, born * 1.125001, 20 * born + 1))
    ).data
    sizes = data.events.weights["samples"] * SAMPLE
    data = replace(data, events=replace(data.events, quantities={"size": sizes}))
    assert [row.name for row in proflens.Profile(data).leaks().rows] == ["extend"]

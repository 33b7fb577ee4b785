"""False alarms and finds of relative rules and of `diff`, over seeded pairs of runs."""

import numpy as np
import pytest

import proflens
from support.heaps import Block, heap
from support.sampled import sampled
from support.zones import game, load

PAIRS = 200
MOST_FALSE_ALARMS = PAIRS // 100
FEWEST_FINDS = PAIRS * 95 // 100


def cpu_run(chance, means):
    return sampled({f"main f{row}x": n for row, n in enumerate(chance.poisson(means).tolist())})


def heap_run(chance, means, rate=0.001):
    counts = chance.poisson(means * rate / 0.001).tolist()
    return heap(*(Block(f"A.main A.f{row}x", n) for row, n in enumerate(counts) if n), rate=rate)


def failures(make_pair, rules):
    chance = np.random.default_rng(8)
    results = [new.check(rules, old) for old, new in (make_pair(chance) for _ in range(PAIRS))]
    assert not any(rule.status == "error" for result in results for rule in result.rules)
    return sum(not result for result in results)


@pytest.mark.parametrize("samples", [30, 1000, 100_000])
@pytest.mark.parametrize("rules", [1, 20])
def test_an_unchanged_program_fails_at_most_one_time_in_a_hundred(samples, rules):
    means = np.full(20, float(samples))
    budget = [{"where": f"f{row}x", "max_growth": "0%"} for row in range(rules)]
    pair = lambda chance: (cpu_run(chance, means), cpu_run(chance, means))  # noqa: E731
    assert failures(pair, budget) <= MOST_FALSE_ALARMS


def test_nor_does_another_sample_rate_raise_false_alarms():
    means = np.array([300.0, 40.0])
    pair = lambda chance: (heap_run(chance, means, 0.01), heap_run(chance, means))  # noqa: E731
    assert failures(pair, [{"max_growth": "0%"}]) <= MOST_FALSE_ALARMS


@pytest.mark.parametrize(
    ("samples", "growth", "rules"), [(6000, "0%", 1), (10_000, "2%", 1), (14_000, "2%", 20)]
)
def test_ten_percent_more_is_caught_at_the_stated_sample_counts(samples, growth, rules):
    means = np.full(rules, float(samples))
    slower = means * np.where(np.arange(rules), 1, 1.1)
    budget = [{"where": f"f{row}x", "max_growth": growth} for row in range(rules)]
    pair = lambda chance: (cpu_run(chance, means), cpu_run(chance, slower))  # noqa: E731
    assert failures(pair, budget) >= FEWEST_FINDS


def test_diff_is_held_to_the_same_rates_over_many_rows():
    chance = np.random.default_rng(8)
    means = np.maximum(10_000 / np.arange(1, 301) ** 1.5, 0.5)
    slower = means * np.where(np.arange(300), 1, 1.1)
    alarms = finds = 0
    for _ in range(PAIRS):
        old, same, new = (cpu_run(chance, each) for each in (means, means, slower))
        alarms += any(
            r.significant or r.total_significant for r in proflens.diff(old, same, n=0).rows
        )
        finds += any(r.significant for r in proflens.diff(old, new).rows if r.name == "f0x")
    assert alarms <= MOST_FALSE_ALARMS and finds >= FEWEST_FINDS


def test_frames_are_judged_by_their_own_variation():
    """Fifteen runs of each version give the pairs."""
    same = [load(game(300, seed, noise=0.1).data) for seed in range(15)]
    slower = [load(game(300, seed, noise=0.1, scale=lambda *_: 1.1).data) for seed in range(15, 30)]
    pairs = [(a, b) for a in range(15) for b in range(15) if a != b][:PAIRS]
    budget = [{"metric": name, "max_growth": "0%"} for name in ("time", "mean", "median", "p99")]
    assert sum(not same[b].check(budget, same[a]) for a, b in pairs) <= MOST_FALSE_ALARMS
    for rule in budget[:3]:
        assert sum(not slower[b].check([rule], same[a]) for a, b in pairs) >= FEWEST_FINDS

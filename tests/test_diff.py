import numpy as np
from hypothesis import given

import proflens
from support.heaps import BLOCKS, Block, expected_own, heap


@given(BLOCKS, BLOCKS)
def test_rows_hold_each_side_and_add_up(old, new):
    result = proflens.diff(heap(*old), heap(*new), "samples", n=0)
    assert {row.name: row.old for row in result.rows if row.old} == expected_own(old)
    assert {row.name: row.new for row in result.rows if row.new} == expected_own(new)
    assert sum(row.delta for row in result.rows) == result.new_total - result.old_total
    sizes = [abs(row.delta) for row in result.rows]
    assert sizes == sorted(sizes, reverse=True)
    for row in result.rows:
        inclusive = [
            sum(b.samples for b in side if row.name in (b.names or ["(no stack)"]))
            for side in (old, new)
        ]
        assert row.total_delta == inclusive[1] - inclusive[0]


def test_moved_lines_do_not_matter():
    def version(shift, samples):
        lines = [("A.f", "a.ml", 10 + shift, 2, 9), ("A.f", "a.ml", 12 + shift, 4, 30)]
        return heap(Block(lines[:1], 5), Block(lines[1:], samples))

    old, new = version(0, 7), version(2, 9)
    assert [row.delta for row in proflens.diff(old, new, "samples").rows] == [2]
    by_line = proflens.diff(old, new, "samples", "line").rows
    assert [(row.line, row.delta) for row in by_line] == [(14, 2), (12, 0)]


def test_a_line_inserted_within_a_function_does_not_matter():
    def version(*lines):
        return heap(*(Block([("A.f", "a.ml", line, i, 30)], 9 + i) for i, line in enumerate(lines)))

    assert proflens.diff(version(1, 2, 3, 4), version(1, 2, 4, 5), by="line").changed_rows == 0


def test_process_ids_do_not_matter(shop, shop_fixed):
    (row,) = proflens.diff(shop, shop_fixed, by="process").rows
    assert not row.significant


def sampled(words, rate, random):
    counts = random.poisson(words * rate)
    return heap(*(Block(f"A.main A.f{i}", int(n)) for i, n in enumerate(counts) if n), rate=rate)


WORDS = np.geomspace(1e3, 1e7, 40)


def test_an_unchanged_program_is_noise_at_any_rates():
    random, alarms = np.random.default_rng(0), 0
    for rate in [1e-3, 1e-4, 3e-2, 1e-6] * 50:
        old, new = sampled(WORDS, 1e-3, random), sampled(WORDS, rate, random)
        rows = proflens.diff(old, new, n=0).rows + proflens.diff(old, new, "samples", n=0).rows
        alarms += any(row.significant or row.total_significant for row in rows)
    assert alarms <= 2


def test_a_tenth_more_is_seen_across_rates():
    random = np.random.default_rng(0)
    for _ in range(20):
        grown = WORDS * np.append(np.ones(39), 1.1)
        result = proflens.diff(sampled(WORDS, 1e-3, random), sampled(grown, 1e-2, random), n=0)
        assert [row.name for row in result.rows if row.significant] == ["A.f39"]
        assert abs(result.rows[0].delta - 8e6) < 4e6


def test_at_a_rate_of_one_every_change_is_real():
    old, new = (heap(Block("A.a", samples), rate=1.0) for samples in (100, 101))
    assert proflens.diff(old, new).rows[0].significant


def test_the_header_points_to_the_metric_that_changed():
    leaky, fixed = heap(Block("A.a", 5000)), heap(Block("A.a", 5000, died=1))
    assert "-m live" in proflens.diff(leaky, fixed).to_text()
    assert "add -m" not in proflens.diff(leaky, fixed, "live").to_text()
    assert "add -m" not in proflens.diff(leaky, leaky).to_text()

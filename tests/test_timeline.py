from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from support.heaps import BLOCKS, SAMPLE_BYTES, Block, heap, in_order


def highest(blocks, start, stop, counts=lambda block: True):
    """The most samples live in a period of nanoseconds, by replaying every event."""
    best = sum(b.samples for b in blocks if counts(b) and b.is_live(start / 1000))
    level = 0
    for time, index, step in in_order(blocks):
        level += (1, 0, -1)[step] * blocks[index].samples * counts(blocks[index])
        if step == 0 and start <= time * 1000 < stop:
            best = max(best, level)
    return best * SAMPLE_BYTES


@given(BLOCKS, st.integers(1, 12), st.sampled_from([0, 0, 7]), st.sampled_from([2, 0]))
def test_each_point_is_the_highest_of_its_period(blocks, points, start, groups):
    blocks = [*blocks, Block("A.a", born=25)]
    profile = heap(*blocks).where(from_=f"{start}us", until="28us")
    timeline = profile.timeline(by="name", points=points, n=groups)
    edges = [*timeline.times, timeline.until]
    assert (len(timeline.times), edges[0]) == (points, start * 1000)
    assert list(timeline.totals) == [highest(blocks, *period) for period in pairwise(edges)]
    assert list(map(sum, zip(*(s.values for s in timeline.series), strict=True))) == list(
        timeline.totals
    )
    for series in timeline.series:
        if not series.name.startswith("("):
            own = highest(blocks, edges[0], edges[-1], lambda b, s=series: b.names[-1:] == [s.name])
            assert series.peak == own


@given(
    BLOCKS, st.integers(1, 9), st.sampled_from([("allocated", "born"), ("promoted", "promoted")])
)
def test_other_metrics_are_summed_over_each_period(blocks, points, case):
    metric, when = case
    timeline = heap(*blocks).timeline(metric, "module", points=points)
    times = [(getattr(b, when) * 1000, b.samples) for b in blocks if getattr(b, when) is not None]
    assert list(timeline.totals) == [
        SAMPLE_BYTES * sum(samples for time, samples in times if start <= time < stop)
        for start, stop in pairwise([*timeline.times, timeline.until])
    ]


def test_a_spike_within_one_tick_survives_downsampling_and_drawing():
    profile = heap(Block("A.base", 1), Block("A.spike", 99, 777, 777), Block("A.end", born=10**6))
    timeline = profile.timeline(points=5000)
    assert (timeline.peak, timeline.peak_time) == (100 * SAMPLE_BYTES, 777_000)
    top_row = next(line for line in timeline.to_text(40).splitlines() if "┤" in line)
    assert top_row.endswith("┤█")


def test_the_first_series_that_matches_wins_and_the_rest_is_caught():
    profile = heap(
        Block("A.a", 1, words=900), Block("A.a", 2), Block("B.b", 4, words=900), Block("B.b", 8)
    )
    series = {"a": {"focus": "A.a"}, "big": {"size": "1KiB.."}, "none": {"focus": "Z"}}
    peaks = {s.name: s.peak / SAMPLE_BYTES for s in profile.timeline(series=series).series}
    assert list(peaks.items()) == [("a", 3), ("big", 4), ("none", 0), ("(other)", 8)]
    with pytest.raises(proflens.QueryError, match="not both"):
        profile.timeline(by="file", series=series)


def test_series_see_the_stacks_as_mine_leaves_them():
    profile = heap(Block("A.a Stdlib.f", 3), Block("B.b")).where(mine=True)
    assert profile.timeline(series={"a": {"where": "A.a"}}).series[0].peak == 3 * SAMPLE_BYTES

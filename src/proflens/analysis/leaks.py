"""What keeps growing: leaking sites, or the reason that the profile cannot tell."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from proflens.analysis.grouping import Grouping, grouping_of
from proflens.analysis.growth import ENOUGH_SAMPLES, VISIBLE_SAMPLES
from proflens.analysis.keys import Key, Keys
from proflens.analysis.leak_sites import Sites, judge_sites, on_work_clock
from proflens.analysis.moments import Period, live_at, time_of, window_of
from proflens.analysis.rank import largest
from proflens.analysis.selection import Selection
from proflens.analysis.summary import Report, report_fields
from proflens.model.arrays import Mask
from proflens.model.levels import Lives, lives_of
from proflens.model.profile import Noise, ProfileData
from proflens.model.query import Query
from proflens.model.tables import NEVER

SCATTERED = "(many small sites)"

# An all-clear needs this many samples in all, or this many live at the peak. A leak that could
# still hide is then under 1% of what was allocated, or under 4% of the peak.
_CONCLUSIVE_SAMPLES = 2000
_CONCLUSIVE_PEAK = 400
# OCaml's default minor heap. Until it fills, nothing is collected.
_NURSERY_BYTES = 2 << 20
_ENDING_SHARE = 0.2
_MATERIAL_SHARE = 0.25
_LONGEST_PATH = 1000

Verdict = Literal["growing", "none", "inconclusive"]


class Call(NamedTuple):
    name: str
    file: str | None
    line: int | None
    repeats: int


class Leak(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    growth: float
    """Bytes gained over the selected time."""
    error: float | None
    per_second: float
    samples: int
    path: tuple[Call, ...]
    """The stack that holds the most of it, outermost first; at most its innermost 1,000 calls."""
    process: str | None = None
    """For Python."""
    freed_at_end: bool = False
    """Whether it was freed all at once as the program ended."""


class Untraced(NamedTuple):
    """Resident memory that a process gained steadily, beyond what its traced heap explains."""

    process: str
    growth: float
    per_second: float


@dataclass(frozen=True, repr=False)
class LeaksValues(Report):
    verdict: Verdict
    reason: str
    by: str
    rows: tuple[Leak, ...]
    more_rows: int
    suspects: tuple[Leak, ...]
    """Sites that look like leaks, but not clearly enough to be sure."""
    resolution: float | None
    """A steady leak of fewer bytes than this could go unnoticed."""
    sample_rate: float | None
    needed_rate: float | None
    """If the verdict is inconclusive for lack of samples."""
    sample_every: int | None = None
    """For Python: the rate as `record` takes it, in bytes."""
    untraced: tuple[Untraced, ...] = ()


class _Finding(NamedTuple):
    verdict: Verdict
    reason: str
    shortfall: float | None = None
    """How many times as many samples would settle it."""


def find_leaks(profile: ProfileData, query: Query, limit: int) -> LeaksValues:
    window = window_of(profile, query)
    selection = Selection(profile, query.without("from_", "until"))
    grouping = grouping_of(selection)
    sites, finding = _examine(selection, grouping, window)
    coarsest = max(profile.sources, key=lambda source: source.scale)
    rate = coarsest.sample_rate

    def key_of(group: int) -> Key:
        return grouping.key(group) if group < grouping.size else Key(SCATTERED)

    def describe(which: Mask) -> tuple[Leak, ...]:
        groups = np.flatnonzero(which)
        keys = Keys.of(map(key_of, groups.tolist()))
        chosen = largest(sites.growth[groups], np.arange(len(groups)), keys, limit)
        return tuple(_leak(profile, sites, groups.item(n), key, window, rate) for n, key in chosen)

    rows = describe(sites.grows) if finding.verdict == "growing" else ()
    return LeaksValues(
        *report_fields(profile, query),
        verdict=finding.verdict,
        reason=finding.reason,
        by=grouping.name,
        rows=rows,
        more_rows=int(sites.grows.sum()) - len(rows) if rows else 0,
        suspects=describe(sites.may_grow),
        resolution=rate and VISIBLE_SAMPLES * coarsest.scale,
        sample_rate=rate,
        needed_rate=rate and finding.shortfall and min(1.0, _round_up(rate * finding.shortfall)),
    )


def _examine(selection: Selection, grouping: Grouping, window: Period) -> tuple[Sites, _Finding]:
    """Before an all-clear, looks again in the two ways that a run's ending can hide a leak."""
    profile = selection.profile
    lives = lives_of(profile)
    timed = lives, window
    if any(problem.code == "clock-step" for problem in profile.problems):
        timed = on_work_clock(lives, window, np.ones(len(lives.start), np.bool_))
    sites = judge_sites(selection, grouping, *timed)
    finding = _conclude(selection, sites, window)
    if finding.verdict != "none":
        return sites, finding
    peak = Selection(profile, Query("peak")).total().value.item()
    for look, reason in _second_looks(profile, lives, window, peak):
        again = judge_sites(selection, grouping, *look)
        suspects = again.grows & (again.growth > peak * _MATERIAL_SHARE)
        if suspects.any():
            return again._replace(may_grow=suspects), _Finding("inconclusive", reason)
    return sites, finding


def _second_looks(
    profile: ProfileData, lives: Lives, window: Period, peak: float
) -> Iterator[tuple[tuple[Lives, Period], str]]:
    peak_time = time_of(profile, "peak")
    ending = window.stop - (window.stop - window.start) * _ENDING_SHARE
    last = Selection(profile, Query().measuring(None, at=window.stop - 1)).total().value.item()
    if ending < peak_time < window.stop and 2 * last < peak:
        yield (
            (lives, Period(window.start, peak_time + 1)),
            "memory grew until it was freed at the very end; if that was a shutdown, "
            "look again with --until peak",
        )
    is_churn = lives.end != NEVER
    churn = lives.start[is_churn & window.holds(lives.start)]
    if len(churn) >= _CONCLUSIVE_PEAK and np.mean(churn > ending) < _ENDING_SHARE / 4:
        yield (
            on_work_clock(lives, window, is_churn),
            "memory grew for as long as the program was busy; if that was a start-up, look again "
            "with --from, and if it was the workload, with --until",
        )


def _conclude(selection: Selection, sites: Sites, window: Period) -> _Finding:
    profile = selection.profile
    lives = lives_of(profile)
    rows = slice(*np.searchsorted(lives.start, window))
    if selection.passes is not None and not selection.passes[rows].any():
        return _Finding("inconclusive", "no allocation passes the filters")
    weights = profile.events.weights[selection.metric.weight]
    samples = weights if selection.metric.noise != Noise.UNKNOWN else np.sign(weights)
    in_window = int(samples[rows].sum())
    allocated = Selection(profile, Query()).total().value.item()
    if in_window > ENOUGH_SAMPLES and allocated < _NURSERY_BYTES and (lives.end == NEVER).all():
        return _Finding("inconclusive", "the run ended before the collector freed anything")
    if sites.grows.any():
        count = int(sites.grows.sum())
        return _Finding(
            "growing", f"{count} sites keep growing" if count > 1 else "1 site keeps growing"
        )
    if sites.may_grow.any():
        most = sites.samples[sites.may_grow].max()
        if most >= 2 * ENOUGH_SAMPLES:
            reason = "some memory is still rising at the end, but not as steadily as a leak does"
            return _Finding("inconclusive", f"{reason}; record for longer")
        reason = "some memory looks like a leak, but has too few samples to be sure"
        return _Finding("inconclusive", reason, max(2, 2 * ENOUGH_SAMPLES / most))
    if in_window and lives.start[rows][0] == lives.start[rows][-1]:
        if in_window >= _CONCLUSIVE_PEAK:
            return _Finding("inconclusive", "every allocation has the same time")
    elif in_window >= _CONCLUSIVE_SAMPLES or (
        min(in_window, samples[live_at(profile, "peak")].sum()) >= _CONCLUSIVE_PEAK
    ):
        return _Finding("none", "no site keeps growing")
    if selection.metric.noise == Noise.UNKNOWN:
        return _Finding("inconclusive", "too few blocks to rule out a leak; record for longer")
    reason = f"{in_window:,} samples are too few to rule out a leak"
    return _Finding("inconclusive", reason, 2 * _CONCLUSIVE_SAMPLES / max(in_window, 1))


def _leak(
    profile: ProfileData, sites: Sites, group: int, key: Key, window: Period, rate: float | None
) -> Leak:
    growth, samples = sites.growth[group].item(), max(1, round(sites.samples[group].item()))
    return Leak(
        *key,
        growth=growth,
        error=rate and growth * math.sqrt((1 - rate) / samples),
        per_second=growth * 1e9 / (window.stop - window.start),
        samples=samples,
        path=call_path(profile, sites.heaviest_stack(group)),
    )


def call_path(profile: ProfileData, node: int) -> tuple[Call, ...]:
    stacks, locations = profile.stacks, profile.locations
    runs: list[list[int]] = []
    while node and len(runs) <= _LONGEST_PATH:
        location = stacks.location.item(node)
        if not runs or runs[-1][0] != location:
            runs.append([location, 0])
        runs[-1][1] += 1
        node = stacks.parent.item(node)
    return tuple(
        Call(
            locations.name.text(location),
            locations.file.text(location) or None,
            locations.line.item(location) or None,
            repeats,
        )
        for location, repeats in reversed(runs[:_LONGEST_PATH])
    )


def _round_up(rate: float) -> float:
    """To one significant digit, as a person would type it."""
    power = math.floor(math.log10(rate))
    return float(f"{math.ceil(rate / 10**power - 1e-9)}e{power}")

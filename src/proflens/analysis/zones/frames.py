"""Which frames were slow, and why."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from proflens.analysis.matching import name_some
from proflens.analysis.moments import Period
from proflens.analysis.quantiles import rank_of, spread_of
from proflens.analysis.rank import check_limit
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.zones.causes import FrameFinding, Investigator
from proflens.analysis.zones.frame_contents import Inspector
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.framing import outermost_names
from proflens.analysis.zones.pauses import Pause, pacing
from proflens.analysis.zones.variation import usual_of
from proflens.model.profile import ProfileData
from proflens.model.query import Query

_MOST_BINS = 8
_BRIEFLY = 3


class ThreadFrames(NamedTuple):
    name: str
    frames: int
    median: int | None
    max: int | None


class Bin(NamedTuple):
    low: int
    high: int
    frames: int


class Point(NamedTuple):
    """The longest of a run of frames."""

    first: int
    index: int  # type: ignore[assignment]
    duration: int
    slow: bool


@dataclass(frozen=True, repr=False)
class FramesValues(Report):
    count: int
    threads: tuple[ThreadFrames, ...]
    budget: int | None
    hint: str | None = None
    """What to try, if there are no frames or the threads' frames do not belong together."""
    rate: float | None = None
    usual_rate: float | None = None
    mean: float | None = None
    median: int | None = None
    p95: int | None = None
    p99: int | None = None
    max: int | None = None
    slow: int = 0
    """How many stand out from their neighbours."""
    sustained: int = 0
    """How many others stand out from the whole run."""
    over_budget: int | None = None
    over_budget_frames: tuple[int, ...] = ()
    worst: tuple[FrameFinding, ...] = ()
    pauses: tuple[Pause, ...] = ()
    histogram: tuple[Bin, ...] = ()
    points: tuple[Point, ...] = ()
    last: int | None = None
    """The last frame's index."""
    process: str | None = None
    """Whose frames they are, if there are several processes."""


def find_slow_frames(
    profile: ProfileData, query: Query, budget: int | None, limit: int, points: int
) -> FramesValues:
    check_limit(limit)
    times = FrameTimes(profile, query)
    numbers = times.numbers
    durations = times.durations[numbers]
    head = *report_fields(profile, query), len(numbers), _thread_frames(times), budget
    if not len(numbers):
        return FramesValues(*head, _why_none(times), over_budget=budget and 0)
    paced = pacing(times, limit)
    spread = spread_of(durations)
    over = numbers[durations > budget].tolist() if budget else []
    worst = np.argsort(-durations, kind="stable")[: limit or None]
    findings, inspector = (
        map(Investigator(times).finding, numbers[worst].tolist()),
        Inspector(times),
    )
    return FramesValues(
        *head,
        hint=_drift(times) or other_processes(times),
        rate=paced.rate,
        usual_rate=paced.usual_rate,
        mean=spread.mean,
        median=int(spread.median),
        p95=int(spread.p95),
        p99=int(spread.p99),
        max=int(spread.maximum),
        slow=int(times.variation.is_spike[times.place(numbers)].sum()),
        sustained=int(times.variation.is_sustained[times.place(numbers)].sum()),
        over_budget=budget and len(over),
        over_budget_frames=tuple(over),
        worst=tuple(
            f._replace(contents=inspector.contents(f.index)) if f.slow else f for f in findings
        ),
        pauses=paced.pauses,
        histogram=_histogram(times, budget),
        points=_points(times, points),
        last=numbers.item(-1),
        process=process_of(times),
    )


def _thread_frames(times: FrameTimes) -> tuple[ThreadFrames, ...]:
    rows = []
    for index, frames in times.threads.items():
        if times.profile.parts and not len(frames.row):
            continue  # A program may have thousands of tasks.
        numbers = times.numbers[times.numbers < len(frames.row)]
        own = np.sort((frames.end - frames.start)[numbers])
        amounts = own[[rank_of(50, len(own)), -1]].tolist() if len(own) else (None, None)
        rows.append(
            ThreadFrames(times.profile.zone_tables().threads[index].name, len(own), *amounts)
        )
    return tuple(rows)


def process_of(times: FrameTimes) -> str | None:
    sources = times.profile.sources
    return sources[times.source].label if len(sources) > 1 else None


def other_processes(times: FrameTimes) -> str | None:
    if len(times.sources) < 2:
        return None
    others = name_some([times.profile.sources[source].label for source in times.sources[1:]])
    return f"{process_of(times)} has the longest frame; --process picks another: {others}."


def _why_none(times: FrameTimes) -> str:
    if len(times.real_lineup.start) or not times.real:
        return "No frame passes the filters."
    if names := outermost_names(times.profile):
        return f"There are no frames. Name their zone with --frame-zone; the outermost are {names}."
    return "There are no zones."


def _drift(times: FrameTimes) -> str | None:
    """A thread may skip a frame, run at its own pace, or have a clock that began elsewhere."""
    threads = {i: frames for i, frames in times.real.items() if len(frames.row) > 1}
    cycle = min((usual_of(np.abs(np.diff(each.start))) for each in threads.values()), default=0)
    for index, frames in threads.items():
        numbers = times.numbers[times.numbers < len(frames.row)]
        delays = (frames.start - times.real_lineup.start[: len(frames.row)])[numbers]
        behind = numbers[delays > 0.9 * cycle]
        if len(behind) > max(_BRIEFLY, len(numbers) / 20):
            name = times.profile.zone_tables().threads[index].name
            return (
                f"In {len(behind):,} frames, {name} starts a whole frame or more after another "
                "thread, so their spans are too long. Look at one thread with --thread."
            )
    return None


def _histogram(times: FrameTimes, budget: int | None) -> tuple[Bin, ...]:
    """Even bins of a round width for the usual frames, and one more for the slow ones."""
    durations = times.durations[times.numbers]
    ordered = np.sort(durations)
    least, most = ordered.item(0), ordered.item(-1)
    usual_most = int(
        durations[~times.variation.is_spike[times.place(times.numbers)]].max(initial=least)
    )
    widths = (multiple * 10**power for power in range(2, 20) for multiple in (1, 2, 5))
    width = next(w for w in widths if usual_most // w - least // w < _MOST_BINS)
    edges = {*range(least // width * width, usual_most + width + 1, width)}
    if most >= max(edges):
        edges.add(most + 1)
    if budget and least <= budget < most:
        edges.add(budget + 1)
    bounds = sorted(edges)
    counts = np.diff(np.searchsorted(ordered, bounds)).tolist()
    return tuple(Bin(*pair, count) for pair, count in zip(pairwise(bounds), counts, strict=True))


def _points(times: FrameTimes, points: int) -> tuple[Point, ...]:
    found = []
    for first, stop in pairwise(Period(0, len(times.numbers)).edges(points).tolist()):
        numbers = times.numbers[first:stop]
        longest = numbers.item(times.durations[numbers].argmax())
        is_slow = times.variation.is_slow.item(times.place(longest))
        found.append(Point(numbers.item(0), longest, times.durations.item(longest), is_slow))
    return tuple(found)

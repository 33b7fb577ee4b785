"""The totals that head every report, and the fuller description that `info` gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from proflens.analysis.filtering import usable_filters
from proflens.analysis.grouping import grouping_names
from proflens.analysis.moments import time_of
from proflens.analysis.selection import Selection
from proflens.analysis.zones.dropped import dropped_frames
from proflens.analysis.zones.framing import frames_of
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.size import FIRST_NAMES
from proflens.model.stack_kernel import depths
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import NEVER, Tag


class Total(NamedTuple):
    total: float
    unit: str
    error: float | None
    """One standard error from sampling. None if it is not known."""
    is_floor: bool
    """Whether it is only a lower bound."""


class Summary(NamedTuple):
    """The whole profile, whatever the filters."""

    name: str
    format: str
    kind: str
    duration: int | None
    peak_time: int | None
    totals: Mapping[str, Total]
    coverage: float | None
    """The share of the run that the busiest thread's samples account for, where that is known."""
    parts: tuple[str, ...] = ()
    """The kinds of profile in a recording, this one included."""


class ProcessInfo(NamedTuple):
    name: str
    program: str
    start: int
    end: int
    """When it was last heard of."""
    peak_resident: int | None


@dataclass(frozen=True, repr=False)
class Report:
    """What every result about one profile has."""

    profile: Summary
    filters: tuple[str, ...]
    problems: tuple[Problem, ...]


@dataclass(frozen=True, repr=False)
class InfoValues(Report):
    format: str
    kind: str
    metrics: Mapping[str, Total]
    """Of the events that pass the filters."""
    details: Mapping[str, Any]
    groupings: tuple[str, ...]
    usable_filters: tuple[str, ...]
    parts: Mapping[str, Mapping[str, Total]]
    """Of a recording: the totals of each part, whatever the filters."""
    processes: tuple[ProcessInfo, ...]
    """Of a recording."""


def summarise(profile: ProfileData) -> Summary:
    totals = {
        metric.name: total_of(Selection(profile, Query(metric.name)))
        for metric in profile.metrics
        if metric.in_headline
    }
    has_peak = "peak" in totals and profile.events.end_order is not None
    peak_time = time_of(profile, "peak") if has_peak else None
    coverage = profile.details.get("coverage")
    about = profile.name, profile.format, profile.kind, profile.duration
    return Summary(*about, peak_time, totals, coverage, tuple(profile.parts or ()))


def report_fields(
    profile: ProfileData, query: Query
) -> tuple[Summary, tuple[str, ...], tuple[Problem, ...]]:
    """The leading arguments of any `Report`."""
    return summarise(profile), query.describe(), profile.problems


def describe(profile: ProfileData, query: Query) -> InfoValues:
    has_units = profile.locations.unit_names is not None
    measured = _count_units(profile) if has_units else _measure_tables(profile, query)
    return InfoValues(
        *report_fields(profile, query),
        format=profile.format,
        kind=profile.kind,
        metrics={
            m.name: total_of(Selection(profile, query.measuring(m.name))) for m in profile.metrics
        },
        details={**profile.details, **measured},
        groupings=tuple(
            dict.fromkeys(n for m in profile.metrics for n in grouping_names(profile, m))
        ),
        usable_filters=tuple(usable_filters(profile)),
        parts={
            kind: {m.name: total_of(Selection(part, Query(m.name))) for m in part.metrics}
            for kind, part in (profile.parts or {}).items()
        },
        processes=_processes(profile),
    )


def _processes(profile: ProfileData) -> tuple[ProcessInfo, ...]:
    if not profile.parts:
        return ()
    return tuple(
        ProcessInfo(
            source.label,
            source.program,
            source.start,
            source.end or 0,
            int(source.resident.size.max(initial=0)) or None if source.resident else None,
        )
        for source in profile.parts.get("heap", profile).sources
    )


def total_of(selection: Selection) -> Total:
    estimate = selection.total()
    metric = selection.metric
    return Total(estimate.value.item(), metric.unit, estimate.errors()[0], metric.is_floor)


def _count_units(profile: ProfileData) -> dict[str, Any]:
    counts = np.bincount(profile.locations.tag[len(FIRST_NAMES) :], minlength=len(Tag)).tolist()
    details = {
        "packages": counts[Tag.PACKAGE],
        "libraries": counts[Tag.LIBRARY],
        "classes": counts[Tag.CLASS],
        "functions": counts[Tag.FUNCTION],
    }
    if profile.calls:
        details |= {"graph_nodes": len(profile.calls), "graph_edges": len(profile.calls.target)}
    return details


def _measure_tables(profile: ProfileData, query: Query) -> dict[str, Any]:
    events, stacks = profile.events, profile.stacks
    details: dict[str, Any] = {"start_time": profile.clock_origin, "duration": profile.duration}
    if events.end is not None and events.end_order is not None:
        details["peak_time"] = time_of(profile, "peak")
        details["allocations"] = len(events)
        details["collections"] = int(np.count_nonzero(events.end != NEVER))
    elif zones := profile.zones:
        details["zones"] = len(events)
        details["open_zones"] = sum(len(thread.open_rows) for thread in zones.threads)
        details["frames"] = max(len(frames.row) for frames in frames_of(profile, query))
        if dropped := dropped_frames(profile, query):
            details["frames_dropped"] = dropped
        details["variables"] = sum(int(t.marks.log.is_variable().sum()) for t in zones.threads)
    else:
        details["events"] = len(events)
    if promoted := events.milestones.get("promoted"):
        details["promotions"] = len(promoted.rows)
    if (heap := events.categories.get("heap")) and "samples" in events.weights:
        sums = sum_by(heap.codes.astype(np.int32), events.weights["samples"], len(heap.names))
        details["samples_by_source"] = dict(zip(heap.names, sums.tolist(), strict=True))
    if threads := events.categories.get("thread"):
        details["threads"] = len(threads.names)
    if events.labels:
        details["distinct_labels"] = len({label for set_ in events.labels.sets for label in set_})
    is_used = np.zeros(len(stacks), np.bool_)
    is_used[events.stack] = True
    details["distinct_stacks"] = int(np.count_nonzero(is_used))
    details["max_depth"] = int(depths(stacks.parent).max())
    details["locations"] = len(profile.locations) - 1
    return details

"""The values that a program recorded beside its zones."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from proflens.analysis.matching import match_texts
from proflens.analysis.moments import window_of
from proflens.analysis.quantiles import rank_of, spread_of
from proflens.analysis.rank import check_limit
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.zones.frame_times import chosen_threads
from proflens.analysis.zones.framing import FRAMING
from proflens.analysis.zones.windows import WINDOWING, period_around, windows_of
from proflens.model import limits
from proflens.model.arrays import Floats, Integers
from proflens.model.errors import QueryError
from proflens.model.filters import flag_of
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.zones import Log, text_of


class VariableRow(NamedTuple):
    """The statistics leave out NaN and infinities, and are None if nothing else was recorded."""

    name: str
    thread: str
    count: int  # type: ignore[assignment]
    not_finite: int
    min: float | None = None
    mean: float | None = None
    median: float | None = None
    p95: float | None = None
    p99: float | None = None
    max: float | None = None
    last: float | None = None
    values: tuple[float | None, ...] = ()
    """For each period its mean, or a spike if it has one. With no value, the last one holds."""


@dataclass(frozen=True, repr=False)
class VariablesValues(Report):
    times: tuple[int, ...]
    """The start of each period."""
    until: int
    rows: tuple[VariableRow, ...]
    """In the order they were first recorded."""
    more_rows: int


def describe_variables(
    profile: ProfileData, query: Query, points: int, limit: int
) -> VariablesValues:
    check_limit(limit)
    for chosen in query.without(*WINDOWING, *FRAMING, "thread", "process", "where").filters:
        raise QueryError(f"{flag_of(chosen.name)} makes no sense for variables; -w picks by name")
    zones = profile.zone_tables()
    windows = windows_of(profile, query)
    edges = period_around(windows, window_of(profile, query)).edges(points)
    names = list(map(text_of, zones.variable_names))
    is_named = np.ones(len(names), np.bool_)
    for patterns in query.values_of("where"):
        is_named &= match_texts(names, patterns)
    series = []
    for index in chosen_threads(profile, query):
        thread = zones.threads[index]
        log = thread.marks.log
        log = log.take(windows[index].marks) if windows else log
        is_kept = log.is_variable() & is_named[log.name]
        series += [(thread.name, log, rows) for rows in log.by_name(is_kept)]
    shown = series[: limit or None]
    limits.RESULT_ROWS.check(len(shown) * len(edges))
    return VariablesValues(
        *report_fields(profile, query),
        times=tuple(edges[:-1].tolist()),
        until=edges.item(-1),
        rows=tuple(
            _row(names[log.name[rows[0]]], thread, log.take(rows), edges)
            for thread, log, rows in shown
        ),
        more_rows=len(series) - len(shown),
    )


def _row(name: str, thread: str, log: Log, edges: Integers) -> VariableRow:
    values = log.values()
    is_finite = np.isfinite(values)
    counts = len(values), int(np.count_nonzero(~is_finite))
    times, values = log.time[is_finite], values[is_finite]
    if not len(values):
        return VariableRow(name, thread, *counts)
    spread = spread_of(values)
    curve = _curve(times, values, edges)
    return VariableRow(name, thread, *counts, values.min().item(), *spread, values.item(-1), curve)


def _curve(times: Integers, values: Floats, edges: Integers) -> tuple[float | None, ...]:
    bounds = np.searchsorted(times, edges).tolist()
    low, high = np.sort(values)[[rank_of(5, len(values)), rank_of(95, len(values))]]
    beyond = np.maximum(values - high, low - values) - (high - low) / 2
    curve: list[float | None] = []
    for first, stop in pairwise([0, *bounds[1:-1], len(times)]):
        if first == stop:
            curve.append(values.item(first - 1) if first else None)
        elif beyond[farthest := first + beyond[first:stop].argmax()] > 0:
            curve.append(values.item(farthest))
        else:
            curve.append(values[first:stop].mean().item())
    return tuple(curve)

"""When: a metric over time, split into series."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import grouping_of
from proflens.analysis.keys import Key
from proflens.analysis.moments import Period, window_of
from proflens.analysis.named_series import series_of_events
from proflens.analysis.rank import largest
from proflens.analysis.selection import Selection
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.zones.windows import own_times_by, period_around
from proflens.model import defaults, limits
from proflens.model.arrays import Counts, Indices, Integers, constant
from proflens.model.errors import QueryError
from proflens.model.levels import Level, in_one_scale, lives_of
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.sums_kernel import sum_by

OTHER = defaults.CATCH_ALL
ALL = "(all)"


class Series(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    values: tuple[float, ...]
    peak: float
    """Its own highest value, even if that falls between the instants in `values`."""


@dataclass(frozen=True, repr=False)
class TimelineValues(Report):
    metric: str
    unit: str
    by: str | None
    is_level: bool
    """Live memory is a level: each point is the instant of its period when the total is highest.

    Any other metric is the sum over the period.
    """
    times: tuple[int, ...]
    """The start of each period."""
    until: int
    totals: tuple[float, ...]
    peak: float
    peak_time: int
    series: tuple[Series, ...]
    """They add up to `totals`."""


def timeline(
    profile: ProfileData, query: Query, named: Mapping[str, Query], points: int, limit: int
) -> TimelineValues:
    if query.at:
        raise QueryError("a timeline has no single time; use --live-at to follow those blocks")
    if named and query.by:
        raise QueryError("split a timeline either --by a grouping or into --series, not both")
    if OTHER in named:
        raise QueryError(f"{OTHER} is the name of the catch-all series")
    has_levels = any(metric.name == "live" for metric in profile.metrics)
    is_level = has_levels and query.metric in (None, "live", "peak")
    window = window_of(profile, query)
    # Blocks from before the window are still live in it.
    unbounded = query if profile.zones else query.without("from_", "until")
    selection = Selection(profile, unbounded._replace(metric=None if is_level else query.metric))
    edges = period_around(selection.windows, window).edges(points)
    weights, scale = in_one_scale(profile, selection.weights)
    if not selection.metric.scaled:
        weights, scale = selection.weights, 1
    curve: _Curve
    if is_level:
        curve = Level(lives_of(profile), weights, edges)
    elif profile.zones and selection.metric.unit == "nanoseconds":
        curve = _Spread(selection, edges)
    else:
        curve = _Flow(_times_of(selection), weights, edges)
    series, keys = _split(selection, named, curve, limit)
    limits.RESULT_ROWS.check((len(edges) - 1) * len(keys))
    values, peaks, peak_time = curve.sample(series, len(keys))
    totals = values.sum(axis=1)
    return TimelineValues(
        *report_fields(profile, query),
        metric="live" if is_level else selection.metric.name,
        unit=selection.metric.unit,
        by=query.by and grouping_of(selection).name,
        is_level=is_level,
        times=tuple(edges[:-1].tolist()),
        until=edges.item(-1),
        totals=tuple((totals * scale).tolist()),
        peak=totals.max().item() * scale,
        peak_time=peak_time,
        series=tuple(
            Series(*key, tuple((column * scale).tolist()), peak * scale)
            for key, column, peak in zip(keys, values.T, peaks.tolist(), strict=True)
        ),
    )


class _Flow:
    def __init__(self, times: Integers, weights: Counts, edges: Integers) -> None:
        self._edges = edges
        self._rows = np.flatnonzero(Period(edges[0], edges[-1]).holds(times) & (weights != 0))
        self._weights = weights[self._rows]
        self._periods = (np.searchsorted(edges, times[self._rows], "right") - 1).astype(np.int32)

    def sizes(self, series: Indices, count: int) -> Integers:
        return sum_by(series[self._rows], self._weights, count)

    def sample(self, series: Indices, count: int) -> tuple[Integers, Integers, int]:
        cells = self._periods * np.int32(count) + series[self._rows]
        values = sum_by(cells, self._weights, (len(self._edges) - 1) * count).reshape(-1, count)
        return _with_peaks(values, self._edges)


class _Spread:
    """A zone's own time is shared among the periods that it falls in."""

    def __init__(self, selection: Selection, edges: Integers) -> None:
        self._selection, self._edges = selection, edges

    def sizes(self, series: Indices, count: int) -> Integers:
        return sum_by(series, self._selection.weights, count)

    def sample(self, series: Indices, count: int) -> tuple[Integers, Integers, int]:
        selection = self._selection
        if selection.passes is not None:
            series = np.where(selection.passes, series, np.int32(-1))
        cells = own_times_by(selection.profile, selection.windows, series, count, self._edges)
        return _with_peaks(cells, self._edges)


_Curve = Level | _Flow | _Spread


def _with_peaks(values: Integers, edges: Integers) -> tuple[Integers, Integers, int]:
    return values, values.max(axis=0), int(edges[values.sum(axis=1).argmax()])


def _times_of(selection: Selection) -> Integers:
    """A metric that is named after a milestone (`promoted`) happens at that time."""
    events = selection.profile.events
    milestone = events.milestones.get(selection.metric.name)
    return milestone.as_column(len(events)) if milestone else selection.profile.starts()


def _split(
    selection: Selection, named: Mapping[str, Query], curve: _Curve, limit: int
) -> tuple[Indices, list[Key]]:
    """Each event's series, and the series' names."""
    profile, query = selection.profile, selection.query
    if named:
        return series_of_events(selection, named.values()), [*map(Key, named), Key(OTHER)]
    if not query.by:
        return constant(0, len(profile.events)), [Key(ALL)]
    grouping = grouping_of(selection)
    groups = grouping.of_events(selection)
    sizes = curve.sizes(groups, grouping.size)
    present = np.flatnonzero(sizes)
    chosen = largest(sizes, present, grouping.key, limit)
    series_of_group = np.full(grouping.size, len(chosen), np.int32)
    series_of_group[[group for group, _ in chosen]] = np.arange(len(chosen))
    keys = [key for _, key in chosen]
    if len(chosen) < len(present) or not chosen:
        keys.append(Key(OTHER))
    # Groups with nothing in the window add nothing, whichever series they join.
    return np.minimum(series_of_group, np.int32(len(keys) - 1)).take(groups), keys

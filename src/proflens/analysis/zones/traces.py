"""The course of each variable, at the detail that a screen can show."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.moments import Period
from proflens.model.arrays import Floats, Integers
from proflens.model.profile import ProfileData
from proflens.model.zones import text_of


class Series(NamedTuple):
    """The finite values of one variable on one thread."""

    name: str
    times: Integers
    values: Floats
    least: float
    most: float
    until: int
    """The end of the thread."""


class Trace(NamedTuple):
    """A point for each step of time that has values, after one for the value that still held."""

    name: str
    row: int
    least: float
    most: float
    """Of the whole run."""
    until: int
    time: Integers
    """Both from the start of the period."""
    low: Floats
    high: Floats
    last: Floats


def series_of(profile: ProfileData, thread: int) -> list[Series]:
    if ("series", thread) not in profile.cache:
        zones = profile.zone_tables()
        log, last_time = zones.threads[thread].marks.log, zones.threads[thread].last_time
        values = log.values()
        found = []
        for rows in log.by_name(log.is_variable() & np.isfinite(values)):
            name, own = zones.variable_names[log.name[rows[0]]], values[rows]
            times, extremes = log.time[rows], (own.min().item(), own.max().item())
            found.append(Series(text_of(name), times, own, *extremes, last_time))
        profile.cache["series", thread] = found
    series: list[Series] = profile.cache["series", thread]
    return series


def trace_of(series: Series, row: int, period: Period, step: int) -> Trace:
    edges = np.append(np.arange(0, period.stop - period.start, step) + period.start, period.stop)
    bounds = np.searchsorted(series.times, edges)
    bounds = np.unique(np.append(bounds, max(bounds[0] - 1, 0)))
    first, values = bounds[:-1], series.values[: bounds[-1]]
    return Trace(
        series.name,
        row,
        series.least,
        series.most,
        min(series.until, period.stop) - period.start,
        series.times[first] - period.start,
        np.minimum.reduceat(values, first),
        np.maximum.reduceat(values, first),
        values[bounds[1:] - 1],
    )

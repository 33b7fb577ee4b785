"""The course of each variable, at the detail that a screen can show."""

from itertools import pairwise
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
        rows = np.flatnonzero(log.is_variable() & np.isfinite(values))
        rows = rows[np.argsort(log.name[rows], kind="stable")]
        bounds = np.flatnonzero(np.diff(log.name[rows], prepend=-1, append=-1)).tolist()
        found = []
        for first, stop in pairwise(bounds):
            name, own = zones.variable_names[log.name[rows[first]]], values[rows[first:stop]]
            times, extremes = log.time[rows[first:stop]], (own.min().item(), own.max().item())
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

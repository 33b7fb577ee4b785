"""Clips zones to a period, or to a range of frames."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.moments import Period, period_of, window_of
from proflens.analysis.zones.framing import (
    Frames,
    Lineup,
    frames_of,
    lineups_of,
    nearest_frames,
)
from proflens.analysis.zones.sweep_kernel import add_own_time, open_at
from proflens.model.arrays import Counts, Indices, Integers, Mask
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.tables import NEVER
from proflens.model.zone_log import node_depths
from proflens.model.zones import Thread

WINDOWING = ("from_", "until", "frames", "skip")
_NO_TIME = Period(-1, -1)


class Window(NamedTuple):
    """The part of a thread that counts."""

    start: int
    stop: int
    first_row: int
    stop_row: int
    """Zones entered in it, which times alone cannot tell, as many events share a tick."""
    first_mark: int
    stop_mark: int

    def within(self, other: "Window") -> "Window":
        starts, stops = map(max, self[::2], other[::2]), map(min, self[1::2], other[1::2])
        return Window._make(
            bound
            for start, stop in zip(starts, stops, strict=True)
            for bound in (start, max(start, stop))
        )

    @property
    def marks(self) -> slice:
        return slice(self.first_mark, self.stop_mark)


class Clipped(NamedTuple):
    own: Counts
    duration: Counts


def frame_numbers(profile: ProfileData, query: Query, count: int) -> Period:
    """Those that `--frames` and `--skip` leave. It stops at `NEVER` if no last one was named."""
    asked = [period_of(profile, bounds) for bounds in query.values_of("frames")]
    first = max([0, *query.values_of("skip"), *(numbers.start for numbers in asked)])
    stop = min([NEVER, *(numbers.stop for numbers in asked)])
    if (first or asked) and first >= min(stop, count):
        options = " ".join(query.only("frames", "skip").describe())
        there = f"they run from 0 to {count - 1}" if count else "name their zone with --frame-zone"
        raise QueryError(f"{options} leaves no frames; {there}")
    return Period(first, stop)


def period_of_frames(lineup: Lineup, numbers: Period) -> Period:
    """With the pauses between them. It is empty if the process has none of these frames."""
    first, stop = numbers
    if numbers == (0, NEVER):
        return numbers
    if first >= len(lineup.start):
        return _NO_TIME
    last_end = NEVER if stop == NEVER else int(lineup.end[first:stop].max())
    return Period(int(lineup.start[first:stop].min()), last_end)


def windows_of(profile: ProfileData, query: Query) -> list[Window] | None:
    if not query.only(*WINDOWING).filters:
        return None
    threads = profile.zone_tables().threads
    period = window_of(profile, query)
    windows = [_of_period(profile, thread, period) for thread in threads]
    if not query.only("frames", "skip").filters:
        return windows
    framed = frames_of(profile, query)
    lineups = lineups_of(profile, query)
    numbers = frame_numbers(profile, query, max(len(lineup.start) for lineup in lineups))
    if numbers == (0, NEVER):
        return windows
    periods = [period_of_frames(lineup, numbers) for lineup in lineups]
    for index, (thread, frames) in enumerate(zip(threads, framed, strict=True)):
        lineup, period = lineups[thread.source], periods[thread.source]
        if period == _NO_TIME:
            windows[index] = Window(0, 0, 0, 0, 0, 0)
            continue
        own = _of_period(profile, thread, period)
        if len(frames.row):
            own = _of_frames(frames, numbers, thread.rows)
        marks = np.flatnonzero(numbers.holds(nearest_frames(thread, frames, lineup))).tolist()
        own = own._replace(first_mark=min(marks, default=0), stop_mark=max(marks, default=-1) + 1)
        windows[index] = windows[index].within(own)
    return windows


def rows_in(profile: ProfileData, windows: list[Window]) -> Mask:
    """The zones that were entered in a window, or were open as it began."""
    passes = np.zeros(len(profile.events), np.bool_)
    for thread, window in zip(profile.zone_tables().threads, windows, strict=True):
        passes[window.first_row : window.stop_row] = True
        if window.start < window.stop:
            passes[[*_open_at(profile, thread, window.start, window.first_row)]] = True
    return passes


def period_around(windows: list[Window] | None, period: Period) -> Period:
    """The part of a period that holds the threads' windows."""
    used = [window for window in windows or () if window.start < window.stop]
    start = max(period.start, min((window.start for window in used), default=0))
    stop = min(period.stop, max((window.stop for window in used), default=NEVER))
    return Period(start, stop) if start < stop else period


def clipped(profile: ProfileData, windows: list[Window]) -> Clipped:
    """Only the few zones that cross an edge change. Those outside are left to `rows_in`."""
    zones, starts = profile.zone_tables(), profile.starts()
    own, duration = profile.events.weights["time"].copy(), zones.duration.copy()
    for thread, window in zip(zones.threads, windows, strict=True):
        for row, own_until in _open_at(profile, thread, window.stop, window.stop_row).items():
            own[row], duration[row] = own_until, window.stop - starts[row]
        for row, own_until in _open_at(profile, thread, window.start, window.first_row).items():
            own[row] -= own_until
            duration[row] -= window.start - starts[row]
    return Clipped(own, duration)


def own_times_by(
    profile: ProfileData, windows: list[Window] | None, series: Indices, count: int, edges: Integers
) -> Integers:
    """The own time of each series in each period."""
    zones, starts = profile.zone_tables(), profile.starts()
    cells = np.zeros((len(edges) - 1, count), np.int64)
    for index, (_, rows, *_) in enumerate(zones.threads):
        own_edges = np.clip(edges, windows[index].start, windows[index].stop) if windows else edges
        columns = starts[rows], zones.duration[rows], profile.events.stack[rows]
        add_own_time(*columns, node_depths(profile), series[rows], own_edges, cells)
    return cells


def _open_at(profile: ProfileData, thread: Thread, time: int, stop_row: int) -> dict[int, int]:
    rows = slice(thread.rows.start, max(thread.rows.start, stop_row))
    columns = (
        profile.starts()[rows],
        profile.zone_tables().duration[rows],
        profile.events.stack[rows],
    )
    found = open_at(*columns, node_depths(profile), time)
    return {rows.start + row: own for row, own in found.items()}


def _of_period(profile: ProfileData, thread: Thread, period: Period) -> Window:
    rows = np.searchsorted(profile.starts()[thread.rows], period) + thread.rows.start
    return Window(*period, *rows.tolist(), *np.searchsorted(thread.marks.log.time, period).tolist())


def _of_frames(frames: Frames, numbers: Period, rows: slice) -> Window:
    chosen = slice(*numbers)
    if not len(frames.row[chosen]):
        return Window(0, 0, 0, 0, 0, 0)
    start, first_row = int(frames.start[chosen].min()), int(frames.row[chosen].min())
    if numbers.stop == NEVER:
        return Window(start, NEVER, first_row, rows.stop, 0, 0)
    stop, stop_row = frames.end[chosen].item(-1), frames.stop_row[chosen].item(-1)
    return Window(start, stop, first_row, stop_row, 0, 0)

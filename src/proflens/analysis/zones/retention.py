"""Thins a long capture down to its slowest frames and its latest."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from proflens.analysis.zones.dropped import RESUMES, real_numbers
from proflens.analysis.zones.framing import FRAMING, Frames, Lineup, frames_of
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.errors import QueryError
from proflens.model.names_kernel import NameTable
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.zone_log import log_of
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import FIRST_NAME, Log, Step, Thread

# On each side of a slow frame, to compare it with.
_MOST_NEIGHBOURS = 4
# Neighbours are given up rather than have room for fewer slow frames than this.
_FEWEST_SLOW = 16


class _Stretches(NamedTuple):
    """A thread's log, cut up: each frame with what follows it, and then the tail in two parts."""

    log: Log
    row: Indices
    edges: Integers

    def sizes(self) -> Integers:
        counted = np.append(0, np.cumsum(self.log.step != Step.LEAVE))
        return np.diff(counted[self.edges])


def thinned(
    profile: ProfileData, query: Query, thread_numbers: Sequence[int], limit: int
) -> ZoneRecording:
    """A quarter of `limit` goes to the latest frames and a quarter to the slowest.

    Every thread keeps the same frames, so they still line up. Open zones stay open.
    """
    zones = profile.zone_tables()
    try:
        framed = [_by_start(frames) for frames in frames_of(profile, query)]
    except QueryError:  # No zone of that name has come yet.
        query, none = query.without(*FRAMING), np.zeros(0, np.int32)
        framed = [Frames(none, none, none.astype(np.int64), none.astype(np.int64))] * len(
            zones.threads
        )
    lineup = Lineup.of(framed)
    count = len(lineup.start)
    held = len(profile.events) + sum(len(thread.marks.entered) for thread in zones.threads)
    stretches = [
        _cut(profile, thread, frames, lineup, limit / 4 / held)
        for thread, frames in zip(zones.threads, framed, strict=True)
    ]
    sizes = np.sum([each.sizes() for each in stretches], axis=0)[:count]
    is_kept = np.append(_chosen(lineup.end - lineup.start, sizes, limit // 4), (False, True))

    # The tail stands for the frame that comes next.
    kept = np.flatnonzero(is_kept)
    real = real_numbers(profile, query, np.minimum(kept, count))
    resumes = np.diff(real, prepend=-1) > 1
    main = max(range(len(framed)), key=lambda index: len(framed[index].row))
    recording = ZoneRecording(zones.tick)
    for index, number in enumerate(thread_numbers):
        thread, (log, _, edges) = zones.threads[index], stretches[index]
        steps = np.flatnonzero(_kept_steps(profile, thread, stretches[index], is_kept))
        own = log.take(steps)
        _rename(own, own.step == Step.ENTER, zones.zone_names, recording.zone_names)
        _rename(own, own.step >= Step.INT, zones.variable_names, recording.variable_names)
        if index == main and resumes.any():
            firsts = edges[kept[resumes]]
            times = np.append(log.time, thread.last_time)[firsts]
            marks = Step.UINT, times, recording.variable_names.code_of(RESUMES), real[resumes]
            places = np.searchsorted(steps, firsts)
            pairs: Iterable[tuple[Any, Any]] = zip(own, marks, strict=True)
            own = Log._make(np.insert(column, places, values) for column, values in pairs)
        builder = recording.thread(number)
        builder.add(own)
        builder.last_time = thread.last_time
    return recording


def _by_start(frames: Frames) -> Frames:
    order = np.argsort(frames.row)
    return Frames(frames.row[order], frames.stop_row[order], frames.start[order], frames.end[order])


def _cut(
    profile: ProfileData, thread: Thread, frames: Frames, lineup: Lineup, tail_share: float
) -> _Stretches:
    """Past its own last frame, or if it has none, a thread is cut at the times of the others'."""
    log, row = log_of(profile, thread)
    length, own = len(row), len(frames.row)
    edges = np.searchsorted(log.time, np.append(lineup.start, lineup.end.max(initial=0)))
    if own:
        entering = np.flatnonzero(log.step == Step.ENTER)
        edges[:own] = entering[frames.row - thread.rows.start]
        leaving = np.flatnonzero((row == frames.row[-1]) & (log.step == Step.LEAVE))
        after = leaving.item() + 1 if len(leaving) else length
        edges[own:] = after if own == len(lineup.start) else np.maximum(edges[own:], after)
    edges[0] = 0
    latest = length - int(length * tail_share) - 1
    return _Stretches(log, row, np.maximum.accumulate(np.append(edges, (latest, length))))


def _chosen(durations: Integers, sizes: Integers, budget: int) -> Mask:
    is_kept = np.zeros(len(sizes), np.bool_)
    if not len(sizes):
        return is_kept

    def keep_first(order: Integers) -> None:
        order = order[(sizes[order] <= budget) & ~is_kept[order]]
        is_kept[order[np.cumsum(sizes[order]) <= budget]] = True

    keep_first(np.arange(len(sizes))[::-1])
    room = int(budget / max(sizes.mean(), 1)) // _FEWEST_SLOW
    reach = min(max((room - 1) // 2, 0), _MOST_NEIGHBOURS)
    slowest_near = sliding_window_view(np.pad(durations, reach), 2 * reach + 1).max(axis=1)
    keep_first(np.lexsort((-durations, -slowest_near)))
    return is_kept


def _kept_steps(profile: ProfileData, thread: Thread, cut: _Stretches, is_kept: Mask) -> Mask:
    """A zone stays whole if any kept stretch overlaps it."""
    log, row, edges = cut
    stretch = np.repeat(np.arange(len(is_kept), dtype=np.int32), np.diff(edges))
    enters, leaves = log.step == Step.ENTER, log.step == Step.LEAVE
    first = stretch[enters]
    last = np.full(len(first), len(is_kept) - 1)
    last[row[leaves] - thread.rows.start] = stretch[leaves]
    kept_before = np.append(0, np.cumsum(is_kept))
    # A checkpoint repeats the time of the event before it, which may be gone.
    stays: Mask = is_kept[stretch] & (log.step != Step.CHECKPOINT)
    names = profile.zone_tables().variable_names
    if RESUMES in names:
        stays &= log.name != names.index(RESUMES)
    of_zones = enters | leaves
    stays[of_zones] = (kept_before[last + 1] > kept_before[first])[
        row[of_zones] - thread.rows.start
    ]
    return stays


def _rename(log: Log, rows: Mask, names: Sequence[bytes], table: NameTable) -> None:
    """Names that are no longer used are forgotten, as a program may make up new ones for ever."""
    codes = np.arange(len(names), dtype=np.int32)
    for code in np.flatnonzero(np.bincount(log.name[rows])).tolist():
        if code >= FIRST_NAME:
            codes[code] = table.code_of(names[code])
    log.name[rows] = codes[log.name[rows]]

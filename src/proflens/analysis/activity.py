"""What a thread or a process of a recording was doing, at each step of a stretch of time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import grouping_of
from proflens.analysis.keys import Key
from proflens.analysis.moments import Period
from proflens.analysis.selection import Selection
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.landmarks import are_slow
from proflens.model.arrays import Integers, Mask, constant
from proflens.model.levels import Level, lives_of
from proflens.model.profile import ProfileData


class Activity(NamedTuple):
    """A value for each step."""

    busy: Integers
    """The percentage of the time that the thread spent on a CPU."""
    function: Integers
    """The one that ran most, or else waited most, as an index. -1 where there are no samples."""
    functions: Sequence[Key]


class Memory(NamedTuple):
    """The most bytes in each step."""

    heap: Integers
    resident: Integers


class FrameBars(NamedTuple):
    """Of the frames that start in one step, only the longest."""

    number: Integers
    start: Integers
    end: Integers
    """Both from the first edge."""
    slow: Mask


def rows_of_threads(samples: ProfileData) -> list[Integers]:
    """Each thread's samples, in the order of time."""
    if "rows of threads" not in samples.cache:
        thread = samples.events.categories["thread"]
        counts = np.bincount(thread.codes, minlength=len(thread.names))
        order = np.argsort(thread.codes, kind="stable")
        samples.cache["rows of threads"] = np.split(order, np.cumsum(counts)[:-1])
    rows: list[Integers] = samples.cache["rows of threads"]
    return rows


def activity_of(selection: Selection, thread: int, edges: Integers) -> Activity:
    """A step that is too short to hold a sample takes after the nearest one."""
    profile, steps = selection.profile, len(edges) - 1
    rows = rows_of_threads(profile)[thread]
    first, stop = np.searchsorted(profile.starts()[rows], edges[[0, -1]]).tolist()
    rows = rows[max(first - 1, 0) : stop + 1]
    time = profile.starts()[rows]
    wall, cpu = (profile.events.weights[name][rows] for name in ("time", "cpu"))
    sample, step = _samples_of_steps(time, wall, edges)
    rows, wall, cpu = rows[sample], wall[sample], cpu[sample]
    elapsed = np.maximum(np.bincount(step, wall, steps), 1)
    if selection.passes is not None:
        passes = selection.passes[rows]
        rows, step, wall, cpu = rows[passes], step[passes], wall[passes], cpu[passes]
    busy = np.ceil(100 * np.bincount(step, cpu, steps) / elapsed).clip(0, 100).astype(np.int64)
    grouping = grouping_of(selection)
    group = grouping.codes[selection.innermost_of_node[profile.events.stack[rows]]]
    cells, cell = np.unique(step * grouping.size + group, return_inverse=True)
    # Of each step's cells, the last in this order is its function.
    order = np.lexsort((np.bincount(cell, wall), np.bincount(cell, cpu), cells // grouping.size))
    step, group = np.divmod(cells[order], grouping.size)
    is_last = np.diff(step, append=steps) != 0
    groups, index = np.unique(group[is_last], return_inverse=True)
    function = np.full(steps, -1)
    function[step[is_last]] = index
    return Activity(busy, function, [*map(grouping.key, groups.tolist())])


def _samples_of_steps(time: Integers, wall: Integers, edges: Integers) -> tuple[Integers, Integers]:
    """Pairs of a sample and a step that it speaks for."""
    inside = np.flatnonzero(Period(edges[0], edges[-1]).holds(time))
    step = np.searchsorted(edges, time[inside], "right") - 1
    if not len(time):
        return inside, step
    empty = np.flatnonzero(np.bincount(step, minlength=len(edges) - 1) == 0)
    middle = edges[empty] + np.diff(edges)[empty] // 2
    after = np.searchsorted(time, middle).clip(max=len(time) - 1)
    before = (after - 1).clip(min=0)
    nearest = np.where(middle - time[before] < time[after] - middle, before, after)
    is_near = np.abs(time[nearest] - middle) <= np.maximum(wall[before], wall[after])
    return np.append(inside, nearest[is_near]), np.append(step, empty[is_near])


def memory_of(selection: Selection, source: int, edges: Integers) -> Memory:
    profile = selection.profile
    process = profile.sources[source]
    weights = selection.weights * (profile.events.source == source)
    live, _, _ = Level(lives_of(profile), weights, edges).sample(constant(0, len(weights)), 1)
    resident = np.zeros(len(edges) - 1, np.int64)
    if process.resident and len(process.resident.time):
        time, size = process.resident
        resident = np.insert(size, 0, 0)[np.searchsorted(time, edges[:-1], "right")]
        inside = Period(edges[0], edges[-1]).holds(time)
        np.maximum.at(resident, np.searchsorted(edges, time[inside], "right") - 1, size[inside])
    exists = edges[:-1] <= (process.end or 0)
    return Memory(np.rint(live[:, 0] * process.scale).astype(np.int64) * exists, resident * exists)


def frame_bars(times: FrameTimes, edges: Integers) -> FrameBars:
    start, end = times.real_lineup
    numbers = times.numbers[((start < edges[-1]) & (end >= edges[0]))[times.numbers]]
    step = np.searchsorted(edges, start[numbers], "right")
    order = np.lexsort(((end - start)[numbers], step))
    numbers = numbers[order][np.diff(step[order], append=-1) != 0]
    origin = edges[0]
    return FrameBars(
        numbers, start[numbers] - origin, end[numbers] - origin, are_slow(times, numbers)
    )

"""Restores threads, once it is certain that their zones nest as the sweeps over them assume."""

import numpy as np

from proflens.formats.parquet import header
from proflens.formats.parquet.cells import Cells, require
from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, slices_of
from proflens.model.stack_kernel import depths
from proflens.model.tables import Events, Stacks
from proflens.model.zone_kernel import boundaries
from proflens.model.zones import FIRST_NAME, LATEST_TIME, Log, Marks, Step, Thread, Zones


def read_zones(
    cells: Cells, stored: header.Zones, stacks: Stacks, events: Events, sources: int, names: int
) -> Zones:
    threads, count = stored.threads, stored.threads.names.rows
    limits.TRACKS.check(count)
    require(count and events.start is not None and events.end is None, "zones")
    require({"time", "count"} <= events.weights.keys() and "thread" in events.categories, "zones")
    lengths = cells.indices(threads.zones, "threads", count).astype(np.int64)
    require(lengths.sum() == len(events), "threads")
    left_open = cells.indices(threads.open_zones, "open zones", count)
    last_time = cells.times(threads.last_time, "threads", count)
    source = cells.indices(threads.source, "threads", count, sources)
    thread = np.repeat(np.arange(count, dtype=np.int32), lengths)
    codes, thread_names = events.categories["thread"]
    require(len(thread_names) == count and np.array_equal(codes, thread), "threads")
    require(np.array_equal(events.source, source[thread]), "threads")
    require(last_time.sum(dtype=np.float64) <= LATEST_TIME, "threads")
    duration = cells.amounts(stored.duration, "durations", len(events))
    if duration.dtype != events.weights["time"].dtype:
        duration = duration.astype(np.int64)
    zone_names, variable_names = cells.bytes(stored.zone_names), cells.bytes(stored.variable_names)
    require(len(zone_names) == names and min(names, len(variable_names)) >= FIRST_NAME, "names")

    steps = _Steps(stacks, events, duration, lengths)
    require(np.all(steps.time <= last_time[thread[steps.row]]), "times of zones")
    require(np.all(left_open <= lengths), "open zones")
    written = steps.stop - left_open
    require(np.array_equal(steps.depth[written], left_open), "open zones")
    marked = cells.indices(threads.marks, "variables", count)
    marks = _marks(cells, stored.marks, int(marked.sum(dtype=np.int64)), len(variable_names))
    _check_marks(marks, np.repeat(np.arange(count), marked), steps, written, last_time)

    columns = zip(slices_of(lengths.tolist()), slices_of(marked.tolist()), strict=True)
    restored = tuple(
        Thread(
            name,
            rows,
            steps.row[written[index] : steps.stop[index]][::-1].copy(),
            last_time.item(index),
            Marks(marks.log.take(own), marks.entered[own], marks.depth[own]),
            source.item(index),
        )
        for index, (name, (rows, own)) in enumerate(
            zip(cells.texts(threads.names), columns, strict=True)
        )
    )
    return Zones(duration, stored.tick, restored, zone_names, variable_names)


class _Steps:
    """The entering and leaving of every zone, thread after thread."""

    def __init__(self, stacks: Stacks, events: Events, duration: Counts, lengths: Integers) -> None:
        assert events.start is not None
        depth_of_node = depths(stacks.parent)
        level = depth_of_node[events.stack]
        require(np.all(level > 0) and np.all(np.diff(level, prepend=0) <= 1), "stacks of zones")
        self.stop = 2 * np.cumsum(lengths)
        self.first = self.stop - 2 * lengths
        require(np.all(level[self.first[lengths > 0] // 2] == 1), "stacks of zones")
        step, self.row = boundaries(events.stack, depth_of_node)
        enters = step == Step.ENTER
        self.depth: Indices = np.append(np.int32(0), level[self.row] - ~enters)
        """Before each step, and after the last."""
        node = events.stack[self.row]
        parent = stacks.parent[node]
        after, before = np.where(enters, node, parent), np.where(enters, parent, node)
        require(np.array_equal(after[:-1], before[1:]), "stacks of zones")
        require(duration.max(initial=0) < LATEST_TIME, "durations")
        self.time: Integers = events.start[self.row] + duration[self.row] * ~enters
        falls = np.flatnonzero(self.time[1:] < self.time[:-1]) + 1
        require(np.isin(falls, self.first).all(), "times of zones")
        # The zones inside one are those entered before it is left.
        own_before = np.append(0, np.cumsum(events.weights["time"], dtype=np.int64))
        left, entered = self.row[~enters], np.cumsum(enters, dtype=np.int32)[~enters]
        require(np.array_equal(own_before[entered] - own_before[left], duration[left]), "durations")


def _marks(cells: Cells, stored: header.Marks, rows: int, names: int) -> Marks:
    step = cells.integers(stored.step, "variables", rows, Step.CHECKPOINT, max(Step))
    log = Log(
        step.astype(np.uint8),
        cells.times(stored.time, "variables", rows),
        cells.indices(stored.name, "variables", rows, names),
        cells.integers(stored.bits, "variables", rows, -(1 << 63)),
    )
    entered, depth = (cells.indices(s, "variables", rows) for s in (stored.entered, stored.depth))
    return Marks(log, entered, depth)


def _check_marks(
    marks: Marks, thread: Integers, steps: _Steps, written: Integers, last_time: Integers
) -> None:
    """Each falls between two steps of its own thread, at the depth and the time found there."""
    time, first = marks.log.time, steps.first[thread]
    place = first + 2 * marks.entered.astype(np.int64) - marks.depth
    require(np.all((first <= place) & (place <= written[thread])), "variables")
    require(np.array_equal(steps.depth[place], marks.depth), "variables")
    is_in_order = (np.diff(place) >= 0) & (np.diff(time) >= 0)
    require(np.all(is_in_order | (np.diff(thread) > 0)), "variables")
    has_before, has_after = place > first, place < steps.stop[thread]
    require(np.all(steps.time[place[has_before] - 1] <= time[has_before]), "variables")
    require(np.all(steps.time[place[has_after]] >= time[has_after]), "variables")
    require(np.all(time <= last_time[thread]), "variables")

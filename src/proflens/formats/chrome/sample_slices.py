"""Makes slices of consecutive samples. Each lasts as long as its samples weigh."""

from collections.abc import Iterator

import numpy as np

from proflens.formats.chrome.walk_kernel import walk
from proflens.formats.json_output import Samples, samples_by_thread
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.profile import Metric, ProfileData
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.tables import Stacks
from proflens.model.zones import Log

_MOST_SAMPLES_EARLY = 10


def sample_slices(profile: ProfileData) -> tuple[list[str], Iterator[tuple[str, Log]], str]:
    """The names of zones, each thread's log, and a remark if the times are not real."""
    metric = _length_metric(profile)
    is_time = metric.unit == "nanoseconds"
    is_timed = is_time and profile.events.start is not None
    note = "" if is_timed else "stacks laid end to end, not a timeline"
    note += "" if is_time else f"; 1 ns stands for 1 of {metric.name}"
    # A slice has only a name, so a function's lines are one. Time with no stack needs a slice too.
    names, old = profile.locations.name, profile.stacks
    builder = StackBuilder(len(old))
    stack = profile.events.stack
    label = names.codes[old.location].astype(np.int32) + 1
    nodes = builder.add_from_tree(old.parent, label, stack, constant(0, len(stack)))
    nodes[nodes == 0] = builder.add_children(constant(0, 1), label[:1])
    stacks = builder.stacks(nodes)
    threads = samples_by_thread(profile, metric, nodes, is_timed)
    return ["", *names.names], _logs(stacks, threads), note


def _length_metric(profile: ProfileData) -> Metric:
    chosen = profile.metrics[0]
    times = (metric for metric in profile.metrics if metric.unit == "nanoseconds")
    return next(times, chosen) if chosen.name == "samples" else chosen


def _logs(stacks: Stacks, threads: Iterator[Samples]) -> Iterator[tuple[str, Log]]:
    depth = depths(stacks.parent)
    room = 2 * limits.RESULT_ROWS.value
    for samples in threads:
        nodes, times = _laid_out(samples)
        steps, taken = walk(stacks.parent, stacks.subtree_end, depth, nodes, room)
        room -= len(steps)
        if room < 0:
            raise limits.RESULT_ROWS.error()
        leaves, names = (steps < 0).view(np.uint8), stacks.location[np.abs(steps)]
        yield (
            samples.thread,
            Log(leaves, np.repeat(times, taken), names, np.zeros(len(steps), np.int64)),
        )


def _laid_out(samples: Samples) -> tuple[Indices, Integers]:
    """The stack from each time on; the empty one in gaps.

    Samples that would overlap, or that share a time, wait their turn. A sampler's ticks come a
    little late, which would cut every slice at every tick, so small gaps are closed for a while.
    """
    amount = samples.amount
    before = np.cumsum(amount) - amount
    idle = np.zeros(len(amount), np.int64)
    if samples.start is not None:
        usual = int(np.median(amount))
        idle = np.maximum.accumulate(samples.start - before)
        is_break = np.diff(idle, prepend=-usual) >= usual
        is_break[1:] |= np.diff(idle // _MOST_SAMPLES_EARLY // usual) != 0
        idle = np.maximum.accumulate(idle * is_break)
    start = before + idle
    stops = np.append(np.flatnonzero(np.diff(idle)), len(idle) - 1)
    ends = start[stops] + amount[stops]
    return np.insert(samples.node, stops + 1, 0), np.insert(start, stops + 1, ends)

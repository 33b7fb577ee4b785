"""What to steer by in a timeline: the frames, and the zones that made one slow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from proflens.analysis.moments import Period
from proflens.analysis.selection import Selection
from proflens.analysis.zones.causes import Blame, FrameFinding
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.lanes import lanes_of, node_names
from proflens.model.arrays import Integers, Mask
from proflens.model.sums_kernel import sum_by
from proflens.model.zone_log import node_depths

_MOST_FRAMES = 600
_MOST_BLAMED = 100
_MOST_CANDIDATES = 8
_DEEPEST_CANDIDATE = 3


class FrameSpans(NamedTuple):
    number: Integers
    start: Integers
    end: Integers
    """Both from the start of the period."""
    slow: Mask


class Steps(NamedTuple):
    """The selected frames that are one step from a frame."""

    previous: int | None
    next: int | None
    previous_slow: int | None
    next_slow: int | None


class Spot(NamedTuple):
    """One zone's place in the timeline."""

    thread: int
    lane: int
    start: int
    duration: int


def frame_spans(times: FrameTimes, period: Period) -> FrameSpans:
    """The selected frames in a period. Of too many to tell apart, only the worst slow ones."""
    start, end = times.real_lineup
    numbers = times.numbers
    numbers = numbers[((start < period.stop) & (end >= period.start))[numbers]]
    if len(numbers) > _MOST_FRAMES:
        numbers = numbers[are_slow(times, numbers)]
        numbers = np.sort(numbers[np.argsort(-times.durations[numbers])[:_MOST_FRAMES]])
    origin = period.start
    return FrameSpans(
        numbers, start[numbers] - origin, end[numbers] - origin, are_slow(times, numbers)
    )


def period_of_frame(times: FrameTimes, number: int) -> Period:
    """As it ran, whatever the filters leave of it."""
    return Period(*(column.item(number) for column in times.real_lineup))


def frame_at(times: FrameTimes, time: int) -> int | None:
    start, end = times.real_lineup
    around = times.numbers[((start <= time) & (time < end))[times.numbers]]
    return around.item(-1) if len(around) else None


def steps_from(times: FrameTimes, number: int) -> Steps:
    found: list[int | None] = []
    for numbers in (times.numbers, times.numbers[are_slow(times, times.numbers)]):
        before, after = np.searchsorted(numbers, (number, number + 1)).tolist()
        found.append(numbers.item(before - 1) if before else None)
        found.append(numbers.item(after) if after < len(numbers) else None)
    return Steps(*found)


def blamed_zones(times: FrameTimes, finding: FrameFinding) -> list[Spot]:
    """The longest calls on the path of the cause, longest first, and then on the other threads."""
    threads = times.profile.zone_tables().threads
    return [
        spot
        for blame in filter(None, (finding.blame, *finding.also))
        for index, frames in times.real.items()
        if threads[index].name == blame.thread and finding.index < len(frames.row)
        for spot in _on_path(times, index, finding.index, blame)
    ][:_MOST_BLAMED]


def frame_candidates(selection: Selection) -> list[str]:
    """The names of outer zones that recur, with the most time first."""
    profile = selection.profile
    name, nodes = profile.locations.name, profile.events.stack
    is_outer = node_depths(profile) <= _DEEPEST_CANDIDATE
    code = (name.codes[profile.stacks.location] * is_outer).astype(np.int32)
    count, time = (
        sum_by(code, sum_by(nodes, column, len(code)), len(name.names))
        for column in (profile.events.weights["count"], profile.zone_tables().duration)
    )
    count[0] = 0
    order = np.argsort(-time, kind="stable")
    return [name.names[each] for each in order[count[order] > 1][:_MOST_CANDIDATES].tolist()]


def are_slow(times: FrameTimes, numbers: Integers) -> Mask:
    if not len(numbers):
        return np.zeros(0, np.bool_)
    is_slow: Mask = times.variation.is_slow[times.place(numbers)]
    return is_slow


def _on_path(times: FrameTimes, thread: int, number: int, blame: Blame) -> Iterator[Spot]:
    profile, frames = times.profile, times.real[thread]
    first = frames.row.item(number)
    nodes = profile.events.stack[first : frames.stop_row.item(number)]
    lane, parent = lanes_of(times.selection).of_node, profile.stacks.parent
    code, names = node_names(times.selection), times.selection.locations.name.names
    # Parents have lower numbers. A hidden zone is as far along the path as the zone around it.
    root, *inner = np.unique(nodes).tolist()
    reached = {root: 1}
    for node in inner:
        if step := reached.get(parent.item(node)):
            if lane[node] < 0:
                reached[node] = step
            elif blame.path[step : step + 1] == (names[code[node]],):
                reached[node] = step + 1
    ends = [node for node, step in reached.items() if step == len(blame.path) and lane[node] >= 0]
    rows = np.flatnonzero(np.isin(nodes, ends)) + first
    duration = profile.zone_tables().duration
    # Beside one call that took most of the time, the others are innocent.
    most = 1 if blame.longest_call > blame.time / 2 else _MOST_BLAMED
    for row in rows[np.argsort(-duration[rows], kind="stable")[:most]].tolist():
        node = profile.events.stack.item(row)
        yield Spot(thread, lane.item(node), profile.starts().item(row), duration.item(row))

"""The time between frames."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.quantiles import rank_of
from proflens.analysis.zones.dropped import real_numbers
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.variation import Variation
from proflens.model.zone_log import node_depths


class Pause(NamedTuple):
    after: int
    """The frame before it."""
    start: int
    duration: int
    unusual: bool
    """Whether it held up the next frame, rather than filling the time until that was due."""
    cause: str | None
    """A zone outside all frames that took most of it."""


class Pacing(NamedTuple):
    rate: float | None
    """Frames a second, from the start of the first to that of the last."""
    usual_rate: float | None
    """By the median time from one start to the next."""
    pauses: tuple[Pause, ...]
    """The unusual ones first, and then by length."""


def pacing(times: FrameTimes, limit: int) -> Pacing:
    numbers = times.numbers[np.argsort(times.real_lineup.start[times.numbers], kind="stable")]
    start, end = (column[numbers] for column in times.real_lineup)
    if len(numbers) < 2 or start[0] == start[-1]:
        return Pacing(None, None, ())
    # A frame may lie inside another.
    end = np.maximum.accumulate(end)[:-1]
    gaps, intervals = start[1:] - end, np.diff(start)
    # Where frames were dropped, nothing is known of the time between those that are left.
    dropped_before = real_numbers(times.profile, times.selection.query, numbers) - numbers
    known = np.flatnonzero(np.diff(dropped_before) == 0)
    numbers, end, gaps, intervals = (column[known] for column in (numbers, end, gaps, intervals))
    if not intervals.any():
        return Pacing(None, None, ())
    usual_interval = np.sort(intervals)[rank_of(50, len(intervals))]
    variation = Variation(intervals)
    # The pause must be most of the delay, and cost at least half a frame.
    delays = np.maximum(intervals - variation.usual, variation.usual)
    is_unusual = variation.is_spike & (gaps - Variation(np.maximum(gaps, 0)).usual > delays / 2)
    longest = np.lexsort((-gaps, ~is_unusual))[: limit or None]
    pauses = (
        Pause(
            numbers.item(i),
            end.item(i),
            gaps.item(i),
            is_unusual.item(i),
            _zone_filling(times, end.item(i), end.item(i) + gaps.item(i))
            if is_unusual[i]
            else None,
        )
        for i in longest[gaps[longest] > 0].tolist()
    )
    return Pacing(
        1e9 * len(intervals) / int(intervals.sum()),
        1e9 / int(usual_interval) if usual_interval else None,
        tuple(pauses),
    )


def _zone_filling(times: FrameTimes, start: int, stop: int) -> str | None:
    """The outermost zones of one name, if they take most of a period on a thread with frames."""
    profile, names = times.profile, times.selection.locations.name
    zones, starts = profile.zone_tables(), profile.starts()
    for index in (index for index, frames in times.real.items() if len(frames.row)):
        own = zones.threads[index].rows
        rows = slice(*np.searchsorted(starts[own], (start, stop)) + own.start)
        nodes = profile.events.stack[rows]
        depth = node_depths(profile)[nodes]
        inside = np.minimum(zones.duration[rows], stop - starts[rows])
        is_outermost = depth <= np.minimum.accumulate(depth)
        sums = np.bincount(names.codes[profile.stacks.location[nodes]], inside * is_outermost, 1)
        if sums.max() > (stop - start) / 2:
            return names.names[int(sums.argmax())]
    return None

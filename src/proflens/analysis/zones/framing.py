"""Which zones are frames, and how those of several threads line up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from proflens.analysis.matching import match_locations, name_some
from proflens.analysis.zones.sweep_kernel import find_marked
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.errors import QueryError
from proflens.model.patterns import Pattern
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.tables import NEVER
from proflens.model.zone_log import node_depths
from proflens.model.zones import Thread

FRAMING = ("frame_zone", "frame_level")
_USUAL_NAME = "frame"


class Frames(NamedTuple):
    """Those of one thread, in the order they end."""

    row: Indices
    stop_row: Indices
    """The first row after the zones inside the frame."""
    start: Integers
    end: Integers


class Lineup(NamedTuple):
    """Frame n runs from the earliest start to the latest end of the threads' nth frames."""

    start: Integers
    end: Integers

    @classmethod
    def of(cls, threads: Sequence[Frames]) -> "Lineup":
        count = max((len(frames.row) for frames in threads), default=0)
        start, end = np.full(count, NEVER), np.zeros(count, np.int64)
        for frames in (each for each in threads if len(each.row)):
            own = slice(len(frames.row))
            np.minimum(start[own], frames.start, out=start[own])
            np.maximum(end[own], frames.end, out=end[own])
        return cls(start, end)


def frames_of(profile: ProfileData, query: Query) -> list[Frames]:
    """For each thread."""
    key = ("frames", query.only(*FRAMING))
    if key not in profile.cache:
        zones, starts = profile.zone_tables(), profile.starts()
        is_frame = _frame_nodes(profile, query).view(np.uint8)
        threads = []
        for thread in zones.threads:
            nodes = profile.events.stack[thread.rows]
            row, stop_row = find_marked(nodes, node_depths(profile), is_frame)
            row, stop_row = row + thread.rows.start, stop_row + thread.rows.start
            threads.append(Frames(row, stop_row, starts[row], starts[row] + zones.duration[row]))
        profile.cache[key] = threads
    found: list[Frames] = profile.cache[key]
    return found


def lineups_of(
    profile: ProfileData, query: Query, chosen: Sequence[int] | None = None
) -> list[Lineup]:
    """For each process, as each counts its own frames; of all threads or the `chosen` ones."""
    threads, framed = profile.zone_tables().threads, frames_of(profile, query)
    own: list[list[Frames]] = [[] for _ in profile.sources]
    for index in range(len(threads)) if chosen is None else chosen:
        own[threads[index].source].append(framed[index])
    return list(map(Lineup.of, own))


def nearest_frames(thread: Thread, frames: Frames, lineup: Lineup) -> Integers:
    """The frame of each of a thread's marks, which may come just before it or just after."""
    time = thread.marks.log.time
    start, end = frames[2:] if len(frames.row) else lineup
    order = np.argsort(start, kind="stable")
    if len(frames.row):
        begun = np.searchsorted(np.sort(frames.row), thread.marks.entered + thread.rows.start)
    else:
        begun = np.searchsorted(start[order], time, "right")
    before, after = order[np.maximum(begun - 1, 0)], order[np.minimum(begun, len(order) - 1)]
    nearest: Integers = np.where(time - end[before] > start[after] - time, after, before)
    return nearest


def outermost_names(profile: ProfileData) -> str:
    """The likeliest frame zones, for a message."""
    stacks, depth = profile.stacks, node_depths(profile)
    counts = np.bincount(profile.events.stack, minlength=len(stacks))
    nodes = np.flatnonzero((depth > 0) & (depth <= 2))
    nodes = nodes[np.lexsort((depth[nodes], counts[nodes] < 2))]
    names = (profile.locations.name.text(row) for row in stacks.location[nodes].tolist())
    return name_some([repr(name) for name in dict.fromkeys(names)])


def _frame_nodes(profile: ProfileData, query: Query) -> Mask:
    locations = profile.locations
    pattern: Pattern | None = [None, *query.values_of("frame_zone")][-1]
    level: int = [0, *query.values_of("frame_level")][-1]
    is_named = locations.name.is_any(pattern.text if pattern else _USUAL_NAME)
    if not is_named.any():
        is_named = match_locations(locations, [pattern or Pattern(f"re:^{_USUAL_NAME}$")])
    if level and not pattern and not is_named.any():
        is_named = np.ones(len(locations), np.bool_)
    is_frame: Mask = is_named[profile.stacks.location]
    if level:
        is_frame &= node_depths(profile) == level
    is_frame[0] = False
    if (pattern or level) and not is_frame.any():
        asked = " ".join(query.only(*FRAMING).describe())
        others = outermost_names(profile)
        raise QueryError(f"no zone fits {asked}" + f"; the outermost are {others}" * bool(others))
    return is_frame

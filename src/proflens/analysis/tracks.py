"""Stacks the parts of a recording into the rows of one timeline, a process at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from proflens.analysis.activity import (
    Activity,
    FrameBars,
    Memory,
    activity_of,
    frame_bars,
    memory_of,
    rows_of_threads,
)
from proflens.analysis.matching import match_texts
from proflens.analysis.selection import Selection
from proflens.analysis.zones.bands import Band, Bands, Screen, bands_of, filled
from proflens.analysis.zones.frame_times import FrameTimes, framed_sources
from proflens.model.arrays import Integers
from proflens.model.patterns import exactly
from proflens.model.query import Query

_PIXELS_PER_STEP = 2
_MOST_STEPS = 2048
# With more, each gets less height.
_FEW_THREADS = 3

Kind = Literal["process", "frames", "memory", "cpu", "zones"]


class Track(NamedTuple):
    kind: Kind
    source: int
    thread: int | None
    """Its number in its own part."""
    name: str
    """Of its thread or task, or of a process's program."""
    rows: int
    """With its heading."""
    row: int = 0
    course: Activity | Memory | FrameBars | None = None


class Tracks(NamedTuple):
    rows: int
    edges: Integers
    """Of the steps, from the start of the period."""
    tracks: Sequence[Track]
    """Those on the screen."""
    zones: Bands | None


def tracks_on(
    parts: Mapping[str, Selection],
    framing: Selection | None,
    screen: Screen,
    folded: Collection[int],
) -> Tracks:
    """Frames are timed in `framing`. Of the processes that are `folded`, only the heading shows."""
    period, zones = screen.period, parts.get("zones")
    steps = (period.stop - period.start) // (_PIXELS_PER_STEP * screen.pixel)
    edges = period.edges(max(1, min(steps, _MOST_STEPS)))
    bands = list(bands_of(zones, screen.opened)) if zones else []
    seen, row = [], 0
    for track in _in_order(parts, framing, bands, folded):
        if row < screen.rows.stop and row + track.rows > screen.rows.start:
            seen.append(track._replace(row=row, course=_course(track, parts, framing, edges)))
        row += track.rows
    places = {track.thread: track.row for track in seen if track.kind == "zones"}
    moved = [band._replace(row=places[band.thread]) for band in bands if band.thread in places]
    return Tracks(row, edges - period.start, seen, filled(zones, screen, moved) if zones else None)


def passes(query: Query, process: str, thread: str | None) -> bool:
    """Whether the query's filters of processes and threads let that one through."""
    names = {"process": process} | ({} if thread is None else {"thread": thread})
    return all(
        match_texts([name], patterns)[0]
        for key, name in names.items()
        for patterns in query.values_of(key)
    )


def _in_order(
    parts: Mapping[str, Selection],
    framing: Selection | None,
    bands: Sequence[Band],
    folded: Collection[int],
) -> Iterator[Track]:
    first = next(iter(parts.values()))
    sources, is_alone = first.profile.sources, len(first.profile.sources) == 1
    framed = framed_sources(framing.profile, framing.query) if framing else []
    threads = _threads_of_processes(parts, bands)
    for index, source in enumerate(sources):
        if not passes(first.query, source.label, None):
            continue
        if not is_alone:
            yield Track("process", index, None, source.program, 1)
            if index in folded:
                continue
        if index in framed:
            yield Track("frames", index, None, "", 3 + is_alone)
        if "heap" in parts:
            yield Track("memory", index, None, "", 3 + 2 * is_alone)
        yield from threads[index]


def _threads_of_processes(
    parts: Mapping[str, Selection], bands: Sequence[Band]
) -> dict[int, list[Track]]:
    """A thread's CPU track is just above its zones, and tasks come after the threads."""
    zoned = {}
    for band in bands:
        source = parts["zones"].profile.zone_tables().threads[band.thread].source
        zoned[band.name] = Track("zones", source, band.thread, band.name, band.stop_row - band.row)
    found: dict[int, list[Track]] = defaultdict(list)
    if samples := parts.get("samples"):
        profile = samples.profile
        names = profile.events.categories["thread"].names
        height = 2 + (len(names) <= _FEW_THREADS)
        for thread, (name, rows) in enumerate(zip(names, rows_of_threads(profile), strict=True)):
            source = profile.events.source.item(rows[0]) if len(rows) else 0
            if len(rows) and passes(samples.query, profile.sources[source].label, name):
                found[source].append(Track("cpu", source, thread, name, height))
                found[source] += [zoned.pop(name)] if name in zoned else []
    for track in zoned.values():
        found[track.source].append(track)
    return found


def _course(
    track: Track, parts: Mapping[str, Selection], framing: Selection | None, edges: Integers
) -> Activity | Memory | FrameBars | None:
    if track.kind == "cpu" and track.thread is not None:
        return activity_of(parts["samples"], track.thread, edges)
    if track.kind == "memory":
        return memory_of(parts["heap"], track.source, edges)
    if track.kind == "frames" and framing:
        own = {"process": exactly(framing.profile.sources[track.source].label)}
        return frame_bars(FrameTimes(framing.profile, framing.query.where(own)), edges)
    return None

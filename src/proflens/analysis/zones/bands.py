"""A part of the timeline: a band of rows for each thread, with its zones and its variables."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from proflens.analysis.moments import Period
from proflens.analysis.selection import Selection
from proflens.analysis.zones.boxes_kernel import merge_boxes
from proflens.analysis.zones.frame_times import chosen_threads
from proflens.analysis.zones.lanes import lanes_of, node_names
from proflens.analysis.zones.recent import recent
from proflens.analysis.zones.sweep_kernel import open_at
from proflens.analysis.zones.traces import Trace, series_of, trace_of
from proflens.model.arrays import Integers
from proflens.model.zone_log import node_depths

TRACE_ROWS = 3
MOST_BOXES = 20_000
# Until it is opened, one thread must not push the others off the screen.
_FOLDED_LANES = 12
_FOLDED_TRACES = 3
_MOST_TRACE_POINTS = 20_000


class Screen(NamedTuple):
    period: Period
    pixel: int
    """The time that one pixel stands for."""
    rows: range
    opened: Collection[int] = ()
    """The threads that are shown in full, however deep."""
    search: str = ""
    """Zones with this in their names are not merged with the others."""


class Band(NamedTuple):
    """A row for its heading, one for each lane, and then the traces."""

    thread: int
    name: str
    row: int
    lanes: int
    traces: int
    more_lanes: int
    more_traces: int

    @property
    def stop_row(self) -> int:
        return self.row + 1 + self.lanes + TRACE_ROWS * self.traces


class Boxes(NamedTuple):
    """Each is a zone, or a run of zones that are narrower than a pixel."""

    row: Integers
    start: Integers
    end: Integers
    """Both from the start of the period."""
    name: Integers
    zones: Integers
    busy: Integers
    """The time in its zones."""
    emphasis: Integers
    """0 if it fails the filters, 2 if it was searched for, and otherwise 1."""


class Bands(NamedTuple):
    bands: Sequence[Band]
    rows: int
    names: Sequence[str]
    boxes: Boxes
    """Those with more emphasis come later."""
    traces: Sequence[Trace]


def bands_on(selection: Selection, screen: Screen) -> Bands:
    return filled(selection, screen, list(bands_of(selection, screen.opened)))


def filled(selection: Selection, screen: Screen, bands: Sequence[Band]) -> Bands:
    """The bands may have been moved apart, to make room for other things."""
    seen = [b for b in bands if b.row < screen.rows.stop and b.stop_row > screen.rows.start]
    pixel = screen.pixel
    while (found := _boxes(selection, seen, screen._replace(pixel=pixel))) is None:
        pixel *= 2
    boxes = Boxes(*found[np.argsort(found[:, -1], kind="stable")].T)
    codes, name = np.unique(boxes.name, return_inverse=True)
    origin, names = screen.period.start, selection.locations.name.names
    return Bands(
        bands,
        bands[-1].stop_row if bands else 0,
        [names[code] for code in codes.tolist()],
        boxes._replace(start=boxes.start - origin, end=boxes.end - origin, name=name),
        _traces(selection, seen, screen),
    )


def bands_of(selection: Selection, opened: Collection[int]) -> Iterator[Band]:
    profile, counts, row = selection.profile, lanes_of(selection).counts, 0
    threads = chosen_threads(profile, selection.query)
    for index in threads:
        whole = counts[index], len(series_of(profile, index))
        lanes, traces = whole
        if index not in opened and len(threads) > 1:
            lanes, traces = min(lanes, _FOLDED_LANES), min(traces, _FOLDED_TRACES)
        name = profile.zone_tables().threads[index].name
        if any(whole):
            band = Band(index, name, row, lanes, traces, whole[0] - lanes, whole[1] - traces)
            row = band.stop_row
            yield band


def _boxes(selection: Selection, bands: list[Band], screen: Screen) -> Integers | None:
    """None if they are too many."""
    profile, zones = selection.profile, selection.profile.zone_tables()
    mask = recent(profile, "passes", selection.query, lambda: selection.passes)
    passes = np.empty(0, np.uint8) if mask is None else mask.view(np.uint8)
    names, text = node_names(selection), screen.search.lower()
    emphasis = np.ones(len(names), np.int64)
    if text:
        emphasis += np.array([text in name.lower() for name in selection.locations.name.names])[
            names
        ]
    of_node: Integers = np.column_stack((lanes_of(selection).of_node, names, emphasis))
    parts, room = [np.empty((0, len(Boxes._fields)), np.int64)], MOST_BOXES
    for band in bands:
        rows, top = zones.threads[band.thread].rows, band.row + 1
        lanes = max(screen.rows.start - top, 0), min(screen.rows.stop - top, band.lanes)
        if lanes[0] >= lanes[1]:
            continue
        start, nodes = profile.starts()[rows], profile.events.stack[rows]
        columns = start, zones.duration[rows], nodes
        still_open = open_at(*columns, node_depths(profile), screen.period.start - 1)
        first, stop = np.searchsorted(start, screen.period).tolist()
        earlier = np.array(sorted(still_open), np.int64)
        part = merge_boxes(
            *columns, passes[rows], of_node, earlier, first, stop, *lanes, screen.pixel, room
        )
        if part is None:
            return None
        part[:, 0] += top
        parts.append(part)
        room -= len(part)
    return np.concatenate(parts)


def _traces(selection: Selection, bands: list[Band], screen: Screen) -> list[Trace]:
    placed = [
        (series, row)
        for band in bands
        for series, row in zip(
            series_of(selection.profile, band.thread),
            range(band.row + 1 + band.lanes, band.stop_row, TRACE_ROWS),
            strict=False,
        )
        if screen.rows.start - TRACE_ROWS < row < screen.rows.stop
    ]
    span = screen.period.stop - screen.period.start
    step = max(2 * screen.pixel, span * len(placed) // _MOST_TRACE_POINTS)
    return [trace_of(series, row, screen.period, min(step, span)) for series, row in placed]

"""What ran, and what was allocated, during one frame of a recording."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from proflens.analysis.filtering import HIDING
from proflens.analysis.grouping import grouping_of
from proflens.analysis.moments import Period
from proflens.analysis.rank import largest
from proflens.analysis.selection import Selection
from proflens.analysis.zones.frame_events import on_clock_of
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.model.arrays import Integers
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.samples import RUNNING

ROWS = 5
# With fewer, a share of one half has a standard error of over 11 points.
_ENOUGH_SAMPLES = 20


class Cost(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    amount: float
    samples: int


class Costs(NamedTuple):
    unit: str
    total: float
    error: float
    """One standard error from sampling."""
    samples: int
    few_samples: bool
    """If so, the rows are only a hint."""
    rows: tuple[Cost, ...]
    """Largest first, by own cost."""


class FrameContents(NamedTuple):
    """Each is None if it was not recorded."""

    functions: Costs | None
    """Wall time, of threads that were running or that waited inside the frame's zone."""
    allocations: Costs | None
    """Bytes, by line."""


class Inspector:
    """Make one for many frames: each then costs only as much as the events inside it."""

    def __init__(self, times: FrameTimes) -> None:
        self._times = times

    def contents(self, number: int, limit: int = ROWS) -> FrameContents | None:
        """Of the frame's whole process. None if the file holds only zones."""
        times = self._times
        if not self._parts:
            return None
        period = Period(*(edges.item(number) for edges in times.real_lineup))
        profile = times.profile
        rows = [frames.row[number] for frames in times.real.values() if number < len(frames.row)]
        locations = profile.stacks.location[profile.events.stack[rows]].tolist()
        names = set(map(profile.locations.name.text, locations))
        costs = {
            kind: part.costs(period, times.source, names, limit)
            for kind, part in self._parts.items()
        }
        return FrameContents(costs.get("samples"), costs.get("heap"))

    @cached_property
    def _parts(self) -> "dict[str, _Part]":
        profile, hiding = self._times.profile, self._times.selection.query.only(*HIDING)
        asked = {"samples": ("time", "function"), "heap": ("allocated", "line")}
        return {
            kind: _Part(profile.part(kind), hiding.measuring(*measure))
            for kind, measure in asked.items()
            if kind in (profile.parts or ())
        }


class _Part:
    def __init__(self, part: ProfileData, query: Query) -> None:
        self._part, self._selection = part, Selection(part, query)
        self._grouping = grouping_of(self._selection)

    def costs(self, period: Period, source: int, zones: set[str], limit: int) -> Costs:
        events, metric = self._part.events, self._selection.metric
        rows = self._rows(period, source, zones)
        location = self._selection.innermost_of_node[events.stack[rows]]
        groups, group = np.unique(self._grouping.codes[location], return_inverse=True)
        _, scale, rate, *_ = self._part.sources[source]
        amounts = np.bincount(group, events.weights[metric.weight][rows]) * float(scale)
        counts = np.bincount(group, events.weights["samples"][rows]).astype(np.int64)
        chosen = largest(amounts, np.arange(len(groups)), self._grouping.key.take(groups), limit)
        total, samples = float(amounts.sum()), int(counts.sum())
        return Costs(
            metric.unit,
            total,
            total * math.sqrt(max(1 - (rate or 0), 0) / max(samples, 1)),
            samples,
            samples < _ENOUGH_SAMPLES,
            tuple(Cost(*key, amounts.item(i), counts.item(i)) for i, key in chosen),
        )

    def _rows(self, period: Period, source: int, zones: set[str]) -> Integers:
        events = self._part.events
        first, stop = np.searchsorted(self._part.starts(), on_clock_of(self._part, period))
        rows: Integers = np.flatnonzero(events.source[first:stop] == source) + int(first)
        if (state := events.categories.get("state")) and events.labels:
            paths, path = np.unique(events.labels.codes[rows], return_inverse=True)
            is_inside = [not zones.isdisjoint(events.labels.sets[each]) for each in paths.tolist()]
            is_running = state.codes[rows] == state.names.index(RUNNING)
            rows = rows[is_running | np.array(is_inside, np.bool_)[path]]
        return rows

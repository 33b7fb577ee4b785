"""The stacks of a profile as Python objects."""

import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache, partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from proflens.analysis.filtering import hidden_locations
from proflens.analysis.selection import Selection
from proflens.model.errors import QueryError
from proflens.model.query import Query
from proflens.model.samples import INTERPRETED_TIERS
from proflens.model.stack_trace import EntryTag, ExecutionState, SourceSection, StackTraceEntry
from proflens.model.tables import Locations, Tag

_BATCH = 4096
_REMEMBERED_STACKS = 256


class StackTrace(NamedTuple):
    entries: tuple[StackTraceEntry, ...]
    """Innermost first. Only the one that was running has a known state and tier."""
    weight: float
    """In the unit of the selected metric."""
    thread: str | None
    time: int | None
    """Nanoseconds from the start of the profile."""


def stack_traces(selection: Selection) -> Iterator[StackTrace]:
    """One for each selected event that weighs anything."""
    if selection.profile.locations.unit_names is not None:
        raise QueryError(f"a {selection.profile.kind} profile has no call stacks")
    return _traces(selection)


def _traces(selection: Selection) -> Iterator[StackTrace]:
    profile, hidden = selection.profile, selection.hidden
    events, stacks = profile.events, profile.stacks
    threads, tiers = events.categories.get("thread"), events.categories.get("tier")
    scales = [source.scale if selection.metric.scaled else 1 for source in profile.sources]
    entry_at = cache(partial(_entry, selection.locations))

    @lru_cache(_REMEMBERED_STACKS)
    def entries_of(node: int, tier: str | None) -> tuple[StackTraceEntry, ...]:
        entries = []
        while node:
            location = stacks.location.item(node)
            if hidden is None or not hidden[location]:
                entries.append(entry_at(location, tier))
            node, tier = stacks.parent.item(node), None
        return tuple(entries)

    for first in range(0, len(events), _BATCH):
        rows = first + np.flatnonzero(selection.weights[first : first + _BATCH])
        times = repeat(None) if events.start is None else events.start[rows].tolist()
        for row, time in zip(rows.tolist(), times, strict=False):
            yield StackTrace(
                entries_of(events.stack.item(row), tiers.text(row) if tiers else None),
                selection.weights.item(row) * scales[events.source.item(row)],
                threads.text(row) if threads else None,
                time,
            )


def python_stacks(
    stacks: Mapping[int, Sequence[int]], places: bytes, query: Query
) -> dict[int, list[StackTraceEntry]]:
    """From the numbers of places, outermost first, and the records of those places."""
    from proflens.formats.recording.places import PlaceTable, read_places

    table = PlaceTable()
    rows = table.rows(read_places(places)).tolist()
    locations = table.locations()
    hidden = hidden_locations(locations, query)
    # With a JIT compiler, no frame says whether it is in compiled code.
    tier = None if _may_compile() else "interpreted"
    return {
        thread: [
            _entry(locations, rows[place], tier)._replace(language="python")
            for place in reversed(stack)
            if hidden is None or not hidden[rows[place]]
        ]
        for thread, stack in stacks.items()
    }


def _may_compile() -> bool:
    if hasattr(sys, "_jit"):
        return bool(sys._jit.is_enabled())
    return "jit" in (sysconfig.get_config_var("CONFIG_ARGS") or "")


def _entry(locations: Locations, row: int, tier: str | None) -> StackTraceEntry:
    offsets = [each.item(row) for each in locations.characters or ()]
    section = SourceSection(
        locations.file.text(row) or None,
        locations.line.item(row) or None,
        None if locations.end_line is None else locations.end_line.item(row) or None,
        locations.column.item(row) or None,
        locations.end_column.item(row) or None,
        *(None if offset < 0 else offset for offset in offsets),
    )
    languages = locations.owners.get("language")
    return StackTraceEntry(
        locations.name.text(row),
        None if section == SourceSection() else section,
        languages.text(row) or None if languages else None,
        EntryTag.STATEMENT if locations.tag.item(row) == Tag.STATEMENT else EntryTag.ROOT,
        *_state_and_tier(tier),
    )


def _state_and_tier(tier: str | None) -> tuple[ExecutionState, int | None]:
    if tier in INTERPRETED_TIERS:
        return ExecutionState.INTERPRETED, 0
    if tier and tier.isdecimal():
        return ExecutionState.COMPILED, int(tier)
    return ExecutionState.COMPILED if tier == "compiled" else ExecutionState.UNKNOWN, None

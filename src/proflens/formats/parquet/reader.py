"""Restores a profile from a Parquet file.

Other readers build the tables, which makes them sound. Here they come ready made, and kernels
check no bounds, so every index and every order is checked before anything relies on it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TypeVar

import msgspec
import numpy as np
import pyarrow as pa

from proflens.formats.parquet import header
from proflens.formats.parquet.cells import Cells, damaged, require
from proflens.formats.parquet.kinds import check_part, check_recording, check_units
from proflens.formats.parquet.zones import read_zones
from proflens.model import limits
from proflens.model.arrays import Counts, constant, slices_of
from proflens.model.dominators import DominatorTree
from proflens.model.errors import QueryError
from proflens.model.graph import Graph
from proflens.model.problems import Problem
from proflens.model.profile import Metric, Parts, ProfileData
from proflens.model.stack_kernel import depths
from proflens.model.sums_kernel import sum_subtrees
from proflens.model.tables import (
    NEVER,
    Events,
    LabelSets,
    Locations,
    Milestone,
    Resident,
    Source,
    Stacks,
    Tag,
)
from proflens.model.zones import LATEST_TIME

_Stored = TypeVar("_Stored")
_Read = TypeVar("_Read")


def profile_of(data: memoryview) -> ProfileData:
    try:
        cells = Cells(data)
        parts = {stored.kind: _part(cells, stored) for stored in cells.header.parts}
    except (pa.ArrowException, OSError, ValueError, RecursionError) as error:
        if isinstance(error, MemoryError | QueryError):
            raise
        raise damaged(error) from None
    first = cells.header.parts[0].kind
    require(len(parts) == len(cells.header.parts), "parts")
    if not cells.header.is_recording:
        require(len(parts) == 1, "parts")
        return parts[first]
    check_recording(parts)
    return Parts({kind: partial(parts.__getitem__, kind) for kind in parts})[first]


def _if_any(read: Callable[[_Stored], _Read], stored: _Stored | None) -> _Read | None:
    return None if stored is None else read(stored)


def _part(cells: Cells, stored: header.Part) -> ProfileData:
    msgspec.convert(stored.details, header.Details)
    locations, stacks = tree = _tree(cells, stored.locations, stored.stacks)
    sources = tuple(_source(cells, source) for source in stored.sources)
    read_events = partial(_events, cells, stored, len(stacks))
    events, zones = read_events(stored.events), None
    if stored.zones:
        zones = read_zones(cells, stored.zones, stacks, events, len(sources), len(locations))
        # Sweeps take a zone's own time and its duration in one width.
        own = events.weights["time"].astype(zones.duration.dtype, copy=False)
        events = replace(events, weights={**events.weights, "time": own})
    if stored.merged:
        wide = {name: column.astype(np.int64) for name, column in events.weights.items()}
        events = replace(events, weights=wide)
    require(stored.stable_names in (None, *header.STABLE_NAMES), "metadata")
    names = _if_any(header.STABLE_NAMES.__getitem__, stored.stable_names)
    for_diff = _if_any(partial(_part, cells), stored.for_diff)
    require(for_diff is None or for_diff.kind == stored.kind == "size", "parts")
    part = ProfileData(
        format="parquet",
        kind=stored.kind,
        locations=locations,
        stacks=stacks,
        events=events,
        sources=sources,
        metrics=tuple(map(_metric, stored.metrics)),
        duration=stored.duration,
        clock_origin=stored.clock_origin,
        details={"original_format": stored.original_format, **stored.details},
        problems=tuple(map(Problem._make, stored.problems)),
        objects=_if_any(partial(_graph, cells, tree), stored.objects),
        calls=_if_any(partial(_graph, cells, tree), stored.calls),
        zones=zones,
        timed_events=_if_any(read_events, stored.timed_events),
        tier_totals=_if_any(read_events, stored.tier_totals),
        measures=stored.measures,
        stable_names=import_module(names).stable_names if names else None,
        for_diff=(lambda: for_diff) if for_diff else None,
        is_python=stored.is_python,
        merged=stored.merged,
    )
    check_part(part)
    return part


def _tree(cells: Cells, places: header.Locations, nodes: header.Stacks) -> tuple[Locations, Stacks]:
    locations = _locations(cells, places)
    stacks = _stacks(cells, nodes, len(locations))
    if locations.unit_names is not None:
        check_units(locations, stacks)
    return locations, stacks


def _locations(cells: Cells, stored: header.Locations) -> Locations:
    rows = stored.line.rows
    limits.NAMES.check(rows)
    require(rows, "locations")
    texts = partial(cells.category, what="locations", rows=rows)
    positions = partial(cells.positions, rows=rows)
    characters = stored.characters
    return Locations(
        name=texts(stored.name),
        file=texts(stored.file),
        line=positions(stored.line),
        column=positions(stored.column),
        end_column=positions(stored.end_column),
        tag=cells.indices(stored.tag, "locations", rows, len(Tag)),
        is_library=cells.flags(stored.is_library, "locations", rows),
        owners={name: texts(owner) for name, owner in stored.owners.items()},
        unit_names=_if_any(cells.texts, stored.unit_names),
        search_text=_if_any(texts, stored.search_text),
        end_line=_if_any(positions, stored.end_line),
        function_line=_if_any(positions, stored.function_line),
        characters=characters and (positions(characters[0]), positions(characters[1])),
    )


def _stacks(cells: Cells, stored: header.Stacks, locations: int) -> Stacks:
    rows = stored.parent.rows
    limits.STACK_NODES.check(rows)
    parent = cells.indices(stored.parent, "stacks", rows, rows)
    location = cells.indices(stored.location, "stacks", rows, locations)
    node = np.arange(rows, dtype=np.int32)
    require(rows and parent[0] == location[0] == 0 and np.all(parent[1:] < node[1:]), "stacks")
    end = sum_subtrees(parent, np.broadcast_to(np.int64(1), rows)).astype(np.int32) + node
    # If every subtree ends within its parent's, each fills its range: the order is depth first.
    require(np.all(end <= end[parent]), "stacks")
    limits.STACK_DEPTH.check(int(depths(parent).max()))
    # Only a node with siblings can repeat a stack.
    has_sibling = (parent != node - 1) | (end != end[parent])
    has_sibling[0] = False
    keys = np.sort(parent[has_sibling].astype(np.int64) << 32 | location[has_sibling])
    require(np.all(keys[1:] != keys[:-1]), "stacks")
    return Stacks(parent, location, end)


def _events(cells: Cells, part: header.Part, nodes: int, stored: header.Events) -> Events:
    rows, is_signed = stored.stack.rows, part.kind in ("samples", "size")
    start = _if_any(partial(cells.times, what="times", rows=rows), stored.start)
    require(start is None or part.zones or _rises(start), "times")
    end = end_order = None
    if stored.end or stored.end_order:
        require(start is not None and stored.end and stored.end_order, "lifetimes")
        assert start is not None and stored.end and stored.end_order
        end = cells.integers(stored.end, "lifetimes", rows)
        end_order = cells.indices(stored.end_order, "lifetimes", rows, rows + 2)
        has_ended = end != NEVER
        require(np.all((start <= end) & ((end <= LATEST_TIME) == has_ended)), "lifetimes")
        require(np.array_equal(has_ended, end_order <= rows), "lifetimes")
        require(np.all(end_order > np.arange(rows, dtype=np.int32)), "lifetimes")
    source = cells.indices(stored.source, "sources", rows, len(part.sources))
    return Events(
        stack=cells.indices(stored.stack, "stacks of events", rows, nodes),
        weights={
            n: cells.amounts(s, "weights", rows, is_signed) for n, s in stored.weights.items()
        },
        source=source if len(part.sources) > 1 else constant(0, rows),
        start=start,
        end=end,
        end_order=end_order,
        labels=_if_any(partial(_labels, cells, rows), stored.labels),
        categories={n: cells.category(c, "categories", rows) for n, c in stored.categories.items()},
        quantities={n: cells.amounts(s, "sizes", rows) for n, s in stored.quantities.items()},
        milestones={
            name: Milestone(
                cells.indices(reached, "promotions", None, rows),
                cells.times(times, "promotions", reached.rows),
            )
            for name, (reached, times) in stored.milestones.items()
        },
    )


def _rises(values: Counts) -> bool:
    return bool(np.all(values[1:] >= values[:-1]))


def _labels(cells: Cells, rows: int, stored: header.Labels) -> LabelSets:
    limits.NAMES.check(stored.lengths.rows)
    texts, lengths = cells.texts(stored.texts), cells.indices(stored.lengths, "labels", None)
    require(lengths.sum(dtype=np.int64) == len(texts), "labels")
    sets = [tuple(texts[own]) for own in slices_of(lengths.tolist())]
    return LabelSets(cells.indices(stored.codes, "labels", rows, len(sets)), sets)


def _source(cells: Cells, stored: header.Source) -> Source:
    resident = None
    if stored.resident:
        time = cells.times(stored.resident[0], "resident sizes")
        require(_rises(time), "resident sizes")
        resident = Resident(time, cells.times(stored.resident[1], "resident sizes", len(time)))
    require(stored.end is None or stored.start <= stored.end, "sources")
    return Source(**msgspec.structs.asdict(stored))._replace(resident=resident)


def _metric(stored: header.Metric) -> Metric:
    require(stored.only in (None, *header.FILTERS), "metrics")
    only = _if_any(header.FILTERS.__getitem__, stored.only)
    return Metric(**msgspec.structs.asdict(stored))._replace(only=only)


def _graph(cells: Cells, tree: tuple[Locations, Stacks], stored: header.Graph) -> Graph:
    locations, stacks = _tree(cells, *stored.tree) if stored.tree else tree
    rows = stored.stack.rows
    target = cells.indices(stored.target, "references", None, rows)
    first_edge = cells.indices(stored.first_edge, "references", rows + 1)
    require(rows and first_edge[0] == 0 and first_edge[-1] == len(target), "references")
    require(_rises(first_edge), "references")
    names = _if_any(partial(cells.category, what="references", rows=len(target)), stored.edge_name)
    return Graph(
        first_edge=first_edge,
        target=target,
        name=cells.category(stored.name, "objects", rows),
        type=cells.category(stored.type, "objects", rows),
        locations=locations,
        stacks=stacks,
        stack=cells.indices(stored.stack, "objects", rows, len(stacks)),
        is_definition=cells.flags(stored.is_definition, "objects", rows),
        size=cells.amounts(stored.size, "objects", rows),
        edge_names=names.take if names else None,
        ids=_if_any(partial(cells.integers, what="objects", rows=rows, least=-NEVER), stored.ids),
        dominators=DominatorTree.of(first_edge, target) if stored.has_dominators else None,
    )

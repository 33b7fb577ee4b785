"""What pulls this in: packages or libraries by what dominates them, and dynamic calls."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import grouping_of
from proflens.analysis.keys import Keys
from proflens.analysis.nesting import depth_first
from proflens.analysis.rank import check_limit, costs, largest
from proflens.analysis.retention import calls_of, dominator_tree
from proflens.analysis.selection import Selection
from proflens.analysis.summary import Report, report_fields
from proflens.model.dominators import DominatorTree
from proflens.model.errors import QueryError
from proflens.model.graph import DYNAMIC_CALL, edge_lists
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import Category, Tag

LEVELS = ("package", "library")


class Dependency(NamedTuple):
    name: str
    dominator: str
    self: int
    retained: int
    """The least that dropping it would save: its own bytes and those of all it dominates."""
    depth: int
    parent: int | None
    """An index into the rows."""


@dataclass(frozen=True, repr=False)
class DepsValues(Report):
    by: str
    total: int
    untraced: int
    """Bytes of units that the trace does not mention, such as `@unknown` and `@stubs`."""
    rows: tuple[Dependency, ...]
    """Depth first, the largest first."""
    more_rows: int


class DynamicCall(NamedTuple):
    name: str
    """The selector."""
    retained: int
    callers: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class DynamicCallsValues(Report):
    total: int
    rows: tuple[DynamicCall, ...]
    more_rows: int


def dependencies(profile: ProfileData, query: Query, limit: int) -> DepsValues:
    check_limit(limit)
    graph, level = calls_of(profile), query.by or LEVELS[0]
    if level not in LEVELS:
        raise QueryError(f"dependencies are between packages or libraries; use {', '.join(LEVELS)}")
    owner = graph.locations.owners[level]
    unit_of_node = owner.codes[graph.unit]
    # The graph's root has the lowest unit after 0, which is that of call nodes.
    units, group = np.unique(np.append(unit_of_node, [0]), return_inverse=True)
    names, group = [owner.names[unit] for unit in units[1:].tolist()], group - 1
    sources, targets = group[graph.sources()], group[graph.target]
    is_kept = (sources >= 0) & (targets >= 0)
    tree = DominatorTree.of(*edge_lists(sources[is_kept], targets[is_kept], len(names)))
    selection = Selection(profile, query.measuring("bytes", level))
    own_by_unit = costs(selection, grouping_of(selection)).value[0]
    size_names = profile.locations.owners[level].names
    own_of = {size_names[unit]: own_by_unit[unit] for unit in np.flatnonzero(own_by_unit).tolist()}
    own = np.array([own_of.get(name, 0) for name in names], np.int64)
    retained = tree.retained(own)
    # A dominator comes before what it dominates, so the rows that are kept form a tree.
    listed = tree.order[1:][retained[tree.order[1:]] > 0] if query.filters else tree.order[1:]
    heaviest = listed[np.argsort(-retained[listed], kind="stable")][: limit or None]
    shown = sorted(heaviest.tolist(), key=lambda node: (-retained[node], names[node]))
    dominator = tree.dominator.tolist()
    rows = [
        Dependency(
            names[node], names[dominator[node]], own.item(node), retained.item(node), depth, parent
        )
        for node, depth, parent in depth_first(shown, dominator)
    ]
    total = selection.total().value.item()
    return DepsValues(
        *report_fields(profile, query),
        by=level,
        total=total,
        untraced=total - retained.item(0),
        rows=tuple(rows),
        more_rows=len(listed) - len(rows),
    )


def dynamic_calls(profile: ProfileData, limit: int) -> DynamicCallsValues:
    """The cost of a selector is the functions that only its dynamic calls keep."""
    graph = calls_of(profile)
    is_function = graph.locations.tag[graph.unit] == Tag.FUNCTION
    retained = dominator_tree(profile, graph).retained(graph.size * is_function)
    is_call = graph.type.is_any(DYNAMIC_CALL)
    calls = np.flatnonzero(is_call)
    row_of_name: dict[str, int] = {}
    row_of_node = np.zeros(len(graph), np.int32)
    row_of_node[calls] = [
        row_of_name.setdefault(graph.name.text(node).removeprefix("dyn:"), len(row_of_name))
        for node in calls.tolist()
    ]
    selectors = list(row_of_name)
    cost = sum_by(row_of_node[calls], retained[calls], len(selectors))
    callers = defaultdict(set)
    into_call = is_call[graph.target]
    for caller, call in zip(graph.sources()[into_call], graph.target[into_call], strict=True):
        callers[row_of_node[call]].add(graph.name.text(caller))
    costly = np.flatnonzero(cost)
    chosen = largest(cost, costly, Keys.named(Category.of(selectors)), limit)
    return DynamicCallsValues(
        *report_fields(profile, Query()),
        total=Selection(profile, Query("bytes")).total().value.item(),
        rows=tuple(
            DynamicCall(key.name, cost.item(r), tuple(sorted(callers[r]))) for r, key in chosen
        ),
        more_rows=len(costly) - len(chosen),
    )

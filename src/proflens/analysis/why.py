"""Why is this here: the shortest chain that keeps a unit in the program."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from proflens.analysis.graph_kernel import breadth_first
from proflens.analysis.matching import match_locations
from proflens.analysis.objects import short_name
from proflens.analysis.retention import dominator_tree
from proflens.analysis.summary import Report, report_fields
from proflens.model.arrays import Indices, Mask
from proflens.model.errors import QueryError
from proflens.model.graph import Graph
from proflens.model.patterns import parse_pattern
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.tables import Locations, Stacks, Tag

_MOST_SUGGESTIONS = 6


class Link(NamedTuple):
    name: str
    type: str
    via: str | None
    """The field of the object before it that points here."""
    self: int
    retained: int
    """Its bytes and those of all that it dominates."""


@dataclass(frozen=True, repr=False)
class WhyValues(Report):
    name: str
    source: Literal["trace", "objects"]
    size: int
    """The bytes of the unit and of the units inside it."""
    retained: int
    """Those, and the bytes that are in the program only by way of them."""
    rows: tuple[Link, ...]
    """From the root to the unit."""


def why(profile: ProfileData, text: str) -> WhyValues:
    graphs = [graph for graph in (profile.calls, profile.objects) if graph is not None]
    if not graphs:
        hint = "add --trace FILE" if profile.kind == "size" else "it needs a size report"
        raise QueryError(f"this file does not say what keeps what; {hint}")
    name = _resolve(
        text, [profile.locations, *([profile.calls.locations] if profile.calls else [])]
    )
    # A function that was inlined everywhere is in the snapshot, but not in the trace.
    for graph in graphs:
        is_inside = _inside(graph.locations, graph.stacks, name)[graph.stack]
        is_inside[0] = False
        is_goal = is_inside & graph.is_definition
        is_goal = is_goal if is_goal.any() else is_inside
        if chain := (
            _shortest_chain(graph, _without_dispatch_into(graph, is_inside), is_goal)
            or _shortest_chain(graph, graph.target, is_goal)
        ):
            break
    else:
        raise QueryError(
            f"nothing leads to {name} in the {'trace' if profile.calls else 'snapshot'}"
        )
    in_unit = _inside(profile.locations, profile.stacks, name)[profile.events.stack]
    size = int(profile.events.weights["bytes"][in_unit].sum())
    retained = dominator_tree(profile, graph).retained(graph.size)
    with_it, without_it = (_reached(graph, end) for end in (np.zeros_like(is_inside), is_inside))
    rows = tuple(
        Link(
            _name_of(graph, node),
            graph.type.text(node),
            (graph.edge_name.text(edge) or None) if graph.edge_name and edge >= 0 else None,
            graph.size.item(node),
            retained.item(node),
        )
        for node, edge in chain
    )
    return WhyValues(
        *report_fields(profile, Query()),
        name=name,
        source="trace" if graph is profile.calls else "objects",
        size=size,
        retained=size + int(graph.size[with_it & ~without_it & ~is_inside].sum()),
        rows=rows,
    )


def _resolve(text: str, trees: list[Locations]) -> str:
    """A qualified name as it is; else the one unit that ends in it, or that it matches."""
    if any(text in tree.name.names[1:] for tree in trees):
        return text
    endings = tuple(f"{joint}{text}" for joint in ("::", ".", "/", "package:", "dart:"))
    found = {name for tree in trees for name in tree.name.names if name.endswith(endings)}
    if not found:
        pattern = [parse_pattern(text)]
        found = {
            tree.name.text(unit)
            for tree in trees
            for unit in np.flatnonzero(match_locations(tree, pattern)).tolist()
        }
    if not found:
        raise QueryError(f"no package, library, class or function matches {text!r}")
    # A constructor or a stub may be named after its class, and a match includes what is inside it.
    first, *others = sorted(found, key=lambda name: (len(name), name))
    if rivals := [
        name for name in others if not name.startswith((f"{first}.", f"{first}::", f"{first}/"))
    ]:
        more = len(rivals) + 1 - _MOST_SUGGESTIONS
        listed = ", ".join([first, *rivals][:_MOST_SUGGESTIONS]) + f" and {more} more" * (more > 0)
        raise QueryError(f"{text!r} matches several units; name one of {listed}")
    return first


def _inside(locations: Locations, stacks: Stacks, name: str) -> Mask:
    """Which nodes of a tree of units are the named unit, or within it."""
    is_inside = np.zeros(len(stacks), np.bool_)
    is_named = np.fromiter((other == name for other in locations.name.names), np.bool_)
    for node in np.flatnonzero(is_named[stacks.location]).tolist():
        is_inside[node : stacks.subtree_end[node]] = True
    return is_inside


def _reached(graph: Graph, is_end: Mask) -> Mask:
    is_reached = np.zeros(len(graph), np.bool_)
    is_reached[breadth_first(graph.first_edge, graph.target, is_end.view(np.uint8))[0]] = True
    return is_reached


def _without_dispatch_into(graph: Graph, is_inside: Mask) -> Indices:
    """The edges' targets, but the root for each from a call node into a class that is inside.

    Dispatch reaches only classes that are allocated, so it cannot be why a class is there.
    """
    if not (graph.locations.tag[graph.stacks.location[graph.stack[is_inside]]] == Tag.CLASS).any():
        return graph.target
    is_dispatch = np.repeat(graph.stack == 0, np.diff(graph.first_edge)) & is_inside[graph.target]
    return np.where(is_dispatch, np.int32(0), graph.target)


def _shortest_chain(graph: Graph, target: Indices, is_goal: Mask) -> list[tuple[int, int]]:
    """Each node from the root to the nearest goal, with the edge into it."""
    order, reached_by = breadth_first(graph.first_edge, target, is_goal.view(np.uint8))
    chain = [(node, reached_by.item(node)) for node in order[is_goal[order]][:1].tolist()]
    while chain and chain[-1][0]:
        source = graph.source_of(chain[-1][1])
        chain.append((source, reached_by.item(source)))
    return chain[::-1]


def _name_of(graph: Graph, node: int) -> str:
    if graph.is_definition[node]:
        return graph.locations.name.text(graph.stacks.location[graph.stack[node]])
    return short_name(graph, node)

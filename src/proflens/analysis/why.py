"""Why is this here: the shortest chain that keeps a unit in the program."""

import re
from dataclasses import dataclass
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from proflens.analysis.matching import match_locations, name_some
from proflens.analysis.objects import id_of, short_name
from proflens.analysis.reach import Reach, Step
from proflens.analysis.retention import dominator_tree
from proflens.analysis.summary import Report, report_fields
from proflens.model.arrays import Mask
from proflens.model.errors import QueryError
from proflens.model.graph import Graph
from proflens.model.patterns import parse_pattern
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.size import FIRST_NAMES
from proflens.model.tables import Locations, Stacks
from proflens.model.texts_kernel import containing, which

_OBJECT_ID = re.compile(r"@(\d{1,18})")
_TOP_LEVEL = re.compile(r"::(::)?\.")


class Link(NamedTuple):
    name: str
    type: str
    via: str | None
    """The field of the object before it that points here, or `dispatch`."""
    self: int
    retained: int
    """Its bytes and those of all that it dominates."""
    id: int | None = None


@dataclass(frozen=True, repr=False)
class WhyValues(Report):
    name: str
    source: Literal["trace", "objects", "heap"]
    size: int
    """The bytes of the unit and of the units inside it."""
    retained: int
    """Those, and the bytes that are in the program only by way of them."""
    rows: tuple[Link, ...]
    """From the root to the unit."""


def why(profile: ProfileData, text: str) -> WhyValues:
    graphs = [graph for graph in (profile.calls, profile.objects) if graph is not None]
    if profile.merged and profile.kind == "size":
        raise QueryError("a merged profile has no references; ask one of its inputs")
    if not graphs:
        hint = "add --trace FILE" if profile.kind == "size" else "it needs a size report"
        raise QueryError(f"this file does not say what keeps what; {hint}")
    if graphs[0].dominators:
        return _why_alive(profile, graphs[0], text)
    name = _resolve(
        text, [*([profile.calls.locations] if profile.calls else []), profile.locations]
    )
    if name in FIRST_NAMES:
        raise QueryError(
            f"{name} is not part of the source; `objects -w {name}` lists what it holds"
        )
    # A function that was inlined everywhere is in the snapshot, but not in the trace.
    for graph in graphs:
        is_inside = _inside(graph.locations, graph.stacks, name)[graph.stack]
        is_goal, reach = is_inside & graph.is_definition, Reach(graph)
        if chain := reach.shortest_chain(is_goal if is_goal.any() else is_inside):
            break
    else:
        where = "trace" if profile.calls else "snapshot"
        raise QueryError(f"nothing leads to {name} in the {where}")
    in_unit = _inside(profile.locations, profile.stacks, name)[profile.events.stack]
    # The trace has its own name for a tear-off, so the profile may not know it.
    size = int(profile.events.weights["bytes"][in_unit].sum() or graph.size[is_inside].sum())
    return WhyValues(
        *report_fields(profile, Query()),
        name=name,
        source="trace" if graph is profile.calls else "objects",
        size=size,
        retained=size + int(graph.size[reach.lost_without(is_inside)].sum()),
        rows=_links(profile, graph, chain),
    )


def _why_alive(profile: ProfileData, graph: Graph, text: str) -> WhyValues:
    """For the nearest instance of a class, or for the object `@id`."""
    if graph.ids is not None and (number := _OBJECT_ID.fullmatch(text)):
        is_goal = graph.ids == int(number[1])
        if not is_goal.any():
            raise QueryError(f"there is no object {text}; `objects` lists them with their ids")
        name, dominated = text, None
    else:
        name = _resolve(text, [graph.locations])
        is_goal = graph.locations.name.is_any(name)[graph.unit]
        dominated = _inside(graph.locations, graph.stacks, name)[graph.stack]
    rows = _links(profile, graph, Reach(graph).shortest_chain(is_goal))
    if not rows:
        raise QueryError(f"nothing keeps {name} alive: no chain of strong references leads to it")
    return WhyValues(
        *report_fields(profile, Query()),
        name=name,
        source="heap",
        size=int(graph.size[is_goal].sum()),
        retained=rows[-1].retained if dominated is None else int(graph.size[dominated].sum()),
        rows=rows,
    )


def _links(profile: ProfileData, graph: Graph, chain: list[Step]) -> tuple[Link, ...]:
    retained = dominator_tree(profile, graph).retained(graph.size)
    return tuple(
        Link(
            _name_of(graph, n),
            graph.type.text(n),
            via,
            graph.size.item(n),
            retained.item(n),
            id_of(graph, n),
        )
        for n, via in chain
    )


def _resolve(text: str, trees: list[Locations]) -> str:
    """A qualified name as it is; else the one unit that ends in it, or that it matches."""
    if any(text in tree.name.names[1:] for tree in trees):
        return text
    endings = tuple(f"{joint}{text}" for joint in ("::", ".", "/", "new ", "package:", "dart:"))

    def by_ending(tree: Locations) -> set[str]:
        """`app.dart::main` may stand for `app.dart::::.main` or `app.dart::.main`."""
        names, last = tree.name.names, text.rpartition("::")[2]
        near = (n for n in compress(names, containing(names, last).tolist()) if n.endswith(last))
        return {
            name
            for name in near
            if name.endswith(endings) or _TOP_LEVEL.sub("::", name).endswith(endings)
        }

    def by_pattern(tree: Locations) -> set[str]:
        units = np.flatnonzero(match_locations(tree, [parse_pattern(text)])).tolist()
        return set(map(tree.name.text, units))

    searches = (search(tree) for search in (by_ending, by_pattern) for tree in trees)
    found = next(filter(None, searches), None)
    if not found:
        raise QueryError(f"no package, library, class or function matches {text!r}")
    # A constructor or a stub may be named after its class, and a match includes what is inside it.
    first, *others = sorted(found, key=lambda name: (len(name), name))
    if rivals := [
        name for name in others if not name.startswith((f"{first}.", f"{first}::", f"{first}/"))
    ]:
        listed = name_some([first, *rivals])
        raise QueryError(f"{text!r} matches several units; name one of {listed}")
    return first


def _inside(locations: Locations, stacks: Stacks, name: str) -> Mask:
    """Which nodes of a tree of units are the named unit, or within it."""
    is_named = which(name.__eq__, locations.name.names)
    inside_until = np.maximum.accumulate(stacks.subtree_end * is_named[stacks.location])
    is_inside: Mask = inside_until > np.arange(len(stacks))
    return is_inside


def _name_of(graph: Graph, node: int) -> str:
    if graph.is_definition[node]:
        return graph.locations.name.text(graph.unit[node])
    return short_name(graph, node)

"""The largest single objects, with their owners."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.keys import Keys
from proflens.analysis.rank import Sort, largest, sort_row
from proflens.analysis.retention import dominator_tree
from proflens.analysis.selection import Selection
from proflens.analysis.summary import Report, report_fields
from proflens.model.errors import QueryError
from proflens.model.graph import Graph
from proflens.model.profile import ProfileData
from proflens.model.query import Query

_LONGEST_NAME = 200


class Object(NamedTuple):
    name: str
    """For a string, its text; at most 200 characters."""
    type: str
    self: int
    retained: int
    owner: str
    """Its program unit; or on a live heap, the class of the object that dominates it."""
    id: int | None = None


@dataclass(frozen=True, repr=False)
class ObjectsValues(Report):
    total: int
    sort: Sort
    rows: tuple[Object, ...]
    more_rows: int


def short_name(graph: Graph, node: int) -> str:
    name = graph.name.text(node)
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def id_of(graph: Graph, node: int) -> int | None:
    return None if graph.ids is None else graph.ids.item(node)


def largest_objects(profile: ProfileData, query: Query, sort: Sort, limit: int) -> ObjectsValues:
    graph = profile.objects
    if graph is None:
        raise QueryError("this file does not list single objects; that needs a snapshot profile")
    selection = Selection(profile, query)
    tree = dominator_tree(profile, graph)
    retained = tree.retained(graph.size)
    sizes = (graph.size, retained)[sort_row(sort)]
    present = np.flatnonzero(sizes if selection.passes is None else sizes * selection.passes)
    chosen = largest(sizes, present, Keys.named(graph.name), limit)
    rows = tuple(
        Object(
            short_name(graph, node),
            graph.type.text(node),
            graph.size.item(node),
            retained.item(node),
            graph.locations.name.text(
                graph.unit[tree.dominator[node] if graph.dominators else node]
            ),
            id_of(graph, node),
        )
        for node, _ in chosen
    )
    total = selection.total().value.item()
    return ObjectsValues(
        *report_fields(profile, query), total, sort, rows, len(present) - len(rows)
    )

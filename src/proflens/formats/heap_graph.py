"""Parses and checks V8's flat arrays of nodes and edges, which Dart writes too."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from proflens.formats import json_input
from proflens.formats.integers_kernel import TOO_LARGE, parse_integers
from proflens.formats.long_integers_kernel import LARGEST, long_integers
from proflens.model.arrays import Counts, Indices
from proflens.model.background import Background
from proflens.model.errors import InputError
from proflens.model.tables import Category

INDEXED_EDGES = ("element", "hidden")


class _Meta(msgspec.Struct):
    node_fields: list[str]
    node_types: list[list[str] | str]
    edge_fields: list[str]
    edge_types: list[list[str] | str]


class _Header(msgspec.Struct):
    meta: _Meta


class _Document(msgspec.Struct):
    snapshot: _Header
    nodes: msgspec.Raw
    edges: msgspec.Raw
    strings: msgspec.Raw


class HeapGraph(NamedTuple):
    type: Category
    name: Category
    size: Counts
    first_edge: Indices
    target: Indices
    edge_type: Category
    edge_label: Counts
    """Each edge's name among those of the nodes; or for `INDEXED_EDGES`, its index."""
    ids: Counts | None

    def names_of(self, type_name: str) -> Iterator[str]:
        yield from self.name.take(np.flatnonzero(self.type.is_any(type_name))).texts()

    def targets_of(self, node: int) -> Indices:
        return self.target[self.first_edge[node] : self.first_edge[node + 1]]


def parse(data: memoryview, what: str, is_live_heap: bool = False) -> HeapGraph:
    """The objects of a live heap have ids, and its numbers may need more than 31 bits."""
    document = json_input.decode(data, _Document, what)
    meta, columns = document.snapshot.meta, partial(_columns, is_exact=is_live_heap)
    edges = Background(
        partial(columns, document.edges, "edges", meta.edge_fields, "type name_or_index to_node")
    )
    wanted = "type name self_size edge_count" + " id" * is_live_heap
    type_, name, size, edge_count, *ids = columns(document.nodes, "nodes", meta.node_fields, wanted)
    strings = json_input.decode(str(document.strings, "utf-8", "replace"), list[str], what)
    edge_type, edge_label, offset = edges.result()
    node_types, edge_types = _type_names(meta.node_types), _type_names(meta.edge_types)
    first_edge = np.concatenate(([0], np.cumsum(edge_count, dtype=np.int64)))
    if not len(size):
        raise InputError("the snapshot has no nodes")
    if first_edge[-1] != len(offset):
        raise InputError(f"the nodes claim {first_edge[-1]:,} edges, but there are {len(offset):,}")
    width = np.int32(len(meta.node_fields))
    _check_below(type_, len(node_types), "node", "type")
    _check_below(name, len(strings), "node", "name")
    _check_below(size, LARGEST // len(size) if is_live_heap else TOO_LARGE, "node", "size")
    _check_below(edge_type, len(edge_types), "edge", "type")
    _check_below(offset, min(len(size) * int(width), TOO_LARGE), "edge", "target")
    target = offset // width
    if (is_askew := target * width != offset).any():
        raise InputError(f"edge {is_askew.argmax()} points into the middle of a node")
    named = [kind for kind in edge_types if kind not in INDEXED_EDGES]
    is_named = Category(edge_type, edge_types).is_any(*(named if is_live_heap else ["property"]))
    _check_below(edge_label * is_named, len(strings), "edge", "name")
    return HeapGraph(
        Category(type_, node_types),
        Category(name, strings),
        size,
        first_edge.astype(np.int32),
        target,
        Category(edge_type, edge_types),
        edge_label,
        ids[0] if ids else None,
    )


def _columns(
    array: msgspec.Raw, what: str, fields: list[str], wanted: str, is_exact: bool
) -> list[Counts]:
    if missing := [name for name in wanted.split() if name not in fields]:
        raise InputError(f"the snapshot's {what} have no field {missing[0]!r}")
    text = np.frombuffer(array, np.uint8)
    numbers = parse_integers(text)
    if numbers is None or len(numbers) % len(fields):
        raise InputError(f"{what!r} must hold records of {len(fields)} whole numbers from 0 up")
    columns: dict[str, Counts] = {
        name: numbers[fields.index(name) :: len(fields)].copy() for name in wanted.split()
    }
    if is_exact and numbers.max(initial=0) == TOO_LARGE:
        rows, places = np.divmod(np.flatnonzero(numbers == TOO_LARGE), len(fields))
        exact = np.array(long_integers(text), np.int64)
        for name in columns.keys() & {"self_size", "id", "name_or_index"}:
            if (is_own := places == fields.index(name)).any():
                columns[name] = columns[name].astype(np.int64)
                columns[name][rows[is_own]] = exact[is_own]
    return list(columns.values())


def _type_names(types: list[list[str] | str]) -> list[str]:
    if not types or isinstance(types[0], str):
        raise InputError("the snapshot does not list its types")
    return types[0]


def _check_below(column: Counts, stop: int, record: str, field: str) -> None:
    if len(column) and column.max() >= stop:
        row = int((column >= stop).argmax())
        raise InputError(f"the {field} of {record} {row} is out of range ({column[row]:,})")

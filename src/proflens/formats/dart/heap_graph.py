"""Parses and checks the JSON of a snapshot profile: V8's flat arrays of nodes and edges."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from proflens.formats import json_input
from proflens.formats.integers_kernel import TOO_LARGE, parse_integers
from proflens.model.arrays import Indices
from proflens.model.background import Background
from proflens.model.errors import InputError
from proflens.model.tables import Category

_WHAT = "a snapshot profile"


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
    size: Indices
    first_edge: Indices
    target: Indices
    edge_codes: Indices
    """Each edge's name among those of the nodes; an empty one if it is not a property."""

    def names_of(self, type_name: str) -> Iterator[str]:
        yield from map(self.name.text, np.flatnonzero(self.type.is_any(type_name)).tolist())

    def targets_of(self, node: int) -> Indices:
        return self.target[self.first_edge[node] : self.first_edge[node + 1]]


def parse(data: memoryview) -> HeapGraph:
    document = json_input.decode(data, _Document, _WHAT)
    meta = document.snapshot.meta
    edges = Background(
        partial(_columns, document.edges, "edges", meta.edge_fields, "type name_or_index to_node")
    )
    type_, name, size, edge_count = _columns(
        document.nodes, "nodes", meta.node_fields, "type name self_size edge_count"
    )
    strings = json_input.decode(str(document.strings, "utf-8", "replace"), list[str], _WHAT)
    edge_type, edge_name, offset = edges.result()
    node_types, edge_types = _type_names(meta.node_types), _type_names(meta.edge_types)
    first_edge = np.concatenate(([0], np.cumsum(edge_count, dtype=np.int64)))
    if not len(size):
        raise InputError("the snapshot has no nodes")
    if first_edge[-1] != len(offset):
        raise InputError(f"the nodes claim {first_edge[-1]:,} edges, but there are {len(offset):,}")
    width = np.int32(len(meta.node_fields))
    _check_below(type_, len(node_types), "node", "type")
    _check_below(name, len(strings), "node", "name")
    _check_below(size, TOO_LARGE, "node", "size")
    _check_below(edge_type, len(edge_types), "edge", "type")
    _check_below(offset, len(size) * int(width), "edge", "target")
    target = offset // width
    if (is_askew := target * width != offset).any():
        raise InputError(f"edge {is_askew.argmax()} points into the middle of a node")
    is_property = Category(edge_type, edge_types).is_any("property")
    edge_name *= is_property
    _check_below(edge_name, len(strings), "edge", "name")
    edge_name += ~is_property * np.int32(len(strings))
    strings.append("")
    return HeapGraph(
        Category(type_, node_types),
        Category(name, strings),
        size,
        first_edge.astype(np.int32),
        target,
        edge_name,
    )


def _columns(array: msgspec.Raw, what: str, fields: list[str], wanted: str) -> list[Indices]:
    if missing := [name for name in wanted.split() if name not in fields]:
        raise InputError(f"the snapshot's {what} have no field {missing[0]!r}")
    numbers = parse_integers(np.frombuffer(array, np.uint8))
    if numbers is None or len(numbers) % len(fields):
        raise InputError(f"{what!r} must hold records of {len(fields)} whole numbers from 0 up")
    return [numbers[fields.index(name) :: len(fields)].copy() for name in wanted.split()]


def _type_names(types: list[list[str] | str]) -> list[str]:
    if not types or isinstance(types[0], str):
        raise InputError("the snapshot does not list its types")
    return types[0]


def _check_below(column: Indices, stop: int, record: str, field: str) -> None:
    if len(column) and column.max() >= stop:
        row = int((column >= stop).argmax())
        raise InputError(f"the {field} of {record} {row} is out of range ({column[row]:,})")

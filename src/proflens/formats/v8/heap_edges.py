"""Which references of a heap snapshot keep an object alive, and what they are called."""

import re

import numpy as np

from proflens.formats.heap_graph import INDEXED_EDGES, HeapGraph
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.graph_kernel import breadth_first

_IN_WEAK_MAP = " pair in WeakMap (table @"
_TABLE_ID = re.compile(r"(\d{1,18})\)$")


def edge_name(graph: HeapGraph, edge: int) -> str:
    if edge < graph.first_edge[1]:
        return ""  # The root's edges are only numbered.
    label = graph.edge_label.item(edge)
    if graph.edge_type.text(edge) in INDEXED_EDGES:
        return f"[{label}]"
    name = graph.name.names[label]
    return "(value in a WeakMap)" if _IN_WEAK_MAP in name else name


def retaining_targets(graph: HeapGraph) -> Indices:
    """Follows the rules of Chrome's DevTools, and uses up `graph.target`.

    An edge that retains nothing is pointed at the root, which changes no path and no dominator.
    """
    target, of_root = graph.target, slice(0, graph.first_edge[1])
    # A shortcut repeats a longer path, except that the root's lead to the global objects.
    retains = ~graph.edge_type.is_any("weak", "shortcut")
    retains[of_root] = ~graph.edge_type.is_any("weak")[of_root]
    retains[_from_weak_tables(graph)] = False
    target *= retains
    # The engine's handles and stack also point at much of what the program itself keeps.
    is_programs = _kept_by_globals(graph)
    retains = np.repeat(is_programs, np.diff(graph.first_edge))
    retains |= (~is_programs)[target]
    retains[of_root] = True
    target *= retains
    return target


def _from_weak_tables(graph: HeapGraph) -> Integers:
    """A WeakMap's value has an edge from its key and one from the table. The key's is kept."""
    strings = graph.name.names
    pairs = [code for code, text in enumerate(strings) if _IN_WEAK_MAP in text]
    if not pairs or graph.ids is None:
        return np.empty(0, np.int64)
    table_of = np.full(len(strings) + 1, -1)
    table_of[pairs] = [
        int(n[1]) if (n := _TABLE_ID.search(strings[p][-20:])) else -1 for p in pairs
    ]
    edges = np.flatnonzero((table_of >= 0).take(graph.edge_label, mode="clip"))
    edges = edges[graph.edge_type.is_any("internal")[edges]]
    sources = np.searchsorted(graph.first_edge, edges, side="right") - 1
    from_tables: Integers = edges[table_of[graph.edge_label[edges]] == graph.ids[sources]]
    return from_tables


def _kept_by_globals(graph: HeapGraph) -> Mask:
    is_engines = graph.type.is_any("synthetic")
    for node in graph.targets_of(0).tolist():
        is_engines[node] &= graph.name.text(node) != "(Document DOM trees)"
    plain = np.zeros(len(is_engines), np.uint8)
    _, reached_by = breadth_first(graph.first_edge, graph.target, plain, is_engines.view(np.uint8))
    is_kept: Mask = (reached_by >= 0) & ~is_engines
    return is_kept

"""Which references of a heap snapshot keep an object alive, and what they are called."""

import re

import numpy as np

from proflens.formats.heap_graph import INDEXED_EDGES, HeapGraph
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.graph_kernel import breadth_first
from proflens.model.tables import Category
from proflens.model.texts_kernel import containing, rewritten

_IN_WEAK_MAP = " pair in WeakMap (table @"
_TABLE_ID = re.compile(r"(\d{1,18})\)$")


def edge_names(graph: HeapGraph, edges: Integers) -> Category:
    label = graph.edge_label[edges]
    # The root's edges are only numbered.
    is_nameless = edges < graph.first_edge[1]
    is_indexed = graph.edge_type.take(edges).is_any(*INDEXED_EDGES) & ~is_nameless
    is_named = ~(is_nameless | is_indexed)
    named = Category(label[is_named], graph.name.names).compact()
    is_value = containing(named.names, _IN_WEAK_MAP)
    names = rewritten(named.names, is_value, lambda _: "(value in a WeakMap)")
    indices, index = np.unique(label[is_indexed], return_inverse=True)
    codes = np.zeros(len(edges), np.int32)
    codes[is_named], codes[is_indexed] = named.codes + 1, index + 1 + len(names)
    return Category(codes, ["", *names, *map("[{}]".format, indices.tolist())])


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
    pairs = np.flatnonzero(containing(strings, _IN_WEAK_MAP)).tolist()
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

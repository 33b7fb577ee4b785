"""Finds the program's units among a snapshot's objects, and gives every object an owner."""

from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from proflens.formats.dart.graph_kernel import first_targets, parents_first, spread_owners
from proflens.formats.dart.names import Cleaner, package_of
from proflens.formats.heap_graph import HeapGraph
from proflens.model.arrays import Indices, Mask, constant, number_rows, slices_of
from proflens.model.problems import ProblemLog
from proflens.model.size import FIRST_NAMES, ROOT, SHARED, STUBS, UNKNOWN, Units, levels_of
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Tag
from proflens.model.texts_kernel import containing

_KINDS = {
    "Library": Tag.LIBRARY,
    "Class": Tag.CLASS,
    "PatchClass": Tag.CLASS,
    "Field": Tag.OTHER,
    "Function": Tag.FUNCTION,
    "Code": Tag.FUNCTION,
}
_EDGES = (
    *("library_", "owner_", "data_", "parent_function_", "wrapped_class_", "patched_class_"),
    *("<instructions>", "owned_scripts_"),
)
_NONE = -1


class Attribution(NamedTuple):
    units: Units
    owner: Indices
    is_definition: Mask


def attribute(graph: HeapGraph, cleaner: Cleaner, problems: ProblemLog) -> Attribution:
    structure = _Structure(graph)
    units, unit_of = structure.build_units(cleaner, problems)
    # The spread's cost grows with the tree's depth, and listing the levels holds that to its limit.
    list(levels_of(units.parent))
    instructions = structure.edges["<instructions>"]
    has_code = structure.is_type("Code") & (instructions != _NONE)
    pins = [(structure.nodes, unit_of), (instructions[has_code], unit_of[has_code])]
    script_lists = structure.edges["owned_scripts_"]
    for row in np.flatnonzero(structure.is_type("Library") & (script_lists != _NONE)):
        scripts = graph.targets_of(script_lists[row])
        scripts = scripts[structure.is_type("Script", of=scripts)]
        pins.append((scripts, constant(unit_of[row], len(scripts))))
    pinned, pinned_unit = map(np.concatenate, zip(*pins, strict=True))
    owner = spread_owners(graph.first_edge, graph.target, units.parent, pinned, pinned_unit)
    owner[owner == ROOT] = SHARED
    owner[owner == _NONE] = UNKNOWN
    is_definition = np.zeros(len(owner), np.bool_)
    is_definition[structure.nodes] = True
    return Attribution(units, owner, is_definition)


class _Structure:
    """The objects that stand for units. Arrays have a row for each, in the snapshot's order."""

    def __init__(self, graph: HeapGraph) -> None:
        self._graph = graph
        every_node = np.arange(len(graph.size), dtype=np.int32)
        slots = {name: slot for slot, name in enumerate(_EDGES)}
        slot_of_name = map(slots.get, graph.name.names, repeat(_NONE))
        self._slot_of_name = np.fromiter(slot_of_name, np.int32, len(graph.name.names))
        is_unit = self.is_type(*_KINDS, of=every_node)
        # If a kind of member is missing altogether, another type with an owner has replaced it.
        if not {"Function", "Field", "Code"} <= set(graph.type.names):
            has_owner = self._edges_of(every_node)["owner_"] != _NONE
            is_unit |= has_owner & ~self.is_type("TypeParameter", of=every_node)
        self.nodes = every_node[is_unit]
        self.edges = self._edges_of(self.nodes)

    def _edges_of(self, nodes: Indices) -> dict[str, Indices]:
        graph = self._graph
        targets = first_targets(
            nodes, graph.first_edge, graph.edge_label, graph.target, self._slot_of_name, len(_EDGES)
        )
        return dict(zip(_EDGES, targets, strict=True))

    def is_type(self, *names: str, of: Indices | None = None) -> Mask:
        nodes = self.nodes if of is None else of
        types = self._graph.type
        is_named: Mask = Category(types.codes[nodes], types.names).is_any(*names) & (nodes != _NONE)
        return is_named

    def build_units(self, cleaner: Cleaner, problems: ProblemLog) -> tuple[Units, Indices]:
        """The tree, and each row's unit."""
        libraries = np.flatnonzero(self.is_type("Library"))
        uris = [cleaner.library(self._graph.name.text(node)) for node in self.nodes[libraries]]
        packages = list(dict.fromkeys(package_of(uri) for uri in uris if package_of(uri) != uri))
        # A draft tree: the fixed units, then one entry for each row, then the packages. An entry
        # with label 0 is the same unit as its parent.
        first, stop = len(FIRST_NAMES), len(FIRST_NAMES) + len(self.nodes)
        parent, label = np.zeros((2, stop + len(packages)), np.int32)
        kind = np.full(len(parent), Tag.LIBRARY, np.int32)
        parent[first:stop], is_alias = self._parents(first, problems)
        kinds = [_KINDS.get(name, Tag.OTHER) for name in self._graph.type.names]
        kind[first:stop] = np.array(kinds)[self._graph.type.codes[self.nodes]]
        kind[stop:] = Tag.PACKAGE

        raw = self._graph.name.take(self.nodes[~is_alias]).compact()
        parts = FIRST_NAMES, cleaner.names(raw.names), uris, packages
        codes, names = Category.of(chain(*parts))
        fixed, cleaned, of_uris, of_packages = (codes[r] for r in slices_of([*map(len, parts)]))
        label[:first], label[first:stop][~is_alias] = fixed, cleaned[raw.codes]
        label[first + libraries], label[stop:] = of_uris, of_packages
        entry_of = {package: entry for entry, package in enumerate(packages, stop)}
        parent[first + libraries] = [
            ROOT if package_of(uri) == uri else entry_of[package_of(uri)] for uri in uris
        ]
        order, cycles = parents_first(parent, UNKNOWN)
        for _ in range(cycles):
            problems.add("owner-cycle", "objects that own each other were put under @unknown")
        builder = StackBuilder(len(parent))
        unit_of = np.empty(len(parent), np.int32)
        unit_of[order] = builder.add_from_tree(parent, label, order, constant(ROOT, len(order)))
        unit_parent, unit_label = builder.in_order_made()
        # A field and a function may share a name, and the unit is what came first.
        _, makers = number_rows(unit_of[order])
        units = Units(unit_parent, Category(unit_label, names).texts(), kind[order[makers]])
        return units, unit_of[first:stop]

    def _parents(self, first: int, problems: ProblemLog) -> tuple[Indices, Mask]:
        """Each row's parent in the draft tree, and whether it only stands for that parent."""
        edges, is_type = self.edges, self.is_type
        holder = edges["owner_"].copy()
        is_class, is_patch, is_code = is_type("Class"), is_type("PatchClass"), is_type("Code")
        holder[is_class] = edges["library_"][is_class]
        wrapped = edges["wrapped_class_"]
        holder[is_patch] = np.where(wrapped != _NONE, wrapped, edges["patched_class_"])[is_patch]
        is_closure = is_type("Function") & is_type("ClosureData", of=edges["data_"])
        holder[is_closure] = self._edges_of(edges["data_"][is_closure])["parent_function_"]
        graph = self._graph
        names = graph.names_of("Function")
        if not is_closure.any() and containing(names, "<anonymous closure").any():
            problems.add(
                "unknown-layout",
                "no closure names its function, perhaps from a newer SDK; closures are listed "
                "under their classes, and the total is exact",
            )
        has_unit = np.where(
            is_code, is_type("Function", "Class", of=holder), is_type(*_KINDS, of=holder)
        )
        parent = np.where(has_unit, first + np.searchsorted(self.nodes, holder), UNKNOWN)
        # The VM's own classes have no library, and its stubs belong to nothing or to a type.
        is_unowned = (holder == _NONE) | is_type("Null", of=holder)
        if (is_class & has_unit).any():
            parent[is_class & is_unowned] = ROOT
        types = [name for name in graph.type.names if "Type" in name]
        if (edges["owner_"] != _NONE).any():
            parent[is_code & (is_unowned | is_type(*types, of=holder))] = STUBS
        parent[~is_type(*_KINDS)] = UNKNOWN
        parent[is_type("Library")] = ROOT
        for row in np.flatnonzero(parent == UNKNOWN).tolist():
            problems.add("unknown-owner", self._describe_orphan(row, holder[row]))
        return parent.astype(np.int32), is_patch | (is_code & is_type("Function", of=holder))

    def _describe_orphan(self, row: int, holder: int) -> str:
        types = self._graph.type
        fault = "no owner" if holder == _NONE else f"an owner of unknown type {types.text(holder)}"
        if types.text(self.nodes[row]) not in _KINDS:
            fault = "a type that is not known"
        return (
            f"a {types.text(self.nodes[row])} has {fault}, perhaps from a newer SDK; "
            "its bytes are under @unknown, and the total is exact"
        )

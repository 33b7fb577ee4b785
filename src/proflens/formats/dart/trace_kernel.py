# cython: boundscheck=True, wraparound=True
"""Follows a precompiler trace's tokens into nodes and edges. Compiled."""

from typing import Any

import cython

from proflens.formats.dart.names import Cleaner, add_library, split_functions
from proflens.model.errors import InputError
from proflens.model.graph import DYNAMIC_CALL
from proflens.model.size import ROOT, SHARED, UnitBuilder, Units
from proflens.model.tables import Tag

TABLE_CALL = "table call"

_EXTRACTOR = "[tear-off-extractor] "
_RECORD = 4
_CLASS, _FIELD, _FUNCTION = Tag.CLASS, Tag.OTHER, Tag.FUNCTION

_Unit = tuple[Any, int]
"""What tells it from every other, and its row among the units that are shown."""


@cython.final
@cython.cclass
class TraceWalk:
    """Units are told apart by their raw names, as private keys are part of a selector."""

    _shown: UnitBuilder
    unit_of_node = cython.declare(list[int], visibility="readonly")
    calls = cython.declare(dict[int, tuple[str, str]], visibility="readonly")
    edges = cython.declare(list[int], visibility="readonly")
    _records: list[Any]
    _strings: list[str]
    _cleaner: Cleaner
    _top_level: str
    _libraries: dict[str, _Unit]
    _entities: dict[int, _Unit]
    _members: dict[int, dict[str, _Unit]]
    _raw_units: cython.Py_ssize_t
    _selector_of_dispatched: dict[int, int]
    _node_of: dict[object, int]
    _allocated: dict[int, None]

    def __init__(
        self, records: list[Any], strings: list[str], cleaner: Cleaner, top_level: str
    ) -> None:
        self._records, self._strings = records, strings
        self._cleaner, self._top_level = cleaner, top_level
        self._libraries, self._entities, self._members, self._raw_units = {}, {}, {}, 0
        self._selector_of_dispatched, self._node_of, self._allocated = {}, {}, {}
        self._shown, self.unit_of_node, self.calls, self.edges = UnitBuilder(), [SHARED], {}, []

    def follow_tokens(self, trace: list[Any]) -> None:
        current, node_of_entity = 0, {}
        tokens, add = iter(trace), self.edges.extend
        while (token := next(tokens)) != "E":
            if isinstance(token, int):
                if token not in node_of_entity:
                    node_of_entity[token] = self._unit_node(self._entity(token))
                    if self._records[_RECORD * token] == "C":
                        self._allocated[self._entity(token)[0]] = None
                add((current, node_of_entity[token]))
            elif token == "C":
                current = self._unit_node(self._entity(_index(next(tokens))))
            elif token == "S":
                add((current, self._call_node(DYNAMIC_CALL, self._string(next(tokens)))))
            elif token == "T":
                add((current, self._call_node(TABLE_CALL, str(next(tokens)))))
            elif token == "R":
                current = 0
            else:
                raise InputError(f"the trace has an unknown token {token!r}")

    def units(self) -> Units:
        return self._shown.finish()

    def link_dispatch(self) -> None:
        """Adds the edges from call nodes to the methods of allocated classes that they reach."""
        for owner in self._allocated:
            members = self._members.get(owner, {})
            for name, (raw, shown) in members.items():
                if raw not in self._selector_of_dispatched:
                    continue
                selectors = [name]
                if not name.startswith("dyn:"):
                    selectors += [f"dyn:{name}"] * (f"dyn:{name}" not in members)
                    if name.startswith(("get:", _EXTRACTOR)):
                        bare = name.removeprefix("get:" if name[0] == "g" else _EXTRACTOR)
                        selectors += [bare, f"dyn:{bare}"]
                keys = [(TABLE_CALL, str(self._selector_of_dispatched[raw]))]
                node = self._unit_node((raw, shown))
                for key in keys + [(DYNAMIC_CALL, selector) for selector in selectors]:
                    if key in self._node_of:
                        self.edges += (self._node_of[key], node)

    @cython.cfunc
    def _entity(self, number: int) -> _Unit:
        if number in self._entities:
            return self._entities[number]
        first = _RECORD * _index(number)
        tag, holder = self._records[first], self._records[first + 1]
        name_index, selector = self._records[first + 2], self._records[first + 3]
        name = self._string(name_index)
        if tag == "C":
            uri = self._string(holder)
            if uri not in self._libraries:
                self._libraries[uri] = self._new_unit(add_library(self._shown, uri))
            unit = self._child(self._libraries[uri], name or self._top_level, _CLASS)
        elif tag == "V":
            unit = self._child(self._class(_index(holder)), name, _FIELD)
        elif tag in ("S", "F"):
            unit = self._class(_index(holder))
            parts = split_functions(name)
            if parts[-1] == "FfiTrampoline":
                parts[-1] += f"@{_RECORD * number}"
            for part in parts:
                unit = self._child(unit, part, _FUNCTION)
            if tag == "F" or unit[0] in self._selector_of_dispatched:
                self._selector_of_dispatched[unit[0]] = int(selector)
        else:
            raise InputError(f"entity {number} of the trace has an unknown type {tag!r}")
        self._entities[number] = unit
        return unit

    @cython.cfunc
    def _class(self, number: int) -> _Unit:
        if self._records[_RECORD * number] != "C":
            raise InputError(f"entity {number} of the trace should be a class")
        return self._entity(number)

    @cython.cfunc
    def _child(self, parent: _Unit, name: str, kind: Tag) -> _Unit:
        members = self._members.setdefault(parent[0], {})
        if name not in members:
            shown = self._shown.child(parent[1], self._cleaner.name(name), kind)
            members[name] = self._new_unit(shown)
        return members[name]

    @cython.cfunc
    def _new_unit(self, shown: int) -> _Unit:
        self._raw_units += 1
        return self._raw_units, shown

    @cython.cfunc
    def _string(self, index: int | str) -> str:
        return self._strings[_index(index)]

    @cython.cfunc
    def _unit_node(self, keyed: _Unit) -> int:
        key, unit = keyed
        node = self._node_of.setdefault(key, len(self.unit_of_node))
        if node == len(self.unit_of_node):
            self.unit_of_node.append(unit)
        return node

    @cython.cfunc
    def _call_node(self, kind: str, selector: str) -> int:
        node = self._unit_node(((kind, selector), ROOT))
        self.calls[node] = (kind, self._cleaner.restore(selector))
        return node


@cython.cfunc
def _index(value: int | str) -> int:
    if isinstance(value, str) or value < 0:
        raise IndexError(value)
    return value

"""Reads the stacks that a Memthol dump spells out, which are most of its bytes. Compiled."""

import re

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s
from cython.cimports.proflens.wire.cursor import Cursor, cursor_over, read_u8

from proflens.formats.ocaml import Place
from proflens.model import limits
from proflens.model.arrays import Indices, constant, with_room
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Stacks

_QUOTE = cython.declare(cython.int, ord("`"))
_CLOSE = cython.declare(cython.int, ord("]"))
_SPACE = cython.declare(cython.int, ord(" "))
_ENTRY = re.compile(
    rb"`([^`]*)`\s*:\s*(\d{1,9})\s*:\s*(\d{1,9})\s*-\s*(\d{1,9})\s*#\s*(\d{1,9})\s*"
)


@cython.final
@cython.cclass
class StackReader:
    """Numbers stacks in the order they are read. An entry is a location and its repeats."""

    places = cython.declare(dict[Place, int], visibility="readonly")
    _entry_numbers: dict[bytes, int]
    _entries: list[tuple[int, int]]
    _listed: I32s  # the entries of every stack, end to end
    _stops: list[int]

    def __init__(self) -> None:
        self.places = {}
        self._entry_numbers = {}
        self._entries = []
        self._listed = np.empty(1024, np.int32)
        self._stops = [0]

    def read(self, data: bytes, position: int) -> tuple[int, int] | None:
        """Reads entries and the closing bracket: the stack's number and end, if it is whole."""
        first: cython.Py_ssize_t
        used: cython.Py_ssize_t = self._stops[len(self._stops) - 1]
        cursor: Cursor = cursor_over(data)
        at = cython.address(cursor)
        cursor.position = position
        byte: cython.longlong = read_u8(at)
        while byte <= _SPACE and not cursor.overrun:
            byte = read_u8(at)
        while byte == _QUOTE:
            first = cursor.position - 1
            while read_u8(at) != _QUOTE and not cursor.overrun:
                pass
            byte = read_u8(at)
            while byte != _QUOTE and byte != _CLOSE and not cursor.overrun:
                byte = read_u8(at)
            text = data[first : cursor.position - 1]
            entry = self._entry_numbers.get(text)
            if entry is None and (entry := self._add_entry(text)) is None:
                return None
            if used == self._listed.shape[0]:
                self._listed = with_room(self._listed, used, used + 1)
            self._listed[used] = entry
            used += 1
        if byte != _CLOSE:
            return None
        self._stops.append(used)
        return len(self._stops) - 2, cursor.position

    def tree(self, site_first: bool, input_bytes: int) -> tuple[Stacks, Indices]:
        """The tree, and the node of each numbered stack."""
        location, repeats = np.array(self._entries, np.int32).reshape(-1, 2).T
        bounds = np.array(self._stops)
        listed = np.asarray(self._listed)[: bounds[len(bounds) - 1]]
        step = -1 if site_first else 1
        if site_first:
            listed, bounds = listed[::-1], len(listed) - bounds[::-1]
        stops = np.concatenate(([0], np.cumsum(repeats[listed], dtype=np.int64)))[bounds]
        deepest, expanded = int(np.diff(stops).max(initial=0)), int(stops.max())
        limits.STACK_DEPTH.check(deepest)
        limits.check_expansion(expanded, expanded, input_bytes)
        builder = StackBuilder()
        nodes = np.empty(len(stops) - 1, np.int32)
        builder.add_changes(
            np.zeros(deepest + 1, np.int32),
            constant(0, len(nodes)),
            stops[1:].astype(np.int32),
            np.repeat(location[listed], repeats[listed]),
            nodes,
        )
        return builder.stacks(nodes), nodes[::step]

    def _add_entry(self, text: bytes) -> int | None:
        found = _ENTRY.fullmatch(text)
        if not found:
            return None
        file, *numbers = found.groups()
        line, column, end_column, repeats = map(int, numbers)
        place = ("", file.decode(errors="replace"), line, column, end_column)
        self._entries.append((self.places.setdefault(place, len(self.places) + 1), repeats))
        return self._entry_numbers.setdefault(text, len(self._entries) - 1)

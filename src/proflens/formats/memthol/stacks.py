"""Turns the stacks that a Memthol dump spells out into a prefix tree."""

from array import array

import numpy as np

from proflens.formats.memthol import grammar
from proflens.formats.ocaml import Place
from proflens.model import limits
from proflens.model.arrays import Indices, constant
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Stacks


class StackTexts:
    def __init__(self) -> None:
        self.places: dict[Place, int] = {}
        self._stack_numbers: dict[bytes, int] = {}
        self._stacks: list[array[int]] = []
        self._entry_numbers: dict[bytes, int] = {}
        self._entries: list[tuple[int, int]] = []  # location, times repeated

    def number(self, text: bytes) -> int | None:
        """The same number for the same text, or None if it is not a stack."""
        number = self._stack_numbers.get(text)
        if number is None:
            entries = grammar.split_stack(text)
            if entries is None:
                return None
            if not all(map(self._add_entry, sorted(set(entries).difference(self._entry_numbers)))):
                return None
            number = self._stack_numbers[text] = len(self._stacks)
            self._stacks.append(array("i", map(self._entry_numbers.__getitem__, entries)))
        return number

    def tree(self, site_first: bool, input_bytes: int) -> tuple[Stacks, Indices]:
        """The tree, and the node of each numbered stack."""
        location, repeats = np.array(self._entries, np.int32).reshape(-1, 2).T
        entries = np.frombuffer(
            b"".join(stack[::-1] if site_first else stack for stack in self._stacks), np.int32
        )
        entry_stops = np.cumsum([len(stack) for stack in self._stacks], dtype=np.int64)
        stops = np.concatenate(([0], np.cumsum(repeats[entries], dtype=np.int64)))[entry_stops]
        deepest = int(np.diff(stops, prepend=0).max(initial=0))
        limits.STACK_DEPTH.check(deepest)
        expanded = int(stops.max(initial=0))
        limits.check_expansion(expanded, input_bytes)
        limits.STACK_NODES.check(expanded)
        builder = StackBuilder()
        nodes = np.empty(len(stops), np.int32)
        builder.add_changes(
            np.zeros(deepest + 1, np.int32),
            constant(0, len(stops)),
            stops.astype(np.int32),
            np.repeat(location[entries], repeats[entries]),
            nodes,
        )
        return builder.stacks(nodes), nodes

    def _add_entry(self, entry: bytes) -> bool:
        parsed = grammar.parse_entry(entry)
        if parsed is None:
            return False
        file, line, column, end_column, repeats = parsed
        place = ("", file, line, column, end_column)
        self._entry_numbers[entry] = len(self._entries)
        self._entries.append((self.places.setdefault(place, len(self.places) + 1), repeats))
        return True

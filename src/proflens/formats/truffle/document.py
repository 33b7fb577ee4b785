"""One JSON report as columns, with a row for each context, thread, node or traced element."""

from collections.abc import Iterator
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from proflens.formats import json_input
from proflens.formats.truffle.fields import Field, Role
from proflens.formats.truffle.scan_kernel import Scanner
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.errors import InputError
from proflens.model.places import locations_of
from proflens.model.problems import Problem
from proflens.model.tables import Category, Locations, Tag
from proflens.model.texts_kernel import number_texts

UNKNOWN_NAME = "<Unknown>"
LARGEST_SUM = 2**62

_Shape = TypeVar("_Shape")
_Scalar = str | float | None


class Listed(NamedTuple):
    """A list of numbers in some of the rows."""

    row: Indices
    tier: Indices
    value: Integers

    def and_then(self, other: "Listed") -> "Listed":
        return Listed._make(np.concatenate([self[n], other[n]]) for n in range(len(self)))


class _Section(msgspec.Struct, gc=False):
    path: str | None = None
    source_name: str | None = None
    language: str | None = None
    start_line: int | None = None
    start_column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


class Document:
    def __init__(self, scanner: Scanner, offset: int, damage: Problem | None) -> None:
        self._scanner = scanner
        self.offset = offset
        self.damage = damage
        self.parent, self.role = scanner.rows()

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def tool(self) -> _Scalar:
        return self.values(Field.TOOL, [0])[0]

    @property
    def is_sampler(self) -> bool:
        """A cut document may not have come to its `tool`."""
        return self.tool == "cpusampler" or (not self.tool and self.role.max() == Role.NODE)

    @cached_property
    def is_empty(self) -> bool:
        return not self.counts(Field.SELF_HIT_COUNT if self.is_sampler else Field.COUNT).value.any()

    @cached_property
    def is_whole(self) -> Mask:
        """Which rows were read to their end."""
        is_whole = np.ones(len(self), np.bool_)
        row = self._scanner.open_row
        while row:
            is_whole[row], row = False, self.parent.item(row)
        return is_whole

    def counts(self, field: Field) -> Listed:
        """Of whole rows."""
        row, tier, value = self._scanner.entries(field)
        if field != Field.SELF_HIT_TIMES and value.sum(dtype=np.float64) > LARGEST_SUM:
            raise InputError(f"the values of {field.name.lower()} are too large to be counts")
        is_kept = self.is_whole[row] if self.damage else slice(None)
        return Listed(row[is_kept], tier[is_kept], value[is_kept])

    def by_state(self, interpreted: Field, compiled: Field) -> Listed:
        """As if they were the tiers 0 and 1."""
        first, second = self.counts(interpreted), self.counts(compiled)
        return first.and_then(second._replace(tier=second.tier + 1))

    def column(self, field: Field, missing: int = 0) -> Integers:
        """A count for each row."""
        counts = self.counts(field)
        column = np.full(len(self), missing, np.int64)
        column[counts.row] = counts.value
        return column

    def values(self, field: Field, rows: list[int]) -> list[_Scalar]:
        """Of a key that is kept as text."""
        return [self._texts[code] for code in self._codes(field)[rows].tolist()]

    def locations(self, is_located: Mask) -> tuple[Locations, Indices]:
        """The distinct pairs of name and section, and each row's; 0 for the rows left out."""
        sections = _decode(self._scanner.sections(), b"{}", list[_Section])
        keys = self._codes(Field.ROOT_NAME) << 32 | self._codes(Field.SOURCE_SECTION)
        pairs, pair_of_row = np.unique(keys[is_located], return_inverse=True)
        names = [UNKNOWN_NAME if text is None else str(text) for text in self._texts]
        sections = list(map(sections.__getitem__, (pairs & 0xFFFFFFFF).tolist()))
        codes, places = number_texts(_places(Category(pairs >> 32, names).texts(), sections))
        location = np.zeros(len(self), np.int32)
        location[is_located] = codes[pair_of_row] + 1
        return locations_of(places), location

    @cached_property
    def _texts(self) -> list[_Scalar]:
        return _decode(self._scanner.texts(), b"null", list[_Scalar])

    def _codes(self, field: Field) -> Integers:
        row, _, code = self._scanner.entries(field)
        codes = np.zeros(len(self), np.int64)
        codes[row] = code
        return codes


def _decode(texts: list[bytes], missing: bytes, shape: type[_Shape]) -> _Shape:
    array = b"[%b]" % b",".join([missing, *texts[1:]])
    return json_input.decode(array.decode(errors="replace"), shape, "Truffle's JSON")


def _places(names: list[str], sections: list[_Section]) -> Iterator[Any]:
    """Plain tuples with the fields of `Place`, which would take several times as long to make."""
    return zip(
        names,
        [each.path or each.source_name or "" for each in sections],
        [each.start_line or 0 for each in sections],
        [each.start_column or 0 for each in sections],
        [each.end_line or 0 for each in sections],
        [each.end_column or 0 for each in sections],
        repeat(Tag.FUNCTION.value),
        [each.language or "" for each in sections],
        repeat(""),
        strict=False,
    )

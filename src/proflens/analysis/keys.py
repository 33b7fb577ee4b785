"""What names the rows of a report: one key, or those of all the rows as columns."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Indices, constant
from proflens.model.tables import Category
from proflens.model.texts_kernel import which

Rows = NDArray[np.integer[Any]]


class Key(NamedTuple):
    name: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def order(self) -> tuple[str, str, int, int]:
        return self.name, self.file or "", self.line or 0, self.column or 0


@dataclass(frozen=True)
class Keys:
    """Called with a row, it gives that row's key. What a key lacks is empty or 0 here."""

    name: Category
    file: Category
    line: Indices
    column: Indices

    @classmethod
    def named(cls, name: Category) -> "Keys":
        zero = constant(0, len(name.codes))
        return cls(name, Category(zero, [""]), zero, zero)

    @classmethod
    def of(cls, keys: Iterable[Key]) -> "Keys":
        rows = [key.order() for key in keys]
        name, file = Category.of(row[0] for row in rows), Category.of(row[1] for row in rows)
        line, column = np.array([row[2:] for row in rows], np.int32).reshape(-1, 2).T
        return cls(name, file, line, column)

    @classmethod
    def joined(cls, parts: Sequence["Keys"]) -> "Keys":
        """End to end. Equal texts have one code."""
        return cls(
            Category.joined([part.name for part in parts]),
            Category.joined([part.file for part in parts]),
            np.concatenate([part.line for part in parts]),
            np.concatenate([part.column for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.line)

    def __call__(self, row: int) -> Key:
        line, column = self.line.item(row), self.column.item(row)
        return Key(self.name.text(row), self.file.text(row) or None, line or None, column or None)

    def take(self, rows: Rows) -> "Keys":
        return Keys(self.name.take(rows), self.file.take(rows), self.line[rows], self.column[rows])

    def in_order(self, rows: Rows, most: int | None = None) -> Rows:
        """The rows by their keys, or only the first few."""
        if most is not None and most < len(rows):
            codes, names = self.name.take(rows).compact()
            last = heapq.nsmallest(most, names)[-1]
            rows = rows[which(last.__ge__, names)[codes]]
        keys = self.take(rows)
        order = np.lexsort((keys.column, keys.line, _ranks(keys.file), _ranks(keys.name)))
        return rows[order[:most]]


def _ranks(texts: Category) -> Indices:
    codes, names = texts.compact()
    ranks: Indices = Category.of([*sorted(names), *names]).codes[len(names) :].astype(np.int32)
    return ranks.take(codes)

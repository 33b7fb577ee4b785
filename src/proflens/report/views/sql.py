"""The result of a query, and the list of tables."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from proflens.model import limits
from proflens.model.problems import Problem
from proflens.report import machine, units
from proflens.report.document import Block, Column, Document, Line, Table, Text, line, printable
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import more_rows, note

if TYPE_CHECKING:
    import pyarrow as pa

_NUMBERS = (int, float, Decimal)


class Rows(Result):
    """It holds every row. Only text, Markdown and HTML stop after `n`, and they say so."""

    def __init__(
        self,
        table: "pa.Table",
        types: tuple[str, ...],
        problems: tuple[Problem, ...],
        n: int,
        as_rows: "Callable[[pa.Table], list[tuple[Any, ...]]]",
    ) -> None:
        self.columns: tuple[str, ...] = tuple(table.column_names)
        self.types = types
        """Of the columns, as DuckDB names them."""
        self.problems = problems
        self._table, self._n, self._as_rows = table, n, as_rows

    @cached_property
    def rows(self) -> list[tuple[Any, ...]]:
        """As Python values. Dates, times, intervals and blobs are text."""
        limits.RESULT_ROWS.check(len(self))
        return self._as_rows(self._table)

    def to_arrow(self) -> "pa.Table":
        return self._table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def to_json(self) -> str:
        names = self.columns
        return _as_json(
            {
                "columns": [{"name": n, "type": t} for n, t in zip(names, self.types, strict=True)],
                "rows": [dict(zip(names, row, strict=True)) for row in self.rows],
                "problems": machine.to_plain(self.problems),
            }
        )

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = json.loads(self.to_json())
        return plain

    def _data(self) -> Data:
        return Data(self.columns, [list(map(_for_csv, row)) for row in self.rows])

    def _document(self) -> Document:
        rows = (
            self._as_rows(self._table.slice(0, self._n)) if 0 < self._n < len(self) else self.rows
        )
        if not rows:
            return [line("No rows.")]
        columns = [
            Column(
                printable(name), "number" if any(type(v) in _NUMBERS for v in values) else "name"
            )
            for name, *values in zip(self.columns, *rows, strict=True)
        ]
        table = Table(columns, [list(map(_cell, row)) for row in rows])
        return [table, *more_rows(len(self) - len(rows))]


class TableInfo(NamedTuple):
    name: str
    row: str
    """What a row is."""
    rows: int
    columns: Mapping[str, str]
    """The type of each."""


@dataclass(frozen=True, repr=False)
class Schema(Result):
    kind: str
    """The part that a bare name refers to."""
    tables: tuple[TableInfo, ...]
    problems: tuple[Problem, ...]

    def _data(self) -> Data:
        rows = [(table.name, *pair) for table in self.tables for pair in table.columns.items()]
        return Data(("table", "column", "type"), rows)

    def _document(self) -> Document:
        blocks: list[Block] = []
        for table in self.tables:
            about = f"  {units.count(table.rows, 'row')}, each {table.row}"
            columns = ", ".join(f"{name} {kind}" for name, kind in table.columns.items())
            blocks += [
                Line([Text(table.name, "strong"), Text(about, "dim")]),
                line(columns),
                Line(),
            ]
        bare = f"costs is short for {self.kind}.costs, and so on."
        return [*blocks, note(f"Amounts are in bytes and nanoseconds; {bare}")]


def _cell(value: object) -> Text:
    if value is None or value == "":
        return Text("NULL" if value is None else "''", "dim")
    if isinstance(value, float):
        # Past 15 digits, a sum only shows the order in which it was added up.
        return Text(f"{value:.15g}" if math.isfinite(value) else str(_plain(value)))
    return Text(format(value, "f") if isinstance(value, Decimal) else str(_for_csv(value)))


def _for_csv(value: object) -> object:
    return _as_json(value) if isinstance(value, bool | list | tuple | dict) else value


def _as_json(value: object) -> str:
    """A decimal keeps all its digits, which the standard library cannot do."""
    import msgspec

    return msgspec.json.Encoder(decimal_format="number").encode(_plain(value)).decode()


def _plain(value: object) -> object:
    """JSON has no NaN or infinity, and only text as keys."""
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, Mapping):
        return {k if isinstance(k, str) else _cell(k).text: _plain(v) for k, v in value.items()}
    return list(map(_plain, value)) if isinstance(value, Sequence) else value

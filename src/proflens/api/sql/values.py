"""Gets values of any DuckDB type into Arrow, and from there into Python, with nothing lost."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import duckdb
import pyarrow as pa
from duckdb.sqltypes import DuckDBPyType

from proflens.api.sql.engine import database, quoted
from proflens.model.columns import unused_name

_WIDER_THAN_ARROW = ("uhugeint", "bignum")
_NOT_IN_ARROW = (*_WIDER_THAN_ARROW, "bit", "time with time zone", "union", "variant", "geometry")
# Python has no infinite dates, nanoseconds or months, so these are spelt as DuckDB spells them.
_NOT_IN_PYTHON = ("blob", "date", "time", "interval")
_MOST_DIGITS = 4000


def as_arrow(relation: duckdb.DuckDBPyRelation) -> pa.Table:
    names: dict[str, str] = {}
    for column in relation.columns:
        name = unused_name(column, names)
        names[name.lower()] = name
    table = _with_texts(relation, _NOT_IN_ARROW).to_arrow_table()
    columns = list(table.columns)
    for index, kind in enumerate(relation.types):
        # Any sum of integers has this type, which a data frame would hold as Python objects.
        if kind.id == "hugeint":
            with suppress(pa.ArrowInvalid):
                columns[index] = columns[index].cast(pa.int64())
    return pa.Table.from_arrays(columns, list(names.values()))


def as_rows(table: pa.Table, types: Sequence[str]) -> list[tuple[Any, ...]]:
    with database() as connection:
        connection.register("result", Stream(table))
        rows = _with_texts(connection.table("result"), _NOT_IN_PYTHON).fetchall()
    if wide := {index for index, kind in enumerate(types) if kind.lower() in _WIDER_THAN_ARROW}:
        return [
            tuple(
                int(value) if index in wide and value and len(value) < _MOST_DIGITS else value
                for index, value in enumerate(row)
            )
            for row in rows
        ]
    return rows


class Stream:
    """A table as a plain Arrow stream. Given the table itself, DuckDB would import pandas."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)


def _with_texts(
    relation: duckdb.DuckDBPyRelation, kinds: Collection[str]
) -> duckdb.DuckDBPyRelation:
    """With text for the types whose names start like one of `kinds`, however deep they lie."""
    wanted = [_replaced(kind, tuple(kinds)) for kind in relation.types]
    if not any(wanted):
        return relation
    return relation.project(
        ", ".join(
            f"CAST(#{number} AS {kind})" if kind else f"#{number}"
            for number, kind in enumerate(wanted, 1)
        )
    )


def _replaced(kind: DuckDBPyType, kinds: tuple[str, ...]) -> str | None:
    """None if the type stays as it is."""
    if kind.id.startswith(kinds):
        return "VARCHAR"
    if kind.id not in ("list", "array", "map", "struct", "tuple"):
        return None
    fields = [(name, each) for name, each in kind.children if isinstance(each, DuckDBPyType)]
    replaced = [_replaced(each, kinds) for _, each in fields]
    if not any(replaced):
        return None
    inner = [new or str(old) for new, (_, old) in zip(replaced, fields, strict=True)]
    if kind.id in ("list", "array"):
        return f"{inner[0]}[]"
    if kind.id == "map":
        return f"MAP({', '.join(inner)})"
    names = (quoted(name or f"v{number}") for number, (name, _) in enumerate(fields, 1))
    return f"STRUCT({', '.join(map(' '.join, zip(names, inner, strict=True)))})"

"""Answers a query, over only the tables that it names."""

import re
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa

from proflens.analysis.tables.catalogue import TABLES
from proflens.api.sql.engine import database, quoted
from proflens.api.sql.tables import Tables, usable_parts
from proflens.api.sql.values import Stream, as_arrow, as_rows
from proflens.model.errors import QueryError
from proflens.model.problems import Problem
from proflens.report.views.sql import Rows, Schema, TableInfo

if TYPE_CHECKING:
    from proflens.api.profile import Profile

# A column or an alias that is spelt like a table only costs the time to build that table.
_TABLE = re.compile(rf"\b(?:(\w+)\s*\.\s*)?({'|'.join(TABLES)})\b")
_CATALOGUE = re.compile(r"\bshow\s|\b(information_schema|duckdb_(views|columns|tables))\b")
_NO_TABLE = re.compile(r'Table with name "?(.*?)"? does not exist')


def answer(profile: "Profile", query: str, n: int) -> Rows:
    if not isinstance(n, int) or n < 0:
        raise QueryError(f"the number of rows must be 0 (all) or more, not {n!r}")
    tables, query = profile.tables, query.encode(errors="replace").decode().lstrip("\ufeff")
    with database() as connection:
        statements = connection.extract_statements(query)
        if any(each.type == duckdb.StatementType.SELECT for each in statements[:-1]):
            raise QueryError("only the last statement can be a SELECT, as there is one result")
        names = _named(query, tables, profile.parts)
        for name in names:
            _add(connection, name, tables[name])
        try:
            relation = connection.sql(query) if statements else None
        except duckdb.CatalogException as error:
            if missing := _NO_TABLE.search(str(error)):
                raise QueryError(_no_table(missing[1], tables, profile.parts)) from None
            raise
        if relation is None:
            raise QueryError("the query gives no result; end it with a SELECT")
        types = tuple(map(str, relation.types))
        table = as_arrow(relation)
    return Rows(table, types, _problems(profile, names), n, partial(as_rows, types=types))


def schema(profile: "Profile") -> Schema:
    """Of the parts that the filters make sense for."""
    tables, described = profile.tables, []
    kinds = [part.kind for part in usable_parts(profile)]
    names = [name for name in tables if tables.split(name)[0] in kinds]
    with database() as connection:
        for name in names:
            _add(connection, name, tables[name])
            view = connection.sql(f"FROM {name}")
            columns = dict(zip(view.columns, map(str, view.types), strict=True))
            row = TABLES[tables.split(name)[1]].row
            described.append(TableInfo(name, row, tables[name].num_rows, columns))
    return Schema(tables.kind, tuple(described), _problems(profile, names))


def _named(query: str, tables: Tables, kinds: tuple[str, ...]) -> list[str]:
    text = query.lower().replace('"', " ")
    found = [f"{kind}.{table}" if kind in kinds else table for kind, table in _TABLE.findall(text)]
    found += tables if _CATALOGUE.search(text) else ()
    return [name for name in dict.fromkeys(found) if name in tables]


def _add(connection: duckdb.DuckDBPyConnection, name: str, table: pa.Table) -> None:
    """Integers are widened, so that `duration * 1000` does not overflow."""
    kind, dot, _ = name.rpartition(".")
    held = f"arrow_{name.replace('.', '_')}"
    connection.register(held, Stream(table))
    columns = (
        f"{quoted(field.name)}{'::BIGINT' * pa.types.is_integer(field.type)} {quoted(field.name)}"
        for field in table.schema
    )
    if dot:
        connection.execute(f"CREATE SCHEMA IF NOT EXISTS {kind}")
    connection.execute(f"CREATE VIEW {name} AS SELECT {', '.join(columns)} FROM {held}")


def _no_table(name: str, tables: Tables, kinds: tuple[str, ...]) -> str:
    own = ", ".join(each for each in tables if "." not in each)
    others = " or ".join(f"{kind}.TABLE" for kind in kinds if kind != tables.kind)
    return f"there is no table {name[:80]!r}; use {own}" + f"; or {others}" * bool(others)


def _problems(profile: "Profile", names: Iterable[str]) -> tuple[Problem, ...]:
    kinds = dict.fromkeys(profile.tables.split(name)[0] for name in names) or [profile.tables.kind]
    return tuple(dict.fromkeys(p for kind in kinds for p in profile.data.part(kind).problems))

"""The command that answers SQL."""

from typing import Any

import click

from proflens.cli import options
from proflens.cli.options import ReportCommand
from proflens.cli.session import Session
from proflens.model import defaults
from proflens.model.errors import QueryError


@click.command(cls=ReportCommand)
@options.file_argument("file")
@click.argument("query", required=False)
@click.option("--tables", is_flag=True, help="List the tables and their columns.")
@options.rows(defaults.SQL_ROWS, "rows as text or Markdown")
@options.input_and_output
def sql(file: str, query: str | None, tables: bool, n: int, **given: Any) -> None:
    """Anything else? Ask in DuckDB's SQL.

    The view costs has each event with its location, and a column for each metric, in bytes and
    nanoseconds. A recording's parts are heap.costs, samples.costs and zones.costs. The filters
    apply first. JSON and CSV hold every row. With no query, the tables are listed.

    \b
    Examples:
      proflens sql app.ctf --tables
      proflens sql app.ctf --mine "SELECT file, sum(peak) FROM costs GROUP BY 1 ORDER BY 2 DESC"
      proflens sql game.tharsis "FROM frames ORDER BY duration DESC LIMIT 10" --csv
    """
    from proflens.formats.sql_extra import require

    session = Session(given)
    if tables and query is not None:
        raise QueryError("give a query or --tables, not both")
    require("SQL", "duckdb", "pyarrow")
    profile = session.open(file)
    session.show(profile.schema() if query is None else profile.sql(query, n=n))

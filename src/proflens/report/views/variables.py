from proflens.analysis.zones.variables import VariableRow, VariablesValues
from proflens.report import units
from proflens.report.document import Block, Chart, Column, Document, Line, Swatch, Table, Text, line
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, more_rows, note, shown_name, subject

_MOST_CHARTS = 4
_CHART_HEIGHT = 8


class Variables(VariablesValues, Result):
    """Each variable's statistics, and its course over time."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        return Data(VariableRow._fields[:-1], [row[:-1] for row in self.rows])


def _lay_out(variables: Variables) -> Document:
    rows = variables.rows
    blocks = [*heading(variables), subject("Variables", variables.filters)]
    if not rows:
        return [
            *blocks,
            line("None passes the filters." if variables.filters else "None was recorded."),
        ]
    has_threads = len({row.thread for row in rows}) > 1
    titles = {"Min": 0, "Mean": 3, "Median": 0, "p95": 4, "p99": 5, "Max": 0, "Last": 2}
    columns = [
        Column("Count", expendable=1),
        Column("Not finite"),
        *(Column(title, expendable=order) for title, order in titles.items()),
        Column("Variable", "name"),
        Column("Thread", "place"),
    ]
    cells = [
        [
            Text(f"{row.count:,}"),
            Text(f"{row.not_finite:,}" if row.not_finite else "", "warning"),
            *(Text("" if value is None else units.number(value)) for value in row[4:-1]),
            Text(shown_name(row.name), "strong"),
            Text(row.thread * has_threads, "dim"),
        ]
        for row in rows
    ]
    blocks += [Table(columns, cells), *more_rows(variables.more_rows)]
    changing = [row for row in rows if row.min != row.max]
    for row in changing[:_MOST_CHARTS]:
        blocks += _chart(row, variables, has_threads)
    if len(changing) > _MOST_CHARTS:
        blocks.append(note("-w NAME charts the others."))
    return blocks


def _chart(row: VariableRow, variables: Variables, has_threads: bool) -> list[Block]:
    least, most = row.min or 0, row.max or 0
    # From zero, unless that would flatten the changes or hide a part of them.
    floor = 0 if 0 <= least <= most / 2 else least - (most - least) / (_CHART_HEIGHT - 1)
    heights = [0 if value is None else value - floor for value in row.values]
    span = variables.times[0], variables.until
    return [
        Line(),
        line(shown_name(row.name) + f" on {row.thread}" * has_threads, "strong"),
        Chart([heights], [Swatch(1)], "number", *span, floor=floor, height=_CHART_HEIGHT),
    ]

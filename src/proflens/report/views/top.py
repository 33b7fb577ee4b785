from proflens.analysis.rank import Row, Top
from proflens.report import units
from proflens.report.document import Bar, Column, Document, Table, Text
from proflens.report.views.common import Data, estimate, heading, note, nothing, place, subject


def document(top: Top) -> Document:
    total = estimate(top.total, top.error, top.unit)
    blocks = [*heading(top), subject(f"{top.metric.capitalize()} by {top.by}", top.filters, total)]
    if not top.rows:
        return [*blocks, nothing(top.filters)]
    has_callers = any(row.self != row.total for row in top.rows)
    longest = max(getattr(row, top.sort) for row in top.rows) or 1
    table = Table(
        [
            Column("Self"),
            Column("%", expendable=1),
            Column("Error", expendable=2),
            Column("", "bar", expendable=5),
            Column("Total"),
            Column("%", expendable=4),
            Column(top.by.capitalize(), "name"),
            Column("File", "place", expendable=3 * (top.by != "line")),
        ],
        [
            [
                Text(units.amount(row.self, top.unit), "strong" * (top.sort == "self")),
                Text(units.percent(row.self, top.total)),
                Text(units.error(row.self_error, row.self), "dim"),
                Bar(getattr(row, top.sort) / longest),
                Text(
                    units.amount(row.total, top.unit) * has_callers,
                    "strong" * (top.sort == "total"),
                ),
                Text(units.percent(row.total, top.total) * has_callers),
                Text(row.name),
                place(row),
            ]
            for row in top.rows
        ],
    )
    blocks.append(table)
    if top.rest.rows:
        held = units.amount(top.rest.self, top.unit)
        blocks.append(note(f"{held} in {units.count(top.rest.rows, 'more row')}; -n 0 shows all."))
    return blocks


def data(top: Top) -> Data:
    return Data(Row._fields, top.rows)

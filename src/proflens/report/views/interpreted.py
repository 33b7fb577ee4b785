from proflens.analysis.interpreted import HOT_SHARE, HotRow, InterpretedValues
from proflens.report import units
from proflens.report.document import Bar, Cell, Column, Document, Table, Text, line
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import (
    heading,
    more_rows,
    note,
    nothing,
    place,
    place_column,
    subject,
)


class Interpreted(InterpretedValues, Result):
    """The hot functions that mostly ran in the interpreter."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        return Data(HotRow._fields, self.rows)


def _lay_out(report: Interpreted) -> Document:
    share = units.percent(report.interpreted, report.total) or "none"
    amount = f"{share} of {units.amount(report.total, report.unit)}, leaving out known waits"
    if report.unknown:
        amount += f" and {units.amount(report.unknown, report.unit)} of unknown tier"
    blocks = [*heading(report), subject("Interpreted", report.filters, amount)]
    if not report.total:
        return [*blocks, nothing(report.filters)]
    if not report.rows:
        return [*blocks, line(f"No function with {HOT_SHARE:.0%} of that is mostly interpreted.")]
    columns = [
        Column("Interpreted"),
        Column("%", expendable=1),
        Column("", "bar", expendable=2),
        Column("Compiled"),
        Column("Function", "name"),
        place_column(report.rows),
    ]
    rows: list[list[Cell]] = [
        [
            Text(units.amount(row.interpreted, report.unit), "strong"),
            Text(units.percent(row.interpreted, report.total)),
            Bar(row.interpreted / report.rows[0].interpreted),
            Text(units.amount(row.compiled, report.unit) if row.compiled else "never"),
            Text(row.name),
            place(row),
        ]
        for row in report.rows
    ]
    caveat = note(
        "A function that was inlined has no compiled samples of its own, and one that calls a "
        "built-in is charged for it."
    )
    return [*blocks, Table(columns, rows), *more_rows(report.more_rows), caveat]

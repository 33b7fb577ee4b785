from proflens.analysis.dependencies import Dependency, DepsValues, DynamicCall, DynamicCallsValues
from proflens.report import units
from proflens.report.document import Bar, Block, Cell, Column, Document, Table, Text, line
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import guides, heading, more_rows, note, subject

_CALLERS_SHOWN = 3


class Deps(DepsValues, Result):
    """Packages or libraries, each below the one that alone keeps it in the program."""

    def _document(self) -> Document:
        longest = max((row.retained for row in self.rows), default=0) or 1
        table = Table(
            [*_COST_COLUMNS, Column("Self", expendable=2), Column(self.by.capitalize(), "name")],
            [
                [
                    *_cost_cells(row.retained, longest, self.total),
                    Text(units.size(row.self)),
                    Text(row.name, prefix=guide),
                ]
                for row, guide in zip(self.rows, guides(self.rows), strict=True)
            ],
        )
        meaning = "Dropping a row saves at least what it retains: itself and the rows below it."
        notes = [note(meaning if self.total else "There are no sizes: name a size report too.")]
        if self.untraced:
            notes.append(note(f"{units.size(self.untraced)} is in units that the trace omits."))
        title = subject(f"Dependencies by {self.by}", self.filters)
        return [*heading(self), title, table, *more_rows(self.more_rows), *notes]

    def _data(self) -> Data:
        return Data(Dependency._fields, self.rows)


class DynamicCalls(DynamicCallsValues, Result):
    """The code that only the dynamic calls of each selector keep."""

    def _document(self) -> Document:
        blocks: list[Block] = [*heading(self), subject("Cost of dynamic calls", self.filters)]
        if not self.rows:
            return [*blocks, line("No code is kept by dynamic calls alone.")]
        rows: list[list[Cell]] = []
        for row in self.rows:
            cost = _cost_cells(row.retained, self.rows[0].retained, self.total)
            rows.append([*cost, Text(row.name, "strong")])
            callers = list(row.callers)
            if (more := len(callers) - _CALLERS_SHOWN) > 1:
                callers[_CALLERS_SHOWN:] = [f"and {more:,} more; --json lists them"]
            rows += [[Text(""), Text(""), Bar(0), Text(name, "dim", "  ← ")] for name in callers]
        table = Table([*_COST_COLUMNS, Column("Selector, and its callers", "name")], rows)
        return [*blocks, table, *more_rows(self.more_rows)]

    def _data(self) -> Data:
        return Data(DynamicCall._fields, [(*row[:2], "; ".join(row.callers)) for row in self.rows])


_COST_COLUMNS = (Column("Retained"), Column("%", expendable=1), Column("", "bar", expendable=3))


def _cost_cells(retained: int, longest: int, total: int) -> list[Cell]:
    return [
        Text(units.size(retained), "strong"),
        Text(units.percent(retained, total)),
        Bar(retained / longest),
    ]

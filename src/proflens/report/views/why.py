from proflens.analysis.why import Link, WhyValues
from proflens.report import units
from proflens.report.document import Column, Document, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, note, subject


class Why(WhyValues, Result):
    """The shortest chain from the program's roots to a unit."""

    def _document(self) -> Document:
        sizes = (
            f"{units.size(self.size)}, and {units.size(self.retained)} with all that only it keeps"
        )
        table = Table(
            [
                Column("Dominates", expendable=1),
                Column("Kind", "place", expendable=3),
                Column("Shortest chain", "name"),
                Column("Via", "place", expendable=2),
            ],
            [
                [
                    Text(units.size(row.retained)),
                    Text(row.type, "dim"),
                    Text(row.name, "strong" if row is self.rows[-1] else "", "↳ " if index else ""),
                    Text(row.via or "", "dim"),
                ]
                for index, row in enumerate(self.rows)
            ],
        )
        origin = "From the precompiler trace."
        if self.source == "objects":
            origin = (
                "From the object graph. A chain of calls needs a --trace that mentions the unit."
            )
        return [*heading(self), subject(self.name, (), sizes), table, note(origin)]

    def _data(self) -> Data:
        return Data(Link._fields, self.rows)

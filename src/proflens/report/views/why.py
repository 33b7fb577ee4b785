from proflens.analysis.why import Link, WhyValues
from proflens.report import units
from proflens.report.document import Column, Document, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, note, subject
from proflens.report.views.objects import id_text, with_known_ids

_ORIGINS = {
    "trace": "From the precompiler trace.",
    "objects": "From the object graph. A chain of calls needs a --trace that mentions the unit.",
    "heap": "Via is the field or variable that points here. `why @ID` picks an object.",
}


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
                Column("Via", "place", expendable=0 if self.source == "heap" else 2),
                Column("Id", expendable=2),
            ],
            [
                [
                    Text(units.size(row.retained)),
                    Text(row.type, "dim"),
                    Text(
                        row.name if index else row.name or "(root)",
                        "strong" if row is self.rows[-1] else "",
                        "↳ " if index else "",
                    ),
                    Text(row.via or "", "dim"),
                    id_text(row.id),
                ]
                for index, row in enumerate(self.rows)
            ],
        )
        return [*heading(self), subject(self.name, (), sizes), table, note(_ORIGINS[self.source])]

    def _data(self) -> Data:
        return with_known_ids(Link._fields, self.rows)

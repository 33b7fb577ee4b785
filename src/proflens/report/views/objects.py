from collections.abc import Sequence

from proflens.analysis.objects import Object, ObjectsValues
from proflens.report import units
from proflens.report.document import Column, Document, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, more_rows, nothing, subject

_LONGEST_SHOWN = 60


class Objects(ObjectsValues, Result):
    """The largest single objects."""

    def _document(self) -> Document:
        blocks = [*heading(self), subject("Largest objects", self.filters, units.size(self.total))]
        if not self.rows:
            return [*blocks, nothing(self.filters)]
        table = Table(
            [
                Column("Self"),
                Column("Retained", expendable=2 * (self.sort == "self")),
                Column("Type", "place", expendable=1),
                Column("Object", "name"),
                Column("Owner", "name"),
                Column("Id"),
            ],
            [
                [
                    Text(units.size(row.self), "strong"),
                    Text(units.size(row.retained)),
                    Text(row.type, "dim"),
                    Text(row.name[:_LONGEST_SHOWN] + "…" * (len(row.name) > _LONGEST_SHOWN)),
                    Text(row.owner),
                    id_text(row.id),
                ]
                for row in self.rows
            ],
        )
        return [*blocks, table, *more_rows(self.more_rows)]

    def _data(self) -> Data:
        return with_known_ids(Object._fields, self.rows)


def id_text(number: int | None) -> Text:
    return Text("" if number is None else f"@{number}", "dim")


def with_known_ids(fields: Sequence[str], rows: Sequence[Sequence[object]]) -> Data:
    """The last field is the id, which is left out if the objects have none."""
    if any(row[-1] is not None for row in rows):
        return Data(fields, rows)
    return Data(fields[:-1], [row[:-1] for row in rows])

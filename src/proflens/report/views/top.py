from proflens.analysis.rank import Row, TierRow, TopValues, ZoneRow
from proflens.report import units
from proflens.report.document import Bar, Column, Document, Style, Table, Text, line
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import (
    estimate,
    heading,
    metric_title,
    note,
    nothing,
    place,
    place_column,
    shown_name,
    subject,
)
from proflens.report.views.tiers import TierColumns, with_tier_columns

_NOTABLE_IDLE_SHARE = 0.1
# With how soon each gives way on a narrow screen.
_DURATIONS = {"Count": 1, "Mean": 6, "Median": 3, "p95": 7, "p99": 5, "Max": 1}


class Top(TopValues, Result):
    """The costliest rows."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        if self.tiers:
            return with_tier_columns(TierRow._fields, self.rows, self.tiers)
        return Data((ZoneRow if self.has_durations else Row)._fields, self.rows)


def _lay_out(top: Top) -> Document:
    total = estimate(top.total, top.error, top.unit)
    blocks = [*heading(top), subject(f"{metric_title(top.metric)} by {top.by}", top.filters, total)]
    if not top.rows:
        hints = [note("For the Dart code, add -m bytes.")] * (top.metric == "file_bytes")
        return [*blocks, nothing(top.filters), *hints]
    has_callers = any(row.self != row.total for row in top.rows)
    longest = max(abs(getattr(row, top.sort) or 0) for row in top.rows) or 1
    self_style: Style = "strong" if top.sort == "self" else ""
    total_style: Style = "strong" if top.sort == "total" else ""
    own_tiers, total_tiers = (TierColumns(top.rows, f"{side}_tiers") for side in ("self", "total"))
    table = Table(
        [
            Column("Self"),
            Column("%", expendable=0 if top.tiers else 2),
            Column("Error", expendable=4),
            *own_tiers.columns(expendable=0),
            Column("", "bar", expendable=8),
            Column("Retained" if top.totals_are_retained else "Total"),
            Column("%", expendable=9),
            *total_tiers.columns(expendable=6),
            *(
                Column(title, expendable=0 if title.lower() == top.sort else order)
                for title, order in _DURATIONS.items()
            ),
            Column(top.by.capitalize(), "name"),
            place_column(top.rows),
        ],
        [
            [
                Text(units.amount(row.self, top.unit), self_style),
                Text(units.percent(row.self, top.total)),
                Text(units.error(row.self_error, row.self), "dim"),
                *own_tiers.cells(row),
                Bar(abs(getattr(row, top.sort) or 0) / longest),
                Text(
                    units.amount(row.total, top.unit) * has_callers,
                    total_style,
                ),
                Text(units.percent(row.total, top.total) * has_callers),
                *total_tiers.cells(row),
                *_durations(row, top.sort),
                Text(shown_name(row.name)),
                place(row),
            ]
            for row in top.rows
        ],
    )
    blocks.append(table)
    if top.rest.rows:
        held = units.amount(top.rest.self, top.unit)
        blocks.append(note(f"{held} in {units.count(top.rest.rows, 'more row')}; -n 0 shows all."))
    if top.idle and _NOTABLE_IDLE_SHARE * top.total <= top.idle and "--idle" not in top.filters:
        share = units.percent(top.idle, top.total)
        blocks.append(
            line(f"{share} is sleeping or waiting; --no-idle leaves that out.", "warning")
        )
    return blocks


def _durations(row: object, sort: str) -> list[Text]:
    if not isinstance(row, ZoneRow) or not row.count:
        return [Text("")] * len(_DURATIONS)
    times = (row.mean, row.median, row.p95, row.p99, row.max)
    texts = (f"{row.count:,}", *(units.duration(time or 0) for time in times))
    return [
        Text(text, "strong" if title.lower() == sort else "")
        for title, text in zip(_DURATIONS, texts, strict=True)
    ]

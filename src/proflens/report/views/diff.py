from proflens.analysis.diff import Change, DiffValues, TotalChange
from proflens.model.profile import Noise
from proflens.report import units
from proflens.report.document import (
    Bar,
    Block,
    Cell,
    Column,
    Document,
    Line,
    Style,
    Table,
    Text,
    line,
)
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import (
    metric_title,
    more_rows,
    note,
    nothing,
    place,
    place_column,
    subject,
    title,
)

_NOISE = "noise"


class Diff(DiffValues, Result):
    """The changes between two runs."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        return Data(Change._fields, self.rows)


def _lay_out(diff: Diff) -> Document:
    selected = TotalChange(diff.old_total, diff.new_total, diff.delta, diff.significant, diff.unit)
    summary = (
        f"{units.amount(diff.old_total, diff.unit)} → {units.amount(diff.new_total, diff.unit)}"
        + (", within noise" if diff.delta and not diff.significant else "")
    )
    what = f"{metric_title(diff.metric)} by {diff.by}{', inclusive' * (diff.sort == 'total')}"
    blocks: list[Block] = [
        Line([Text("old  "), *title(diff.old_profile)]),
        Line([Text("new  "), *title(diff.new_profile)]),
        Line(),
        Table(
            [Column("", "name"), *_CHANGE_COLUMNS],
            [[Text(name), *_cells(total)] for name, total in diff.totals.items()],
        ),
        *_pointer(diff, selected),
        Line(),
        subject(what, diff.filters, summary),
    ]
    if not diff.rows:
        return [*blocks, nothing(diff.filters)]
    if not diff.changed_rows:
        return [*blocks, line("No row changed.")]
    changed = diff.rows[: diff.changed_rows]
    changes = [_change_of(row, diff) for row in changed]
    longest = abs(changes[0].delta)
    columns = [
        *_CHANGE_COLUMNS,
        Column("", "bar", expendable=4),
        Column(diff.by.capitalize(), "name"),
        place_column(changed),
    ]
    rows = [
        [
            *_cells(change),
            Bar(abs(change.delta) / longest, _style(change)),
            Text(row.name, "" if change.significant else "dim"),
            place(row),
        ]
        for row, change in zip(changed, changes, strict=True)
    ]
    return [
        *blocks,
        Table(columns, rows),
        *more_rows(diff.changed_rows - len(rows)),
        *_footnotes(diff),
    ]


_CHANGE_COLUMNS = (
    Column("Old", expendable=1),
    Column("New"),
    Column("Change"),
    Column("%", expendable=2),
    Column(""),
)


def _change_of(row: Change, diff: Diff) -> TotalChange:
    if diff.sort == "total":
        return TotalChange(
            row.total_old, row.total_new, row.total_delta, row.total_significant, diff.unit
        )
    return TotalChange(row.old, row.new, row.delta, row.significant, diff.unit)


def _style(change: TotalChange) -> Style:
    return "dim" if not change.significant else "worse" if change.delta > 0 else "better"


def _cells(change: TotalChange) -> list[Cell]:
    plain: Style = "" if change.significant else "dim"
    return [
        Text(units.amount(change.old, change.unit), plain),
        Text(units.amount(change.new, change.unit), plain),
        Text(units.change(change.delta, change.unit), _style(change)),
        Text(units.relative_change(change.old, change.new), _style(change)),
        Text(_NOISE if change.delta and not change.significant else "", "dim"),
    ]


def _pointer(diff: Diff, selected: TotalChange) -> list[Block]:
    """Names the metric that changed most, if it changed more than the one shown."""

    def strength(change: TotalChange) -> float:
        return change.significant * abs(change.delta) / max(change.old, change.new, 1)

    shown = diff.totals.get(diff.metric, selected)
    name, most = max(diff.totals.items(), key=lambda item: strength(item[1]), default=("", shown))
    if strength(most) <= 2 * strength(shown):
        return []
    return [line(f"The larger change is in {name!r}: add -m {name} to see where.", "warning")]


def _footnotes(diff: Diff) -> list[Block]:
    notes = []
    if diff.noise == Noise.SAMPLED:
        changed = units.count(diff.significant_rows, "row") if diff.significant_rows else "No row"
        notes.append(f"{changed} changed by more than sampling noise.")
    elif diff.noise == Noise.UNKNOWN:
        notes.append("No sample rate is known, so noise cannot be told from change.")
    if diff.metric == "samples" and diff.noise == Noise.SAMPLED:
        notes.append("Counts depend on the sample rates; what is marked as noise allows for them.")
    return [note(text) for text in notes]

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
    shown_name,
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
    selected = _shown(diff, diff.old_total, diff.new_total, diff.significant)
    summary = (
        f"{units.amount(selected.old, diff.unit)} → {units.amount(selected.new, diff.unit)}"
        + (", within noise" if selected.delta and not diff.significant else "")
    )
    what = f"{metric_title(diff.metric)}{_per(diff)} by {diff.by}"
    what += ", inclusive" * (diff.sort == "total")
    if diff.scale != 1:
        summary = f"new run scaled by {units.number(diff.scale, 3)} to the old one's total"
    totals = {name: _per_frame(total) for name, total in diff.totals.items()}
    blocks: list[Block] = [
        Line([Text("old  "), *title(diff.old_profile), _frames(diff.old_frames)]),
        Line([Text("new  "), *title(diff.new_profile), _frames(diff.new_frames)]),
        Line(),
        Table(
            [Column("", "name"), *_CHANGE_COLUMNS],
            [[Text(name + _per(total)), *_cells(total)] for name, total in totals.items()],
        ),
        *_pointer(totals, totals.get(diff.metric, selected)),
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
            Text(shown_name(row.name), "" if change.significant else "dim"),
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
        return _shown(diff, row.total_old, row.total_new, row.total_significant)
    return _shown(diff, row.old, row.new, row.significant)


def _shown(diff: Diff, old: float, new: float, significant: bool) -> TotalChange:
    frames, new = (diff.old_frames, diff.new_frames), new * diff.scale if diff.scale != 1 else new
    return _per_frame(TotalChange(old, new, new - old, significant, diff.unit, *frames))


def _per_frame(change: TotalChange) -> TotalChange:
    if not (change.old_frames and change.new_frames):
        return change
    old, new = change.old / change.old_frames, change.new / change.new_frames
    return change._replace(old=old, new=new, delta=new - old)


def _per(compared: Diff | TotalChange) -> str:
    return " per frame" if compared.old_frames else ""


def _frames(count: int | None) -> Text:
    return Text(f", {units.count(count, 'frame')}" if count else "", "dim")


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


def _pointer(totals: dict[str, TotalChange], shown: TotalChange) -> list[Block]:
    """Names the metric that changed most, if it changed more than the one shown."""

    def strength(change: TotalChange) -> float:
        is_alike = change.significant and change.unit == shown.unit
        return is_alike * abs(change.delta) / max(change.old, change.new, 1)

    name, most = max(totals.items(), key=lambda item: strength(item[1]), default=("", shown))
    if strength(most) <= 2 * strength(shown):
        return []
    return [line(f"The larger change is in {name!r}: add -m {name} to see where.", "warning")]


def _footnotes(diff: Diff) -> list[Block]:
    notes = []
    if diff.noise in (Noise.SAMPLED, Noise.FRAMES):
        changed = units.count(diff.significant_rows, "row") if diff.significant_rows else "No row"
        noise = "sampling noise" if diff.noise == Noise.SAMPLED else "the frames vary"
        notes.append(f"{changed} changed by more than {noise}.")
    elif diff.old_profile.kind == "zones":
        notes.append("Without several frames in each run, noise cannot be told from change.")
    elif diff.noise == Noise.UNKNOWN:
        notes.append("No sample rate is known, so noise cannot be told from change.")
    if diff.metric == "samples" and diff.old_profile.kind == "heap" and diff.noise == Noise.SAMPLED:
        notes.append("Counts depend on the sample rates; what is marked as noise allows for them.")
    if diff.old_profile.kind == "samples" and diff.significant and diff.scale == 1:
        notes.append("If the runs did different amounts of work, --normalise compares shares.")
    return [note(text) for text in notes]

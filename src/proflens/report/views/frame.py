from proflens.analysis.zones.frame_tree import FrameValues, PathRow
from proflens.report import units
from proflens.report.document import Bar, Cell, Column, Document, Line, Style, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import guides, heading, note, shown_name, subject
from proflens.report.views.findings import explanation
from proflens.report.views.frame_contents import in_full

# A thread that starts less than this share of the frame after the first is not worth a word.
_NOTABLE_DELAY = 0.05


class Frame(FrameValues, Result):
    """One frame's zones, beside their usual times in other frames."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        return Data(PathRow._fields, self.rows)


def _lay_out(shown: Frame) -> Document:
    frame = shown.frame
    times = f"{units.duration(frame.duration)}, usually {units.duration(frame.usual)}"
    cause, *details = explanation(frame, has_threads=len(shown.threads) > 1)
    whose = f" of {shown.process}" if shown.process else ""
    columns = [
        Column("Time"),
        Column("Typical"),
        Column("Excess"),
        Column("", "bar", expendable=3),
        Column("Self", expendable=2),
        Column("Calls", expendable=1),
        Column("Zone", "name"),
    ]
    longest = max(row.total for row in shown.rows) or 1
    rows = [
        [*_amounts(row, longest), Text(_name(row, shown), _style(row), guide)]
        for row, guide in zip(shown.rows, guides(shown.rows), strict=True)
    ]
    return [
        *heading(shown),
        subject(
            f"Frame {frame.index}{whose}, at {units.duration(frame.start)}", shown.filters, times
        ),
        Line([Text("Cause: " * frame.slow), cause]),
        *(Line([Text("  "), text]) for text in details),
        Line(),
        Table(columns, rows),
        *[note("Only the longest zones are shown; -n sets how many.")] * (not shown.complete),
        *in_full(frame.contents),
    ]


def _style(row: PathRow) -> Style:
    return "worse" if row.on_path else "" if row.calls else "dim"


def _amounts(row: PathRow, longest: int) -> list[Cell]:
    calls = f"{row.calls:,}" + f" ({row.usual_calls:,})" * (row.calls != row.usual_calls)
    return [
        Text(units.duration(row.total) if row.calls else "", "strong"),
        Text(units.duration(row.usual_total) if row.usual_calls else "absent"),
        Text(units.change(row.total - row.usual_total, "nanoseconds"), _style(row) or "dim"),
        Bar(row.total / longest, _style(row)),
        Text(units.duration(row.self) if row.calls else ""),
        Text(calls),
    ]


def _name(row: PathRow, shown: Frame) -> str:
    name = shown_name(row.name)
    if row.parent is not None or len(shown.threads) < 2:
        return name
    delay = next(thread.delay for thread in shown.threads if thread.name == row.thread)
    is_notable = delay > _NOTABLE_DELAY * shown.frame.duration
    return f"{name} on {row.thread}" + f", from {units.duration(delay)}" * is_notable

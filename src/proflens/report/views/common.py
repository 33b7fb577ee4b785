"""The parts that reports share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from proflens.analysis.summary import Report, Summary
from proflens.report import units
from proflens.report.document import Block, Column, Line, Text, line

_LONGEST_GUIDE = 45


class Placed(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def file(self) -> str | None: ...
    @property
    def line(self) -> int | None: ...


class Nested(Protocol):
    @property
    def parent(self) -> int | None: ...


def shown_name(name: str) -> str:
    return name or "(unnamed)"


def place(row: Placed) -> Text:
    """A row's file and line, unless its name says as much."""
    if row.line:
        return Text(f"{row.file or ''}:{row.line}", "dim")
    return Text("" if row.file == row.name else row.file or "", "dim")


def place_column(rows: Sequence[Placed]) -> Column:
    """The first to go from a narrow screen, unless it tells the rows apart."""
    places = {(row.name, row.file) for row in rows}
    is_needed = any(row.line for row in rows) or len(places) > len({row.name for row in rows})
    return Column("File", "place", expendable=0 if is_needed else 10)


def title(summary: Summary) -> list[Text]:
    length = "" if summary.duration is None else f", {units.duration(summary.duration)}"
    what = f"{summary.format} {summary.kind} profile{length}"
    if others := [kind for kind in summary.parts if kind != summary.kind]:
        what = f"{summary.kind} of a recording{length} (also --kind {', '.join(others)})"
    return [Text(summary.name, "strong"), Text(f"  {what}", "dim")]


def heading(report: Report) -> list[Block]:
    """The file and its headline totals."""
    summary = report.profile
    parts: list[Text] = []
    for name, total in summary.totals.items():
        when = ""
        if name == "peak" and summary.peak_time is not None:
            when = f" at {units.duration(summary.peak_time)}"
        if total.is_floor and summary.coverage is not None:
            when = f", covering {summary.coverage:.0%} of the run"
        parts += [
            Text(f"{'  ' if parts else ''}{name.replace('_', ' ')} {'at least ' * total.is_floor}"),
            Text(units.amount(total.total, total.unit), "strong"),
            Text(
                f" {units.error(total.error, total.total) * (not total.is_floor)}".rstrip() + when,
                "dim",
            ),
        ]
    return [Line(title(summary)), Line(parts), Line()]


def subject(text: str, filters: Sequence[str], total: str = "") -> Line:
    """What the table below shows."""
    parts = [Text(text, "strong"), Text(f": {total}" if total else "")]
    return Line([*parts, Text(f"  ({' '.join(filters)})" if filters else "", "dim")])


def estimate(value: float, error: float | None, unit: str) -> str:
    return f"{units.amount(value, unit)} {units.error(error, value)}".rstrip()


def nothing(filters: Sequence[str]) -> Line:
    return line(
        "Nothing passes the filters." if filters else "Nothing was recorded for this metric."
    )


def note(text: str) -> Line:
    return line(text, "dim")


def metric_title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def more_rows(count: int) -> list[Line]:
    return [note(f"{units.count(count, 'more row')}; -n 0 shows all.")] if count > 0 else []


def guides(rows: Sequence[Nested]) -> Iterator[str]:
    """Only a fork indents, so that a long chain of calls stays on the screen."""
    children = Counter(row.parent for row in rows)
    last_child = {row.parent: index for index, row in enumerate(rows)}
    below: list[str] = []
    for index, row in enumerate(rows):
        if row.parent is None:
            guide = indent = ""
        elif children[row.parent] == 1:
            indent = below[row.parent]
            guide = f"{indent}↳ "
        else:
            is_last = last_child[row.parent] == index
            guide = below[row.parent] + ("└─ " if is_last else "├─ ")
            indent = below[row.parent] + ("   " if is_last else "│  ")
        below.append(
            indent if len(indent) <= _LONGEST_GUIDE else f"⋯  {indent[-_LONGEST_GUIDE + 3 :]}"
        )
        yield guide

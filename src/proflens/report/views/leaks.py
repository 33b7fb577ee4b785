from collections.abc import Sequence

from proflens.analysis.leaks import Call, Leak, LeaksValues
from proflens.report import units
from proflens.report.document import Bar, Column, Document, Line, Style, Table, Text, line
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, more_rows, note, place, place_column

_STYLES: dict[str, Style] = {"growing": "worse", "none": "better", "inconclusive": "warning"}
_PATHS_SHOWN = 3
_OUTER_CALLS, _INNER_CALLS = 3, 9


class Leaks(LeaksValues, Result):
    """A verdict on leaks, with the sites to blame."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        fields = (
            Leak._fields if self.sample_every else Leak._fields[: Leak._fields.index("process")]
        )
        rows = [
            (*_flat(leak)[: len(fields)], verdict)
            for verdict, found in (("growing", self.rows), ("inconclusive", self.suspects))
            for leak in found
        ]
        # A sheet with no rows would read as an all-clear, whatever the verdict.
        no_rows = [(*[None] * len(fields), self.verdict)]
        return Data((*fields, "verdict"), rows or no_rows)


def _flat(leak: Leak) -> tuple[object, ...]:
    path = " > ".join(call.name for call in leak.path)
    return tuple((leak._asdict() | {"path": path}).values())


def _lay_out(leaks: Leaks) -> Document:
    verdict = [
        Text("Verdict: ", "strong"),
        Text(leaks.verdict, _STYLES[leaks.verdict]),
        Text(f". {leaks.reason[0].upper()}{leaks.reason[1:]}."),
        Text(f"  ({' '.join(leaks.filters)})" if leaks.filters else "", "dim"),
    ]
    blocks = [*heading(leaks), Line(verdict)]
    if text := advice(leaks):
        blocks.append(note(text) if leaks.verdict == "none" else line(text))
    if leaks.rows:
        blocks += [Line(), _table(leaks.rows, leaks.by)]
    blocks += more_rows(leaks.more_rows)
    if leaks.suspects:
        blocks += [Line(), line("Suspects", "strong")]
        blocks.append(_table(leaks.suspects, leaks.by))
    listed = leaks.rows or leaks.suspects
    if any(leak.freed_at_end for leak in listed):
        blocks.append(note("Memory that was freed all at once as the program ended still counts."))
    # Each worker of a server has the same leak.
    for site in [*dict.fromkeys(leak[:4] for leak in listed)][:_PATHS_SHOWN]:
        leak = next(leak for leak in listed if leak[:4] == site)
        blocks += [Line(), line(f"Main call path of {leak.name}", "strong"), _path(leak)]
    return blocks


def advice(leaks: LeaksValues) -> str | None:
    """What an all-clear could have missed, or how to settle a doubt."""
    if leaks.sample_every:
        return _for_python(leaks, leaks.sample_every)
    if leaks.verdict == "none" and leaks.resolution:
        limit = units.size(leaks.resolution)
        return f"At this sample rate, a steady leak of under {limit} could go unnoticed."
    if leaks.verdict != "inconclusive" or not leaks.sample_rate or not leaks.needed_rate:
        return None
    if leaks.needed_rate <= leaks.sample_rate:
        return "Record a longer run."
    return (
        f"Record again at a sample rate of {leaks.needed_rate:g} or more "
        f"(this run has {leaks.sample_rate:g}), or for longer."
    )


def _for_python(leaks: LeaksValues, interval: int) -> str | None:
    if leaks.untraced:
        (process, growth, _), *others = leaks.untraced
        more = f", as did {len(others):,} more" * bool(others)
        return (
            f"{process} steadily gained {units.size(growth)} of resident memory that Python and "
            f"NumPy did not allocate{more}. That points to a C library, or else to a mapped file."
        )
    if leaks.verdict == "none" and leaks.resolution:
        return (
            f"A steady leak of under {units.size(leaks.resolution)} over this run could go "
            "unnoticed; a smaller --sample-every sees less than that."
        )
    if not leaks.needed_rate or not leaks.sample_rate:
        return None
    if leaks.needed_rate >= leaks.sample_rate * 1.5:
        needed = round(interval * leaks.sample_rate / leaks.needed_rate / 1024)
        now = units.size(interval)
        return f"Record again with --sample-every {needed}KiB (this run has {now}), or for longer."
    return "Record a longer run."


def _table(rows: Sequence[Leak], by: str) -> Table:
    return Table(
        [
            Column("Growth"),
            Column("Error", expendable=1),
            Column("", "bar", expendable=4),
            Column("Per second", expendable=2),
            Column("Process", "name"),
            Column(by.capitalize(), "name"),
            place_column(rows),
        ],
        [
            [
                Text(units.change(leak.growth, "bytes"), "strong"),
                Text(units.error(leak.error, leak.growth), "dim"),
                Bar(leak.growth / rows[0].growth, "worse"),
                Text(units.size(leak.per_second)),
                Text(leak.process or ""),
                Text(leak.name),
                place(leak),
            ]
            for leak in rows
        ],
    )


def shortened_path(leak: Leak) -> list[Call | int]:
    """A number stands for that many calls."""
    path: list[Call | int] = [*leak.path]
    if (skipped := len(path) - _OUTER_CALLS - _INNER_CALLS) > 1:
        path[_OUTER_CALLS:-_INNER_CALLS] = [skipped]
    return path


def _path(leak: Leak) -> Table:
    rows = []
    for index, call in enumerate(shortened_path(leak)):
        if isinstance(call, int):
            rows.append([Text(f"{call:,} calls", "dim", "  ⋮ "), Text("")])
        else:
            name = call.name + (f" (×{call.repeats:,})" if call.repeats > 1 else "")
            prefix = "  ↳ " if index else "  "
            rows.append(
                [Text(name, "strong" if call.name == leak.name else "", prefix), place(call)]
            )
    return Table([Column("", "name"), Column("", "place")], rows)

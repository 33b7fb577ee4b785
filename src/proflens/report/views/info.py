from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from proflens.analysis.summary import InfoValues
from proflens.report import units
from proflens.report.document import Block, Column, Document, Line, Table, Text
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import note, subject, title

_LABELS = {"samples_by_source": "samples by heap", "foreign_packets": "packets from other pids"}
_MOST_PROCESSES = 20
_LAST_DATE = 250_000_000_000 * 10**9


class Info(InfoValues, Result):
    """What a file is."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        rows = [(name, *metric[:3]) for name, metric in self.metrics.items()]
        return Data(("metric", "total", "unit", "error"), rows)


def _lay_out(info: Info) -> Document:
    metrics = Table(
        [Column("Metric", "name"), Column("Total"), Column("Error")],
        [
            [
                Text(name),
                Text(
                    "at least " * metric.is_floor + units.amount(metric.total, metric.unit),
                    "strong",
                ),
                Text(units.error(metric.error, metric.total), "dim"),
            ]
            for name, metric in info.metrics.items()
        ],
    )
    details = Table(
        [Column("Detail", "name"), Column("Value", "place")],
        [
            [
                Text(_LABELS.get(name, name.replace("_", " "))),
                Text(_describe(name, value, info.details)),
            ]
            for name, value in info.details.items()
            if value not in (None, "") and (value or name not in ("foreign_packets", "open_zones"))
        ],
    )
    return [
        Line(title(info.profile)),
        Line(),
        *([subject("Totals", info.filters)] if info.filters else []),
        metrics,
        Line(),
        details,
        Line(),
        *_parts(info),
        *_processes(info),
        note(f"Group with --by {', '.join(info.groupings)}."),
    ]


def _parts(info: Info) -> list[Block]:
    rows = [
        [
            Text(kind, "strong" if kind == info.kind else ""),
            Text(", ".join(f"{n} {units.amount(m.total, m.unit)}" for n, m in metrics.items())),
        ]
        for kind, metrics in info.parts.items()
    ]
    return [Table([Column("Part", "name"), Column("Totals", "name")], rows), Line()] if rows else []


def _processes(info: Info) -> list[Block]:
    if not info.processes:
        return []
    rows = [
        [
            Text(process.name),
            Text(units.duration(process.start)),
            Text(units.duration(process.end)),
            Text(units.size(process.peak_resident) if process.peak_resident else ""),
            Text(process.program, "dim"),
        ]
        for process in info.processes[:_MOST_PROCESSES]
    ]
    times = [Column("From"), Column("Until"), Column("Peak resident")]
    table = Table([Column("Process", "name"), *times, Column("Program", "place")], rows)
    more = len(info.processes) - len(rows)
    return [table, *[note(f"{more:,} more; --json lists all.")] * bool(more), Line()]


def _describe(name: str, value: object, details: Mapping[str, object]) -> str:
    match name, value:
        case "start_time", int(time) if time < _LAST_DATE:
            date = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=time // 1000)
            return f"{date:%Y-%m-%d %H:%M:%S} UTC"
        case "coverage", float(share):
            return f"{share:.1%}"
        case "duration" | "peak_time", int(time):
            return units.duration(time)
        case "period", int(period) | float(period):
            return units.amount(period, str(details.get("period_unit", "nanoseconds")))
        case _, list(numbers) | tuple(numbers):
            return ", ".join(_describe(name, number, details) for number in numbers)
        case "sample_every", int(size):
            return units.size(size)
        case "word_size", bits:
            return f"{bits} bits"
        case "sample_rate", float(rate) if str(details.get("context")).startswith("Python"):
            return f"{rate:g} (--sample-every {units.size(8 / rate)})"
        case "sample_rate", float(rate):
            return f"{rate:g} (1 word in {1 / rate:,.0f})"
        case _, int(number) if name != "pid":
            return f"{number:,}"
        case _, Mapping() as parts:
            return ", ".join(
                f"{key} {_describe(key, part, parts)}" for key, part in parts.items() if part
            )
    return str(value)

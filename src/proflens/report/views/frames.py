from collections.abc import Iterator

from proflens.analysis.zones.causes import MOST_THREADS, FrameFinding
from proflens.analysis.zones.frames import FramesValues
from proflens.report import units
from proflens.report.document import (
    Bar,
    Block,
    Cell,
    Chart,
    Column,
    Document,
    Line,
    Swatch,
    Table,
    Text,
    line,
)
from proflens.report.machine import Data
from proflens.report.result import Result
from proflens.report.views.common import heading, note, shown_name, subject
from proflens.report.views.findings import explanation
from proflens.report.views.frame_contents import in_brief

_BLANK = Text("")


class Frames(FramesValues, Result):
    """Frame times, and the cause of each slow frame."""

    def _document(self) -> Document:
        return _lay_out(self)

    def _data(self) -> Data:
        columns = (*FrameFinding._fields[:8], "path", "cause_excess", "late_start", "variables")
        return Data(columns, list(map(_flat, self.worst)))


def _flat(frame: FrameFinding) -> tuple[object, ...]:
    blame = frame.blame
    variables = "; ".join(f"{each.name}={each.value:g}" for each in frame.variables)
    cause = (" > ".join(blame.path), blame.excess) if blame else (None, None)
    return (*frame[:8], *cause, frame.late_start, variables)


def _lay_out(frames: Frames) -> Document:
    whose = f" of {frames.process}" if frames.process else ""
    blocks = [
        *heading(frames),
        subject(units.count(frames.count, "frame") + whose, frames.filters, _rate(frames)),
    ]
    hint = [line(frames.hint, "warning")] if frames.hint else []
    if not frames.count:
        return [*blocks, *hint]
    return [
        *blocks,
        *hint,
        _statistics(frames),
        *_threads(frames),
        Line(),
        *_chart(frames),
        Line(),
        _histogram(frames),
        Line(),
        *_worst(frames),
        *_pauses(frames),
    ]


def _rate(frames: Frames) -> str:
    rate, usual = frames.rate, frames.usual_rate
    if rate is None:
        return ""
    differs = usual is not None and abs(usual - rate) > 0.05 * usual
    return f"{units.number(rate, 3)} a second" + (
        f", usually {units.number(usual or 0, 3)}" if differs else ""
    )


def _statistics(frames: Frames) -> Table:
    times = {
        "Mean": frames.mean,
        "Median": frames.median,
        "p95": frames.p95,
        "p99": frames.p99,
        "Max": frames.max,
    }
    cells = {title: Text(units.duration(time or 0), "strong") for title, time in times.items()}
    cells["Slow"] = Text(f"{frames.slow:,}", "worse" if frames.slow else "")
    cells["In slow stretches"] = Text(f"{frames.sustained:,}" if frames.sustained else "", "worse")
    if frames.budget:
        over = frames.over_budget or 0
        share = f" ({units.percent(over, frames.count)})" * bool(over)
        cells[f"Over {units.duration(frames.budget)}"] = Text(
            f"{over:,}{share}", "worse" if over else ""
        )
    return Table([*map(Column, cells)], [[*cells.values()]])


def _threads(frames: Frames) -> list[Block]:
    if len(frames.threads) < 2:
        return []
    shown = frames.threads
    if len(shown) > MOST_THREADS:
        shown = tuple(sorted(shown, key=lambda thread: -(thread.max or 0))[:MOST_THREADS])
    more = len(frames.threads) - len(shown)
    rows = [
        [
            Text(f"{thread.frames:,}"),
            *(Text("" if time is None else units.duration(time)) for time in thread[2:]),
            Text(thread.name),
        ]
        for thread in shown
    ]
    columns = [Column("Frames"), Column("Median"), Column("Max"), Column("Thread", "name")]
    rest = [note(f"{units.count(more, 'more thread')}; --json lists all.")] if more else []
    return [Line(), Table(columns, rows), *rest]


def _chart(frames: Frames) -> list[Block]:
    points, budget = frames.points, frames.budget
    is_marked = [point.duration > budget if budget else point.slow for point in points]
    series = [
        [
            point.duration * (marked == wanted)
            for point, marked in zip(points, is_marked, strict=True)
        ]
        for wanted in (True, False)
    ]
    span = points[0].first, (frames.last or 0) + 1
    chart = Chart(series, [Swatch(2), Swatch(1)], "nanoseconds", *span, is_by_time=False)
    what = "each frame" if len(points) == frames.count else "the longest frame in each column"
    legend = Table(
        [Column("", "bar"), Column("", "name")],
        [[Swatch(2), Text(f"{'Over budget' if budget else 'Slow'}. Bars show {what}.", "dim")]],
    )
    return [chart, legend] if any(is_marked) else [chart]


def _histogram(frames: Frames) -> Table:
    most = max(each.frames for each in frames.histogram)
    rows: list[list[Cell]] = [
        [
            Text(units.duration(low)),
            Text(units.duration(high)),
            Text(f"{count:,}"),
            Bar(
                max(count / most, 0.05) if count else 0,
                "worse" if low > (frames.budget or high) else "",
            ),
        ]
        for low, high, count in frames.histogram
    ]
    return Table([Column("From"), Column("To"), Column("Frames"), Column("", "bar")], rows)


def _worst(frames: Frames) -> list[Block]:
    columns = [
        Column("Frame"),
        Column("At", expendable=1),
        Column("Time"),
        Column("Excess", expendable=2),
        Column("Cause", "name"),
    ]
    has_threads = sum(thread.frames > 0 for thread in frames.threads) > 1
    rows = [row for frame in frames.worst for row in _rows_of(frame, has_threads)]
    blocks: list[Block] = [line("Worst frames", "strong"), Table(columns, rows)]
    if (more := frames.slow + frames.sustained - sum(frame.slow for frame in frames.worst)) > 0:
        blocks.append(note(f"{units.count(more, 'more slow frame')}; -n 0 lists every frame."))
    if frames.worst[0].slow:
        blocks.append(
            note(f"--show {frames.worst[0].index} prints that frame beside a typical one.")
        )
    return blocks


def _rows_of(frame: FrameFinding, has_threads: bool) -> Iterator[list[Cell]]:
    first, *rest = explanation(frame, has_threads)
    yield [
        Text(str(frame.index)),
        Text(units.duration(frame.start), "dim"),
        Text(units.duration(frame.duration), "strong"),
        Text(
            units.change(frame.duration - frame.usual, "nanoseconds"),
            "worse" if frame.slow else "dim",
        ),
        first,
    ]
    for text in (*rest, *in_brief(frame.contents)):
        yield [_BLANK, _BLANK, _BLANK, _BLANK, text._replace(prefix="  ")]


def _pauses(frames: Frames) -> list[Block]:
    unusual = [pause for pause in frames.pauses if pause.unusual]
    if not unusual:
        longest = [units.duration(pause.duration) for pause in frames.pauses[:1]]
        return [note(f"No pause between frames stands out; the longest is {t}.") for t in longest]
    columns = [Column("After frame"), Column("At"), Column("Pause"), Column("Spent in", "name")]
    rows = [
        [
            Text(str(pause.after)),
            Text(units.duration(pause.start), "dim"),
            Text(units.duration(pause.duration), "worse"),
            Text("" if pause.cause is None else shown_name(pause.cause)),
        ]
        for pause in unusual
    ]
    return [Line(), line("Worst pauses between frames", "strong"), Table(columns, rows)]

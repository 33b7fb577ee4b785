"""Draws a stacked chart with block characters."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from proflens.report import units
from proflens.report.document import Chart, Swatch
from proflens.report.terminal_text import paint

_AXIS_WIDTH = 11
_DEFAULT_WIDTH = 100
_BLOCKS_UP = " ▁▂▃▄▅▆▇█"
_COLOURS = (33, 214, 36, 175, 117, 166, 185, 240)
_PLAIN_MARKS = "█▒#+o=*:"
_TICK_SPACING = 16


def series_mark(swatch: Swatch, colour: bool) -> str:
    if colour:
        return paint("█", f"38;5;{swatch.pick(_COLOURS)}", colour)
    return swatch.pick(_PLAIN_MARKS)


def plot_width(width: int | None) -> int:
    return max((width or _DEFAULT_WIDTH) - _AXIS_WIDTH, 1)


def draw_chart(chart: Chart, width: int | None, colour: bool) -> list[str]:
    columns = _resample(chart.series, plot_width(width))
    highest = max(tops[-1] for tops in columns) or 1
    # In eighths of a row. Anything above zero shows.
    heights = [[top / highest * chart.height * 8 for top in tops] for tops in columns]
    marks = [series_mark(swatch, colour) for swatch in chart.marks]
    lines = []
    for row in reversed(range(chart.height)):
        has_label = (row + 1) % 4 == 0
        level = chart.floor + highest * (row + 1) / chart.height
        label = units.on_axis(level, chart.unit, highest) if has_label else ""
        axis = f"{label:>{_AXIS_WIDTH - 2}} {'┤' if has_label else '│'}"
        cells = "".join(_draw_cell(tops, row * 8, marks) for tops in heights)
        lines.append(paint(axis, "dim", colour) + cells.rstrip())
    return lines + [paint(text, "dim", colour) for text in _time_axis(chart, len(columns), highest)]


def _resample(series: Sequence[Sequence[float]], width: int) -> list[list[float]]:
    """The running totals in each column. A column shows its highest point, so no peak is lost."""
    points = [list(accumulate(values)) for values in zip(*series, strict=True)]
    firsts = [len(points) * column // width for column in range(width + 1)]
    return [
        max(points[first : max(stop, first + 1)], key=lambda tops: tops[-1])
        for first, stop in pairwise(firsts)
    ]


def _draw_cell(tops: list[float], bottom: int, marks: list[str]) -> str:
    filled = min(8, round(tops[-1]) - bottom)
    if bottom == 0 and tops[-1] > 0:
        filled = max(filled, 1)
    if filled <= 0:
        return " "
    middle = min(bottom + filled / 2, tops[-1] * (1 - 1e-9))
    mark = marks[bisect_right(tops, middle)]
    if filled < 8 and "█" not in mark:
        return mark if filled >= 4 or bottom == 0 else " "
    return mark.replace("█", _BLOCKS_UP[filled])


def _time_axis(chart: Chart, width: int, highest: float) -> tuple[str, str]:
    span = chart.stop - chart.start
    least = max(span * _TICK_SPACING / width, 1)
    step = next(
        multiple * 10**power
        for power in range(20)
        for multiple in (1, 2, 5)
        if multiple * 10**power >= least * 0.75
    )
    ticks, labels = ["─"] * width, ""
    for time in range(-(-chart.start // step) * step, chart.stop, step):
        column = (time - chart.start) * width // span
        label = units.tick(time, step) if chart.is_by_time else f"{time:,}"
        ticks[column] = "┬"
        if len(labels) <= column and column + len(label) <= width:
            labels = f"{labels:<{column}}{label} "
    floor = units.on_axis(chart.floor, chart.unit, highest) if chart.floor else "0"
    return f"{floor:>{_AXIS_WIDTH - 2}} └{''.join(ticks)}", " " * _AXIS_WIDTH + labels.rstrip()

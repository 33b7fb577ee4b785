"""Writes a document as Markdown or HTML. Text from a profile never becomes markup."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate

from proflens.report import units
from proflens.report.document import Bar, Cell, Chart, Document, Line, Table, Text, printable
from proflens.report.terminal_chart import draw_chart, series_mark

_MARKDOWN_SIGNS = re.compile(
    r"[\\`*_{}\[\]<>|~&#!$@]|(?<=www)\.|:(?=//|[a-z_]+:)|^[-+=]|(?<=\d)[.)](?= )"
)
_SERIES_COLOURS = ("0072b2", "e69f00", "009e73", "cc79a7", "56b4e9", "d55e00", "f0e442", "999999")
_CSS = {
    "": "",
    "strong": "font-weight:600",
    "dim": "opacity:.6",
    "worse": "color:#d55e00;font-weight:600",
    "better": "color:#0072b2;font-weight:600",
    "warning": "color:#b87900",
}
_CHART_WIDTH, _CHART_HEIGHT, _MARGIN = 640, 220, 70


def to_markdown(document: Document) -> str:
    blocks = []
    for block in document:
        if isinstance(block, Line):
            blocks.append("".join(map(_markdown_cell, block.parts)).strip())
        elif isinstance(block, Chart):
            blocks.append("\n".join(["```text", *draw_chart(block, 90, colour=False), "```"]))
        else:
            blocks.append("\n".join(_markdown_table(block.without_empty_columns())))
    return "\n\n".join(filter(None, blocks))


def _markdown_table(table: Table) -> Iterator[str]:
    if table.rows:
        yield f"| {' | '.join(_markdown_cell(Text(c.title)) for c in table.columns)} |"
        yield f"|{'|'.join('--:' if c.kind == 'number' else ':--' for c in table.columns)}|"
    for row in table.rows:
        yield f"| {' | '.join(map(_markdown_cell, row))} |"


def _markdown_cell(cell: Cell) -> str:
    if isinstance(cell, Bar):
        return "█" * round(cell.share * 10)
    if not isinstance(cell, Text):
        return f"`{series_mark(cell, colour=False) * 2}`"
    text = _MARKDOWN_SIGNS.sub(lambda found: f"\\{found[0]}", printable(cell.text))
    if cell.style in ("strong", "worse", "better") and text.strip():
        text = text.replace(text.strip(), f"**{text.strip()}**", 1)
    return cell.prefix.replace(" ", "\N{NO-BREAK SPACE}") + text


def to_html(document: Document) -> str:
    blocks = []
    for block in document:
        if isinstance(block, Line):
            text = "".join(map(_html_cell, block.parts)) or "&nbsp;"
            blocks.append(f'<div style="white-space:pre-wrap">{text}</div>')
        elif isinstance(block, Chart):
            blocks.append(_svg_chart(block))
        else:
            blocks.append(_html_table(block.without_empty_columns()))
    # The classes keep a notebook from reading dollar signs in names as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _html_table(table: Table) -> str:
    def draw_row(tag: str, cells: Iterator[str]) -> str:
        drawn = (
            f'<{tag} style="text-align:{"right" if column.kind == "number" else "left"};'
            f'white-space:pre;padding:1px 8px">{cell}</{tag}>'
            for column, cell in zip(table.columns, cells, strict=True)
        )
        return f"<tr>{''.join(drawn)}</tr>"

    head = draw_row("th", (html.escape(column.title) for column in table.columns))
    body = "".join(draw_row("td", map(_html_cell, row)) for row in table.rows)
    return f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"


def _html_cell(cell: Cell) -> str:
    if isinstance(cell, Text):
        guide = (
            cell.prefix and f'<span style="font-family:monospace;opacity:.6">{cell.prefix}</span>'
        )
        return f'{guide}<span style="{_CSS[cell.style]}">{html.escape(printable(cell.text))}</span>'
    if isinstance(cell, Bar):
        look = f"width:{cell.share * 80:.1f}px;color:#56b4e9;{_CSS[cell.style]}"
    else:
        look = f"width:1.5em;color:#{cell.pick(_SERIES_COLOURS)}"
    return f'<div style="height:.8em;background:currentColor;{look}"></div>'


def _svg_chart(chart: Chart) -> str:
    tops = list(zip(*(accumulate(point) for point in zip(*chart.series, strict=True)), strict=True))
    highest, step = max(tops[-1]) or 1, _CHART_WIDTH / len(tops[-1])
    shapes = []
    for swatch, values in zip(reversed(chart.marks), reversed(tops), strict=True):
        outline = "".join(f"V{_CHART_HEIGHT * (1 - v / highest):.1f}h{step:.3f}" for v in values)
        path = f"M0 {_CHART_HEIGHT}{outline}V{_CHART_HEIGHT}z"
        shapes.append(f'<path d="{path}" fill="#{swatch.pick(_SERIES_COLOURS)}"/>')
    for share in (0, 0.25, 0.5, 0.75, 1):
        amount = units.on_axis(chart.floor + highest * share, chart.unit, highest)
        place = chart.start + (chart.stop - chart.start) * share
        time = units.duration(place) if chart.is_by_time else f"{place:,.0f}"
        x, y = _CHART_WIDTH * share, _CHART_HEIGHT * (1 - share)
        shapes += [
            f'<text x="-6" y="{y + 4}" text-anchor="end">{amount}</text>',
            f'<text x="{x}" y="{_CHART_HEIGHT + 18}" text-anchor="middle">{time}</text>',
        ]
    width, height = _CHART_WIDTH + _MARGIN + 40, _CHART_HEIGHT + 36
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{-_MARGIN} -10 {width} {height}" '
        f'width="{width}" style="max-width:100%" font-size="11" fill="currentColor">'
        f"{''.join(shapes)}</svg>"
    )

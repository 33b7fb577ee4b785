"""Draws a document as text that fits a terminal."""

import textwrap
from collections.abc import Iterator

from proflens.report.document import (
    Bar,
    Cell,
    Chart,
    Document,
    Line,
    Swatch,
    Table,
    Text,
    printable,
)
from proflens.report.terminal_chart import draw_chart, series_mark
from proflens.report.terminal_text import paint, shorten, width_of

_GAP = 2
_BAR_WIDTH = 10
# Names are cut to this before any column is dropped, and to the least before lines overflow.
_COMFORTABLE = {"name": 30, "place": 18}
_LEAST = {"name": 16, "place": 10}


def render(document: Document, width: int | None = None, colour: bool = False) -> str:
    """With no `width`, nothing is shortened."""
    lines: list[str] = []
    for block in document:
        if isinstance(block, Line):
            lines += _draw_line(block, width, colour)
        elif isinstance(block, Chart):
            lines += draw_chart(block, width, colour)
        else:
            lines += _draw_table(block.without_empty_columns(), width, colour)
    return "\n".join(lines)


def _draw_line(line: Line, width: int | None, colour: bool) -> list[str]:
    """Wraps at spaces, keeping each part's style."""
    texts = [printable(part.text) for part in line.parts]
    whole = "".join(texts)
    pieces = [whole]
    if width and width_of(whole) > width:
        pieces = textwrap.wrap(
            whole, max(1, width * len(whole) // width_of(whole)), break_on_hyphens=False
        )
    lines, position = [], 0
    for piece in pieces:
        position = whole.index(piece, position)
        painted, offset = "", -position
        for text, part in zip(texts, line.parts, strict=True):
            painted += paint(piece[max(offset, 0) : max(offset + len(text), 0)], part.style, colour)
            offset += len(text)
        lines.append(painted)
        position += len(piece)
    return lines


def _draw_table(table: Table, width: int | None, colour: bool) -> Iterator[str]:
    titles = [Text(column.title, "dim") for column in table.columns]
    rows = [[_printable(cell) for cell in row] for row in table.rows]
    if any(title.text for title in titles):
        rows.insert(0, [*titles])
    widths = {i: max(_natural_width(row[i]) for row in rows) for i in range(len(titles))}
    if width:
        widths = _fit(table, widths, width)
    for row in rows:
        cells = (
            _draw_cell(row[i], table.columns[i].kind, room, colour) for i, room in widths.items()
        )
        yield (" " * _GAP).join(cells).rstrip()


def _fit(table: Table, natural: dict[int, int], width: int) -> dict[int, int]:
    """The widths of the columns to show. Long names give way first, then whole columns."""
    columns = table.columns
    # A tree's branches are not part of the name, and take their room on top of it.
    branches = {
        i: max(
            (len(cell.prefix) for row in table.rows if isinstance(cell := row[i], Text)), default=0
        )
        for i in natural
    }

    def squeezed(shown: list[int], to: dict[str, int]) -> dict[int, int]:
        return {
            i: min(natural[i], to.get(columns[i].kind, natural[i]) + branches[i]) for i in shown
        }

    def spare(widths: dict[int, int]) -> int:
        return width - sum(widths.values()) - _GAP * (len(widths) - 1)

    shown = list(natural)
    for rank in sorted({column.expendable for column in columns} - {0}, reverse=True):
        if spare(squeezed(shown, _COMFORTABLE)) < 0:
            shown = [i for i in shown if columns[i].expendable != rank]
    widths = squeezed(shown, _COMFORTABLE)
    if spare(widths) < 0:
        widths = {i: min(natural[i], _LEAST.get(columns[i].kind, natural[i])) for i in shown}
    for i in sorted(shown, key=lambda i: columns[i].kind != "name"):
        widths[i] = min(natural[i], widths[i] + max(0, spare(widths)))
    return widths


def _printable(cell: Cell) -> Cell:
    if isinstance(cell, Text) and (text := printable(cell.text)) is not cell.text:
        return cell._replace(text=text)
    return cell


def _natural_width(cell: Cell) -> int:
    if isinstance(cell, Text):
        return len(cell.prefix) + width_of(cell.text)
    return _BAR_WIDTH if isinstance(cell, Bar) else 2


def _draw_cell(cell: Cell, kind: str, room: int, colour: bool) -> str:
    if isinstance(cell, Swatch):
        return series_mark(cell, colour) * room
    if isinstance(cell, Bar):
        full, part = divmod(round(cell.share * room * 2), 2)
        bar = "━" * full + "╸" * part
        return paint(bar, cell.style or "bar", colour) + " " * (room - len(bar))
    prefix = (
        shorten(cell.prefix, room // 2, keep_end=True)
        if len(cell.prefix) + 8 > room
        else cell.prefix
    )
    text = shorten(cell.text, room - len(prefix), keep_end=kind == "place")
    padding = " " * (room - len(prefix) - width_of(text))
    drawn = paint(prefix, "dim", colour) + paint(text, cell.style, colour)
    return padding + drawn if kind == "number" else drawn + padding

"""A report as it is laid out for people, before a medium is chosen."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeVar

_Look = TypeVar("_Look")
Style = Literal["", "strong", "dim", "worse", "better", "warning"]

# Control characters, line separators, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Text(NamedTuple):
    text: str
    style: Style = ""
    prefix: str = ""
    """Drawing that leads the text and must not be shortened, such as a tree's branches."""


class Bar(NamedTuple):
    share: float
    style: Style = ""


class Swatch(NamedTuple):
    """The mark of one of a chart's series, also as a table cell."""

    number: int
    """From 1; or -1 for the catch-all, which is drawn quietly."""

    def pick(self, palette: Sequence[_Look]) -> _Look:
        """The last of a palette is kept for the catch-all."""
        return palette[-1] if self.number < 0 else palette[(self.number - 1) % (len(palette) - 1)]


Cell = Text | Bar | Swatch


class Line(NamedTuple):
    """With no parts, a blank line."""

    parts: Sequence[Text] = ()


class Column(NamedTuple):
    title: str
    kind: Literal["number", "name", "place", "bar"] = "number"
    expendable: int = 0
    """If above 0, it may be dropped from a narrow screen; the highest go first, together."""


class Table(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]

    def without_empty_columns(self) -> "Table":
        kept = [i for i in range(len(self.columns)) if any(row[i][0] for row in self.rows)]
        return Table([self.columns[i] for i in kept], [[row[i] for i in kept] for row in self.rows])


class Chart(NamedTuple):
    """Series stacked over time or frames, the first at the bottom."""

    series: Sequence[Sequence[float]]
    marks: Sequence["Swatch"]
    unit: str
    start: int
    stop: int
    is_by_time: bool = True
    """Or else `start` and `stop` are frame numbers."""
    floor: float = 0
    """What the series are stacked on."""
    height: int = 12
    """In lines of text: a multiple of 4."""


Block = Line | Table | Chart
Document = Sequence[Block]


def line(text: str, style: Style = "") -> Line:
    return Line([Text(text, style)])


def printable(text: str) -> str:
    """Spells out what a terminal would otherwise obey."""
    if text.isascii() and text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)

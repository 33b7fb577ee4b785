"""Draws a tree as a standalone SVG file. Text from a profile never becomes markup."""

import html
import textwrap
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from proflens.analysis.flame import Flame
from proflens.analysis.flame_growth import Detail
from proflens.report.document import printable
from proflens.report.pictures import captions
from proflens.report.pictures.colours import (
    DIM,
    INK,
    PAPER,
    WARNING,
    Colour,
    Fill,
    Swatch,
    colouring,
)
from proflens.report.pictures.layout import ROW, Box, flame_boxes, treemap_boxes
from proflens.report.pictures.script import SCRIPT
from proflens.report.terminal_text import shorten, width_of

_MARGIN = 16
_CELL = 6.65
"""The width of a character. The font is monospaced, so that a label is known to fit."""
_TITLE_CELL = 9.7
_INSET, _DROP = 4, 13
"""From a box's corner to its label."""
_CONTROLS_WIDTH = 110
_TREEMAP_ASPECT = 0.58
_LEAST_WIDTH, _LEAST_AREA = 1.5, 120
_DEPTH, _THIN_DEPTH, _THIN_WIDTH = 100, 32, 48
_LONGEST_TEXT = 1000
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}

# Every rule is scoped, as a notebook may put the picture straight into its page.
_STYLE = f"""
.proflens{{font:11px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace}}
.proflens text{{fill:var(--ink,#{INK.light});white-space:pre}}
.proflens .heading{{font-size:16px;font-weight:700}}
.proflens .dim{{fill:var(--dim,#{DIM.light})}}
.proflens .warning{{fill:var(--warning,#{WARNING.light})}}
.proflens .plot rect{{stroke:var(--paper,#{PAPER.light});stroke-width:.7}}
.proflens .plot text{{pointer-events:none}}
.proflens .plot tspan{{fill-opacity:.72}}
.proflens .gone{{text-decoration:line-through}}
.proflens .faint{{opacity:.2}}
.proflens.live .plot,.proflens .controls{{cursor:pointer}}
.proflens.live .plot g:hover rect{{stroke:var(--ink,#{INK.light})}}
"""
_DARK = (
    f".proflens{{--ink:#{INK.dark};--dim:#{DIM.dark};--warning:#{WARNING.dark};"
    f"--paper:#{PAPER.dark}}}"
)


def detail_for(is_treemap: bool, width: int, depth: int | None) -> Detail:
    """With no `depth`, a tower that is too thin for labels does not make the picture tall."""
    room = width - 2 * _MARGIN
    share = _LEAST_AREA / (room * room * _TREEMAP_ASPECT) if is_treemap else _LEAST_WIDTH / room
    if depth is not None:
        return Detail(share, depth=depth)
    return Detail(share, depth=_DEPTH, thin_share=_THIN_WIDTH / room, thin_depth=_THIN_DEPTH)


def draw(flame: Flame, is_treemap: bool, width: int, interactive: bool) -> str:
    room = width - 2 * _MARGIN
    sizes = np.abs(flame.total) + (np.abs(flame.baseline.total) if flame.baseline else 0.0)
    lay_out = treemap_boxes if is_treemap else flame_boxes
    area = Box(0, 0, room, round(room * _TREEMAP_ASPECT))
    boxes = lay_out(flame.parent.tolist(), sizes.tolist(), area) if len(flame) > 1 else {}
    parents = frozenset(flame.parent[list(boxes)].tolist())
    fills, legend = colouring(flame, parents if is_treemap else None)
    paints = _Paints()
    page = _Page(room, paints)
    page.heading(captions.title(flame))
    page.paragraph(captions.subject(flame), "")
    for problem in flame.problems:
        page.paragraph(f"Warning: {problem.message}", "warning")
    for note in captions.notes(flame, is_treemap):
        page.paragraph(note, "dim")
    if boxes:
        page.legend(legend)
        page.plot(
            (
                _node(flame, node, box, paints.of(fills[node]), is_treemap and node not in parents)
                for node, box in boxes.items()
            ),
            max(box.y + box.height for box in boxes.values()),
            is_treemap,
        )
    height = round(page.y) + _MARGIN
    paper = paints.of(((PAPER, 1),))
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="proflens" width="{width}" '
            f'height="{height}" viewBox="0 0 {width} {height}" role="img">',
            f"<title>{_escaped(f'{captions.title(flame)}: {captions.subject(flame)}')}</title>",
            *paints.definitions(),
            f'<rect width="{width}" height="{height}" {paper}/>',
            f'<g transform="translate({_MARGIN})">',
            *page.parts,
            "</g>",
            *([f"<script><![CDATA[{SCRIPT}]]></script>"] if interactive and boxes else []),
            "</svg>\n",
        ]
    )


class _Paints:
    """The fills in use. They are named after their colours, so that pictures can share a page."""

    def __init__(self) -> None:
        self._colours: dict[Colour, str] = {}
        self._gradients: dict[str, str] = {}

    def of(self, fill: Fill) -> str:
        """The attributes of a shape."""
        names = [self._colours.setdefault(c, f"c{c.light}{c.dark}") for c, _ in fill]
        if len(fill) == 1:
            return f'class="{names[0]}" fill="#{fill[0][0].light}"'
        name = "proflens" + "".join(f"-{colour.light}-{end:.2f}" for colour, end in fill)
        self._gradients[name] = "".join(
            f'<stop offset="{offset:.2f}" class="{each}" stop-color="#{colour.light}"/>'
            for each, (colour, end), (_, start) in zip(names, fill, [(0, 0), *fill], strict=False)
            for offset in (start, end)
        )
        return f'fill="url(#{name})"'

    def definitions(self) -> Iterator[str]:
        dark = "".join(
            f".proflens .{name}{{fill:#{colour.dark};stop-color:#{colour.dark}}}"
            for colour, name in self._colours.items()
        )
        yield f"<style>{_STYLE}@media (prefers-color-scheme:dark){{{_DARK}{dark}}}</style>"
        for name, stops in self._gradients.items():
            yield f'<linearGradient id="{name}">{stops}</linearGradient>'


class _Page:
    """Stacks its parts from the top down."""

    def __init__(self, width: int, paints: _Paints) -> None:
        self._width, self._paints = width, paints
        self.parts: list[str] = []
        self.y: float = _MARGIN

    def heading(self, text: str) -> None:
        room = int((self._width - _CONTROLS_WIDTH) / _TITLE_CELL)
        self.y += 14
        self.parts += [
            f'<text class="heading" y="{self.y}">'
            f"{html.escape(shorten(_plain(text), room, keep_end=True))}</text>",
            f'<text class="controls dim" x="{self._width}" y="{self.y}" text-anchor="end" '
            'display="none"><tspan>Search</tspan> · <tspan>Reset</tspan></text>',
        ]
        self.y += 4

    def paragraph(self, text: str, style: str) -> None:
        text = _plain(text)
        room = int(self._width / _CELL * len(text) / max(width_of(text), len(text)))
        for line in textwrap.wrap(text, room, break_on_hyphens=False):
            self.y += 16
            self.parts.append(f'<text class="{style}" y="{self.y}">{html.escape(line)}</text>')

    def legend(self, swatches: Sequence[Swatch]) -> None:
        x: float = self._width
        for colours, text in swatches:
            text = _plain(text)
            length = 12 * len(colours) + 4 + _CELL * width_of(text)
            if x + length > self._width:
                x, self.y = 0, self.y + 20
            for index, colour in enumerate(colours):
                self.parts.append(
                    f'<rect x="{x + 12 * index:.0f}" y="{self.y - 10}" width="12" height="12" '
                    f"{self._paints.of(((colour, 1),))}/>"
                )
            self.parts.append(
                f'<text class="dim" x="{x + 12 * len(colours) + 5:.0f}" y="{self.y}">'
                f"{html.escape(text)}</text>"
            )
            x += length + 18

    def plot(self, nodes: Iterable[str], height: float, is_nested: bool) -> None:
        self.y += 12
        nested = ' data-nested=""' * is_nested
        self.parts += [
            f'<g class="plot" transform="translate(0 {self.y})" data-cell="{_CELL}" '
            f'data-inset="{_INSET}" data-drop="{_DROP}"{nested}>',
            *nodes,
            "</g>",
        ]
        self.y += height


def _node(flame: Flame, node: int, box: Box, paint: str, is_tile: bool) -> str:
    """A tile is a treemap's box with nothing inside, which leaves room for a second line."""
    name = _plain(captions.label(flame, node))
    room = int((box.width - 2 * _INSET) / _CELL)
    x, label = f"{box.x + _INSET:.1f}", ""
    if box.height >= _DROP + 3 and (short := captions.fitted(name, room)):
        label = html.escape(short)
        figure = captions.figure(flame, node)
        if is_tile and box.height >= 2 * ROW - 4:
            if 0 < len(figure) <= room:
                label += f'<tspan x="{x}" dy="{_DROP}">{html.escape(figure)}</tspan>'
        elif figure and width_of(name) + 1 + len(figure) <= room:
            label += f"<tspan> {html.escape(figure)}</tspan>"
    gone = ' class="gone"' if flame.baseline and not flame.total[node] else ""
    tooltip = "\n".join(map(_escaped, captions.tooltip(flame, node)))
    return (
        f'<g data-name="{html.escape(name)}"><title>{tooltip}</title>'
        f'<rect x="{box.x:.2f}" y="{box.y:.2f}" width="{box.width:.2f}" height="{box.height:.2f}" '
        f'rx="2" {paint}/><text x="{x}" y="{box.y + _DROP:.1f}"{gone}>{label}</text></g>'
    )


def _plain(text: str) -> str:
    """With what XML cannot hold spelt out."""
    if len(text) > _LONGEST_TEXT:
        text = f"{text[:_LONGEST_TEXT]}…"
    text = printable(text)
    return text if text.isascii() else text.translate(_NOT_XML)


def _escaped(text: str) -> str:
    return html.escape(_plain(text))

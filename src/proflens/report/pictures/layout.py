"""Places the nodes of a tree as boxes. Parents come first, and siblings are together."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

ROW = 18
"""The height of a flame graph's level, and of a treemap box's heading."""
_PADDING = 2
_NARROWEST_PARENT = 44


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


def flame_boxes(parent: Sequence[int], size: Sequence[float], area: Box) -> dict[int, Box]:
    """The root is on top, and each node's own amount is the gap at the right below it."""
    boxes = {0: area._replace(height=ROW)}
    for above, children, whole in _families(parent, size):
        x, y, width, _ = boxes[above]
        for child in children:
            boxes[child] = box = Box(x, y + ROW, width * size[child] / whole if whole else 0, ROW)
            x += box.width
    return boxes


def treemap_boxes(parent: Sequence[int], size: Sequence[float], area: Box) -> dict[int, Box]:
    """A box holds its children below its heading, if it has room. The root has no heading."""
    boxes = {0: area}
    for above, children, whole in _families(parent, size):
        if above not in boxes:
            continue
        x, y, width, height = inside = boxes[above]
        if above:
            if width < _NARROWEST_PARENT or height < 2 * ROW + _PADDING:
                continue
            inside = Box(x + _PADDING, y + ROW, width - 2 * _PADDING, height - ROW - _PADDING)
        shown = [child for child in children if size[child] > whole * 1e-9]
        shares = [size[child] / whole for child in shown]
        boxes.update(zip(shown, _squarified(shares, inside), strict=True))
    return boxes


def _families(
    parent: Sequence[int], size: Sequence[float]
) -> Iterator[tuple[int, list[int], float]]:
    for above, nodes in groupby(range(1, len(parent)), parent.__getitem__):
        children = list(nodes)
        # Children outweigh their parent only where some amounts are negative.
        yield above, children, max(size[above], sum(size[child] for child in children))


def _squarified(shares: Sequence[float], room: Box) -> Iterator[Box]:
    """Fills strips along the shorter side, each for as long as its boxes get squarer."""
    x, y, width, height = room
    areas = [share * width * height for share in shares]
    start = 0
    while start < len(areas):
        side = max(min(width, height), 1e-9)
        stop, strip, best = start, 0.0, float("inf")
        least = most = areas[start]
        while stop < len(areas):
            least, most = min(least, areas[stop]), max(most, areas[stop])
            square = ((strip + areas[stop]) / side) ** 2
            if (worst := max(most / square, square / least)) > best:
                break
            stop, strip, best = stop + 1, strip + areas[stop], worst
        thickness, along, is_column = strip / side, 0.0, width >= height
        for area in areas[start:stop]:
            length = area / thickness
            if is_column:
                yield Box(x, y + along, thickness, length)
            else:
                yield Box(x + along, y, length, thickness)
            along += length
        if is_column:
            x, width = x + thickness, width - thickness
        else:
            y, height = y + thickness, height - thickness
        start = stop

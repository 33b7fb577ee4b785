"""Chooses the nodes that a picture has room for, a level at a time, from one run or two."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from proflens.analysis.keys import Key
from proflens.analysis.outline import Children, Inverted, TopDown
from proflens.analysis.selection import Selection
from proflens.model.arrays import Floats, Indices, Integers, Mask
from proflens.model.levels import in_one_scale
from proflens.model.sums_kernel import sum_by

SMALLER, DEEPER, BESIDE = -1, -2, -3
"""The keys of a node that merges its parent's children: those too small, those too deep, and
those off the path that was zoomed to."""


class Detail(NamedTuple):
    """What there is room for, at and below the node that is zoomed to."""

    share: float = 1 / 1200
    """The least that is shown apart: one pixel of the width."""
    nodes: int = 20_000
    """The least share is raised until no more than these are left."""
    depth: int = 256
    thin_share: float = 0
    thin_depth: int = 0
    """Past this depth, the tree ends at the first level where no node reaches `thin_share`."""


class Run:
    """A selection's weights along an outline."""

    def __init__(
        self,
        selection: Selection,
        outline: TopDown | Inverted,
        key_of_label: Indices,
        divisor: float,
    ) -> None:
        self._outline, self._key_of_label = outline, key_of_label
        weights, scale = selection.weights, 1.0
        if selection.metric.scaled:
            weights, scale = in_one_scale(selection.profile, weights)
        self._scale = scale / divisor
        count = len(outline.order)
        self._running = np.zeros(count + 1, np.int64)
        own = sum_by(outline.stack_of_event, weights, count)
        np.cumsum(own.take(outline.order), out=self._running[1:])
        self.size = abs(float(self._running[-1]) * self._scale)

    def children(self, nodes: Indices) -> tuple[Children, Integers, Floats]:
        """Those that weigh anything, with their keys and sizes."""
        found = self._outline.children(nodes, self._running)
        weights = self._running[found.stop] - self._running[found.start]
        rows = np.flatnonzero(weights)
        found = Children(*(column[rows] for column in found))
        keys = self._key_of_label[found.label].astype(np.int64)
        return found, keys, np.abs(weights[rows] * self._scale)

    def node_of_event(self, ranges: Sequence["_Ranges"]) -> Indices:
        """The deepest of the chosen nodes that each event is in."""
        outline = self._outline
        steps = np.zeros(len(outline.order) + 1, np.int32)
        if ranges:
            start, stop, step = map(np.concatenate, zip(*ranges, strict=True))
            np.add.at(steps, start, step)
            np.subtract.at(steps, stop, step)
        node_of_stack = np.empty(len(outline.order), np.int32)
        node_of_stack[outline.order] = np.cumsum(steps, out=steps)[:-1]
        return node_of_stack[outline.stack_of_event]


class _Ranges(NamedTuple):
    start: Indices
    stop: Indices
    step: Indices
    """From the parent's number to the node's."""


class Grown(NamedTuple):
    parent: Indices
    key: Indices
    merged: Indices
    zoomed: int
    node_of_event: list[Indices]
    """For each run."""


class _Level(NamedTuple):
    """The children of the last level in all runs together."""

    parent: Integers
    key: Integers
    size: Floats
    found: list[tuple[Children, Integers]]
    """Each run's own, and which of these each of them is."""


class _Growth:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.count = 1
        self.columns: list[Integers] = [np.zeros((3, 1), np.int64)]
        self.ranges: list[list[_Ranges]] = [[] for _ in runs]
        # For each run: the outline's nodes in the last level, and the chosen node that each is in.
        self._edge = [(np.zeros(1, np.int32), np.zeros(1, np.int64)) for _ in runs]

    def next_level(self) -> _Level:
        found, pairs, sizes = [], [], []
        for run, (nodes, chosen) in zip(self.runs, self._edge, strict=True):
            children, keys, size = run.children(nodes)
            found.append(children)
            pairs.append(chosen[children.owner] << 32 | keys)
            sizes.append(size)
        pair, which = np.unique(np.concatenate(pairs), return_inverse=True)
        size = np.bincount(which, np.concatenate(sizes)).astype(np.float64)
        parts = np.split(which, np.cumsum([len(each) for each in pairs[:-1]], dtype=np.int64))
        return _Level(pair >> 32, pair & 0xFFFFFFFF, size, list(zip(found, parts, strict=True)))

    def add(self, level: _Level, is_kept: Mask, rest_key: int) -> None:
        kept = np.flatnonzero(is_kept)
        rest_parent, rest_of, rest_count = np.unique(
            level.parent[~is_kept], return_inverse=True, return_counts=True
        )
        rest = rest_parent, np.full(len(rest_parent), rest_key), rest_count
        columns = np.hstack(((level.parent[kept], level.key[kept], np.zeros_like(kept)), rest))
        order = np.lexsort((np.append(-level.size[kept], np.zeros(len(rest_parent))), columns[0]))
        numbers = self.count + np.argsort(order)
        number = np.empty(len(is_kept), np.int64)
        number[kept], number[~is_kept] = numbers[: len(kept)], numbers[len(kept) + rest_of]
        step = (number - level.parent).astype(np.int32)
        self.columns.append(columns[:, order])
        self.count += len(order)
        for run, (children, which) in enumerate(level.found):
            self.ranges[run].append(_Ranges(children.start, children.stop, step[which]))
            goes_on = is_kept[which]
            self._edge[run] = children.node[goes_on], number[which[goes_on]]


def grow(
    runs: Sequence[Run], detail: Detail, path: Sequence[int | Key], key: Callable[[int], Key]
) -> Grown:
    least = 0.0
    while True:
        growth = _Growth(runs)
        zoomed, size = _follow(growth, path, key)
        least = max(least, detail.share * size)
        if (higher := _fill(growth, least, detail.thin_share * size, detail)) is None:
            break
        least = higher
    parent, keys, merged = np.hstack(growth.columns).astype(np.int32)
    nodes = [run.node_of_event(ranges) for run, ranges in zip(runs, growth.ranges, strict=True)]
    return Grown(parent, keys, merged, zoomed, nodes)


def _follow(
    growth: _Growth, path: Sequence[int | Key], key: Callable[[int], Key]
) -> tuple[int, float]:
    """Adds as much of the path as exists, and gives its last node and that node's size."""
    node, size = 0, sum(run.size for run in growth.runs)
    for wanted in path:
        level = growth.next_level()
        if isinstance(wanted, Key):
            wanted = next((each for each in level.key.tolist() if key(each) == wanted), SMALLER)
        is_wanted = level.key == wanted
        if not is_wanted.any():
            break
        node, size = growth.count, level.size[is_wanted].item()
        growth.add(level, is_wanted, BESIDE)
    return node, size


def _fill(growth: _Growth, least: float, thin: float, detail: Detail) -> float | None:
    """Adds all that is large enough. If that is too many nodes, gives a least size to try next."""
    most, sizes = growth.count - 1 + detail.nodes, []
    thin_depth = min(detail.thin_depth, detail.depth)
    for depth in range(detail.depth + 1):
        level = growth.next_level()
        if not len(level.key):
            break
        has_room = depth < (detail.depth if level.size.max() >= thin else thin_depth)
        is_kept = (level.size >= least) & has_room
        sizes.append(level.size[is_kept])
        growth.add(level, is_kept, SMALLER if has_room else DEEPER)
        if growth.count > most and len(kept := np.sort(np.concatenate(sizes))):
            # Half of the room is left for the levels that were not reached.
            return float(max(1.5 * kept[0], kept[-min(len(kept), detail.nodes // 2 + 1)]))
    return None

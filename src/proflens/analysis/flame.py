"""The tree that a flame graph or a treemap draws, of one run or of the change between two."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.flame_growth import BESIDE, DEEPER, SMALLER, Detail, Grown, Run, grow
from proflens.analysis.grouping import Grouping, Key, grouping_of, tree_grouping
from proflens.analysis.outline import IN_USE, outline_of
from proflens.analysis.pairing import check_comparable, paired_rows
from proflens.analysis.selection import Estimate, Selection, Summation
from proflens.analysis.significance import Judge
from proflens.analysis.summary import Report, Summary, report_fields, summarise
from proflens.model.arrays import Counts, Floats, Indices, Integers, Mask
from proflens.model.errors import QueryError
from proflens.model.profile import Noise, problems_of
from proflens.model.sums_kernel import sum_by, sum_subtrees

ROOT = Key("all")
_MERGED = {SMALLER: "smaller", DEEPER: "deeper", BESIDE: "more"}


class FlameOptions(NamedTuple):
    invert: bool = False
    collapse_recursion: bool = False
    zoom: Sequence[int | Key] = ()
    """The path from the root to the node that fills the picture, as keys or their numbers."""
    detail: Detail = Detail()
    normalise: bool = False
    """Whether the new run is scaled to the old one's total."""


class Baseline(NamedTuple):
    """The old run's side of each node."""

    profile: Summary
    self: NDArray[Any]
    total: NDArray[Any]
    significant: Mask
    """Whether the total changed by more than noise."""
    noise: Noise
    frames: tuple[int, int] | None
    """Of the old and the new run, if the amounts of both are per frame."""


@dataclass(frozen=True, repr=False, eq=False)
class Flame(Report):
    """Parallel columns. Node 0 is everything; the rest go level by level, heaviest sibling first.

    A node's total is its own amount and its children's totals, in every kind of tree. So in an
    inverted one, `self` is the amount of the stacks that have no further caller.
    """

    metric: str
    unit: str
    by: str
    inverted: bool
    recursion_collapsed: bool
    error: float | None
    """Of the whole total."""
    parent: Indices
    key: Indices
    """A number in `keys`, which stays the same for one grouping whatever the metric, the filters
    and the cut. Or `SMALLER`, `DEEPER` or `BESIDE`, where the node merges its parent's rest."""
    merged: Indices
    """How many children such a node stands for; else 0."""
    self: NDArray[Any]
    total: NDArray[Any]
    keys: Mapping[int, Key]
    libraries: frozenset[int]
    """The keys that `--mine` would hide."""
    zoomed: int
    """The last node of the zoom path that exists. Its ancestors come before it."""
    tiers: Mapping[str, Floats]
    """For each tier, its share of the samples that were taken in each node itself."""
    baseline: Baseline | None

    def __len__(self) -> int:
        return len(self.parent)

    def key_of(self, node: int) -> Key:
        key = self.key.item(node)
        if key < 0:
            return Key(f"({self.merged.item(node):,} {_MERGED[key]})")
        return self.keys[key] if node else ROOT


class _Levels(NamedTuple):
    """How a run's stacks are grouped."""

    asked: Grouping
    of_stacks: Grouping
    first: Grouping | None
    """A thread or a heap is not in the stack: it becomes the first level, with functions below."""

    @classmethod
    def of(cls, selection: Selection) -> "_Levels":
        asked = grouping_of(selection)
        return cls(asked, tree_grouping(selection, asked), None if asked.of_locations else asked)


def flame(selection: Selection, options: FlameOptions, old: Selection | None = None) -> Flame:
    """With `old`, the two trees are aligned by path, and cut by their amounts together."""
    if options.detail.depth < 1:
        raise QueryError(f"a picture needs a depth of 1 or more, not {options.detail.depth}")
    sides, judge = [selection], None
    if old:
        check_comparable(old, selection)
        sides, judge = [old, selection], Judge(old, selection, options.normalise)
    levels = [_Levels.of(side) for side in sides]
    key, numberings = _paired_keys(sides, levels) if old else _own_keys(levels[0])
    frames = judge.frames if judge else None
    divisors = frames or ((1, 1 / judge.scale) if judge and judge.scale != 1 else None)
    shape = options.invert, options.collapse_recursion
    with IN_USE:
        runs = [
            Run(side, outline_of(side, level.of_stacks, level.first, *shape), numbering, count)
            for side, level, numbering, count in zip(
                sides, levels, numberings, divisors or [1] * len(sides), strict=True
            )
        ]
        grown = grow(runs, options.detail, options.zoom, key)
    costs = [
        _costs(side, nodes, grown.parent)
        for side, nodes in zip(sides, grown.node_of_event, strict=True)
    ]
    amounts = [
        cost.value / divisors[run] if divisors else cost.value for run, cost in enumerate(costs)
    ]
    summary, filters, problems = report_fields(selection.profile, selection.query)
    baseline = None
    if old and judge:
        significant = _significant(judge, costs, grown)
        own, total = amounts[0]
        baseline = Baseline(summarise(old.profile), own, total, significant, judge.noise, frames)
        filters = tuple(
            dict.fromkeys(old.query.describe() + filters + ("--normalise",) * options.normalise)
        )
        problems = problems_of([side.profile for side in sides])
    used = np.unique(grown.key[1:][grown.key[1:] >= 0])
    is_library = _is_library(sides, levels, numberings)
    return Flame(
        summary,
        filters,
        problems,
        metric=selection.metric.name,
        unit=selection.metric.unit,
        by=levels[-1].asked.name,
        inverted=options.invert,
        recursion_collapsed=options.collapse_recursion,
        error=None if divisors else costs[-1].take((1, [0])).errors()[0],
        parent=grown.parent,
        key=grown.key,
        merged=grown.merged,
        self=amounts[-1][0],
        total=amounts[-1][1],
        keys={number: key(number) for number in used.tolist()},
        libraries=frozenset(used[is_library[used]].tolist()),
        zoomed=grown.zoomed,
        tiers=_tiers(selection, grown, options.invert, levels[-1].first is not None),
        baseline=baseline,
    )


def _own_keys(levels: _Levels) -> tuple[Callable[[int], Key], list[Indices]]:
    """The key that each number stands for, and for each run the number of each of its labels."""
    asked, of_stacks, first = levels

    def key(label: int) -> Key:
        return of_stacks.key(label) if label < of_stacks.size else asked.key(label - of_stacks.size)

    return key, [np.arange(of_stacks.size + (first.size if first else 0), dtype=np.int32)]


def _paired_keys(
    sides: Sequence[Selection], levels: Sequence[_Levels]
) -> tuple[Callable[[int], Key], list[Indices]]:
    old, new = (side.profile for side in sides)
    keys, numberings = paired_rows(old, new, [level.of_stacks for level in levels])
    if firsts := [level.first for level in levels if level.first]:
        first_keys, rows = paired_rows(old, new, firsts)
        numberings = [np.append(a, b + len(keys)) for a, b in zip(numberings, rows, strict=True)]
        keys += first_keys
    return keys.__getitem__, numberings


def _costs(selection: Selection, node_of_event: Indices, parent: Indices) -> Estimate:
    """Two rows: each node's own amount, and its total."""
    return selection.measure(
        lambda weights: np.stack(
            (own := sum_by(node_of_event, weights, len(parent)), sum_subtrees(parent, own))
        )
    )


def _significant(judge: Judge, costs: Sequence[Estimate], grown: Grown) -> Mask:
    old, new = (
        Summation(nodes, len(grown.parent), lambda own: sum_subtrees(grown.parent, own))
        for nodes in grown.node_of_event
    )
    return judge.is_significant(costs[0].take(1), costs[1].take(1), (old, new))


def _is_library(
    sides: Sequence[Selection], levels: Sequence[_Levels], numberings: Sequence[Indices]
) -> Mask:
    """For each key, whether it has locations and all of them are a library's."""
    has = np.zeros((2, max(numbers.max() for numbers in numberings) + 1), np.bool_)
    for side, level, numbers in zip(sides, levels, numberings, strict=True):
        has[side.profile.locations.is_library.view(np.uint8), numbers[level.of_stacks.codes]] = True
    is_library: Mask = has[1] & ~has[0]
    return is_library


def _tiers(
    selection: Selection, grown: Grown, inverted: bool, has_first_level: bool
) -> dict[str, Floats]:
    tier = selection.profile.events.categories.get("tier")
    if tier is None:
        return {}
    parent, nodes = grown.parent, grown.node_of_event[-1]
    # A sample's tier is that of its innermost location, which hiding may have removed.
    is_seen: Mask | bool = True
    if selection.hidden is not None:
        innermost = selection.profile.stacks.location[selection.profile.events.stack]
        is_seen = ~selection.hidden[innermost]
    cell = tier.codes.astype(np.int32) * np.int32(len(parent)) + nodes
    is_site = (parent[parent] == 0) & ((parent != 0) == has_first_level)
    is_site[0] = False

    def by_tier(weights: Counts) -> Integers:
        sums = sum_by(cell, weights * is_seen, len(tier.names) * len(parent))
        sums = sums.reshape(-1, len(parent))
        for own in sums if inverted else ():
            own[:] = sum_subtrees(parent, own) * is_site
        return sums

    amounts = selection.measure(by_tier).value.astype(np.float64)
    whole = amounts.sum(axis=0)
    shares = np.divide(amounts, whole, out=np.zeros_like(amounts), where=whole != 0)
    return {name: row for name, row in zip(tier.names, shares, strict=True) if row.any()}

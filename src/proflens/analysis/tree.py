"""Through which callers: the call tree, top-down or inverted, cut to its heaviest rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.grouping import grouping_of, tree_grouping
from proflens.analysis.keys import Key
from proflens.analysis.matching import match_locations, name_some
from proflens.analysis.nesting import depth_first
from proflens.analysis.rank import check_limit
from proflens.analysis.selection import Estimate, Selection
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.tiers import Tiers, by_own_tier, by_total_tier, tier_names, tiers_of_rows
from proflens.analysis.tree_shapes import Cut, Shape, callers_first, merged_calls
from proflens.model import limits
from proflens.model.arrays import Counts, Integers, Mask, constant
from proflens.model.errors import QueryError
from proflens.model.patterns import parse_pattern
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.sums_kernel import sum_by, sum_subtrees


class Node(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    depth: int
    parent: int | None
    """An index into the tree's rows."""
    self: float
    """In an inverted tree, only the first level has a cost of its own."""
    total: float
    total_error: float | None


class TierNode(NamedTuple):
    """A `Node`, and how its costs divide among the tiers."""

    name: str
    file: str | None
    line: int | None
    column: int | None
    depth: int
    parent: int | None
    self: float
    total: float
    total_error: float | None
    self_tiers: Tiers
    total_tiers: Tiers | None
    """Of the function itself, whatever it had called. None if the file does not say."""


@dataclass(frozen=True, repr=False)
class TreeValues(Report):
    metric: str
    unit: str
    by: str
    inverted: bool
    function: str | None
    """Whose callers or callees these are."""
    total: float
    error: float | None
    tiers: tuple[str, ...]
    """Those of the rows, if they are `TierNode`s."""
    rows: tuple[Node | TierNode, ...]
    """Depth first, the heaviest child first. A list, as stacks nest too deeply for recursion."""
    complete: bool
    """False if lighter or deeper rows were left out."""


class TreeOptions(NamedTuple):
    invert: bool = False
    callers: str | None = None
    callees: str | None = None
    collapse_recursion: bool = False


def call_tree(profile: ProfileData, query: Query, options: TreeOptions, cut: Cut) -> TreeValues:
    check_limit(cut.rows)
    check_limit(cut.depth)
    if options.callees is not None and (options.callers is not None or options.invert):
        raise QueryError("--callees cannot be combined with --callers or --invert")
    selection = Selection(profile, query)
    asked = grouping_of(selection)
    grouping = tree_grouping(selection, asked)
    # A thread or a heap is not in the stack: it becomes the first level, with functions below.
    first_level = None if asked.of_locations else asked
    name = options.callees if options.callers is None else options.callers
    function, is_target = (None, None) if name is None else _find_function(selection, name)
    inverted = options.invert or options.callers is not None
    shape = merged_calls(
        selection, grouping, first_level, is_target, inverted, options.collapse_recursion
    )
    if inverted:
        shape = callers_first(shape, cut)

    def key(label: int) -> Key:
        return grouping.key(label) if label < grouping.size else asked.key(label - grouping.size)

    def own_weights(weights: Counts) -> Integers:
        return sum_by(shape.node_of_event, weights[shape.events], len(shape.parent))

    totals = sum_subtrees(shape.parent, own_weights(shape.comparable_weights))
    in_reach = totals * (depths(shape.parent) <= cut.depth) if cut.depth else totals
    shown = _heaviest(in_reach, cut)
    cost = selection.measure(
        lambda weights: np.stack(
            ((own := own_weights(weights))[shown], sum_subtrees(shape.parent, own)[shown])
        )
    )
    nodes, plain_rows = _rows(shape, shown, cost, key, inverted)
    rows: tuple[Node | TierNode, ...] = plain_rows
    tiers = () if inverted or asked.name == "tier" else tuple(tier_names(selection))
    if tiers:
        own = [side.measure(own_weights).value[nodes] for side in by_own_tier(selection)]
        inclusive: Sequence[Tiers | None] = [None] * len(nodes)
        if name is None and not options.collapse_recursion and (sides := by_total_tier(selection)):
            inclusive = tiers_of_rows(tiers, [_subtree_costs(side, shape)[nodes] for side in sides])
        each = zip(plain_rows, tiers_of_rows(tiers, own), inclusive, strict=True)
        rows = tuple(TierNode(*row, a, b) for row, a, b in each)
    return TreeValues(
        *report_fields(profile, query),
        metric=selection.metric.name,
        unit=selection.metric.unit,
        by=asked.name,
        inverted=inverted,
        function=function,
        total=cost.value[1, 0].item(),
        error=cost.take(1).errors()[0],
        tiers=tiers,
        rows=rows,
        complete=shape.complete and len(rows) == np.count_nonzero(totals[1:]),
    )


def _subtree_costs(selection: Selection, shape: Shape) -> NDArray[Any]:
    """The inclusive costs of other events of the same stacks, in a top-down tree."""
    stacks, events = selection.profile.stacks, selection.profile.events
    asked = grouping_of(selection)
    grouping = tree_grouping(selection, asked)
    builder = StackBuilder()
    builder.add_children(shape.parent[1:], shape.label[1:])
    roots = constant(0, len(events))
    if not asked.of_locations:
        roots = builder.add_children(roots, asked.codes + np.int32(grouping.size))
    label = grouping.of_visible_locations(selection)[stacks.location]
    nodes = builder.add_from_tree(stacks.parent, label, events.stack, roots)
    parent, _ = builder.in_order_made()
    return selection.measure(lambda w: sum_subtrees(parent, sum_by(nodes, w, len(parent)))).value


def _find_function(selection: Selection, text: str) -> tuple[str, Mask]:
    """The function with this name, or else the only one that matches it as a pattern."""
    locations = selection.profile.locations
    names = locations.name.names
    if text in names[1:]:
        is_target = locations.name.codes == names.index(text)
    else:
        is_target = match_locations(locations, [parse_pattern(text)])
    found = sorted({locations.name.text(row) for row in np.flatnonzero(is_target).tolist()})
    if not found:
        raise QueryError(f"no function matches {text!r}")
    if len(found) > 1:
        raise QueryError(f"{text!r} matches several functions; name one of {name_some(found)}")
    return found[0], is_target


def _heaviest(totals: Integers, cut: Cut) -> Integers:
    """The root and the heaviest nodes. Ties go to lower indices, so ancestors are included."""
    least = max(1, cut.share * totals[0])
    if 0 < cut.rows < len(totals) - 1:
        least = max(least, np.partition(totals, -cut.rows - 1)[-cut.rows - 1])
    nodes = np.flatnonzero(totals[1:] >= least) + 1
    if cut.rows:
        nodes = np.sort(nodes[np.argsort(-totals[nodes], kind="stable")[: cut.rows]])
    limits.RESULT_ROWS.check(len(nodes))
    return np.concatenate(([0], nodes))


def _rows(
    shape: Shape,
    shown: Integers,
    cost: Estimate,
    key: Callable[[int], Key],
    inverted: bool,
) -> tuple[list[int], tuple[Node, ...]]:
    """The shape's nodes in the order they are listed, and their rows."""
    labels, label_of = np.unique(shape.label[shown], return_inverse=True)
    keys = [key(label) for label in labels.tolist()]
    name_rank = np.argsort(sorted(range(len(keys)), key=lambda index: keys[index].order()))
    parents = np.searchsorted(shown, shape.parent[shown]).tolist()
    order = np.lexsort((name_rank[label_of], -cost.value[1]))
    (own, total), errors = cost.value.tolist(), cost.take(1).errors()
    key_of = [keys[label] for label in label_of.tolist()]
    rows: list[Node] = []
    listed = []
    for node, depth, parent in depth_first(order[order != 0].tolist(), parents):
        listed.append(node)
        if inverted:
            own[node] = total[node] * (depth == bool(shape.roots))
        rows.append(
            Node._make((*key_of[node], depth, parent, own[node], total[node], errors[node]))
        )
    return shown[listed].tolist(), tuple(rows)

"""Reshapes a profile's stacks into the tree that a report shows."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import Grouping
from proflens.analysis.paths_kernel import fold_recursion, outermost_marked
from proflens.analysis.selection import Selection
from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, Mask, constant
from proflens.model.levels import in_one_scale
from proflens.model.stack_kernel import StackBuilder
from proflens.model.sums_kernel import sum_by


class Cut(NamedTuple):
    """Which rows of a tree to show. 0 is no limit."""

    rows: int = 0
    depth: int = 0
    share: float = 0


class Shape(NamedTuple):
    """A tree of groups. Node 0 stands for everything, and parents precede their children."""

    parent: Indices
    label: Indices
    """A group of locations; or past those, a group of the first level."""
    roots: int
    """Nodes 1 to `roots` are the first level, if there is one."""
    events: Integers
    """The rows of the events that are in the tree."""
    node_of_event: Indices
    root_of_event: Indices
    comparable_weights: Counts
    """Of all the profile's events, in one scale."""
    complete: bool = True


def merged_calls(
    selection: Selection,
    grouping: Grouping,
    first_level: Grouping | None,
    is_target: Mask | None,
    up_to_target: bool,
    collapse_recursion: bool,
) -> Shape:
    """The top-down tree. With a target, stacks end or else start at its outermost call."""
    profile, stacks = selection.profile, selection.profile.stacks
    events = np.flatnonzero(selection.weights)
    group_of_location = grouping.of_visible_locations(selection)
    if is_target is not None:
        group_of_location = np.where(is_target, grouping.codes, group_of_location)
    label = group_of_location.take(stacks.location)
    nodes = profile.events.stack[events]
    if is_target is not None:
        call = outermost_marked(stacks.parent, stacks.location, is_target.view(np.uint8))
        has_call = call[nodes] != 0
        events, nodes = events[has_call], nodes[has_call]
        if up_to_target:
            nodes = call[nodes]
        else:
            label *= call != 0
    first_codes = first_level.codes[events] if first_level else None
    builder, nodes, roots = merge_stacks(
        stacks.parent, label, grouping.size, nodes, first_codes, collapse_recursion
    )
    weights, _ = in_one_scale(profile, selection.weights)
    return Shape(*builder.in_order_made(), int(roots.max(initial=0)), events, nodes, roots, weights)


def merge_stacks(
    parent: Indices,
    label: Indices,
    label_count: int,
    nodes: Indices,
    first_level: Indices | None,
    collapse_recursion: bool,
) -> tuple[StackBuilder, Indices, Indices]:
    """Merges the stacks `nodes` of a tree by label, each below its group of the first level.

    Gives the new tree, and each stack's node and root in it. An empty stack gets the label 0.
    """
    if collapse_recursion:
        parent = fold_recursion(parent, label, label_count)
    builder = StackBuilder(len(parent))
    roots = constant(0, len(nodes))
    if first_level is None:
        merged = builder.add_from_tree(parent, label, nodes, roots)
    else:
        order = np.argsort(first_level, kind="stable")
        roots, merged = np.empty((2, len(nodes)), np.int32)
        roots[order] = builder.add_children(
            constant(0, len(nodes)), first_level[order] + np.int32(label_count)
        )
        merged[order] = builder.add_from_tree(parent, label, nodes[order], roots[order])
    is_bare = merged == roots
    merged[is_bare] = builder.add_children(roots[is_bare], constant(0, int(is_bare.sum())))
    return builder, merged, roots


def callers_first(shape: Shape, cut: Cut) -> Shape:
    """The inverted tree, grown a level at a time below only the rows that could still be shown.

    The whole of it would have a node for nearly every location of every distinct stack.
    """
    weight_of_node = sum_by(
        shape.node_of_event, shape.comparable_weights[shape.events], len(shape.parent)
    )
    builder = StackBuilder()
    builder.add_children(constant(0, shape.roots), shape.label[1 : shape.roots + 1])
    row_of_node = np.zeros(len(shape.parent), np.int32)
    row_of_node[shape.node_of_event] = shape.root_of_event
    nodes = np.flatnonzero(weight_of_node).astype(np.int32)
    rows, cursors, weights = row_of_node[nodes], nodes, weight_of_node[nodes]
    least = cut.share * weights.sum()
    heaviest = np.zeros(0, np.int64)
    depth, complete = int(shape.roots > 0), True
    while len(nodes):
        first = builder.count
        row_of_node[nodes] = rows = builder.add_children(rows, shape.label[cursors])
        limits.RESULT_ROWS.check(builder.count)
        totals = sum_by(rows - np.int32(first), weights, builder.count - first)
        if cut.rows:
            heaviest = np.sort(np.concatenate((heaviest, totals)))[-cut.rows :]
            if len(heaviest) == cut.rows:
                least = max(least, heaviest[0] + 1)
        depth += 1
        cursors = shape.parent[cursors]
        has_caller = cursors > shape.roots
        goes_on = has_caller & (totals >= least)[rows - first] & (not 0 < cut.depth <= depth)
        complete = complete and bool(np.array_equal(goes_on, has_caller))
        nodes, rows, cursors, weights = (a[goes_on] for a in (nodes, rows, cursors, weights))
    parent, label = builder.in_order_made()
    return shape._replace(
        parent=parent,
        label=label,
        node_of_event=row_of_node[shape.node_of_event],
        complete=complete,
    )

"""The tables about whole stacks. None has more rows than the tree of stacks has nodes."""

import numpy as np

from proflens.analysis.grouping import grouping_of
from proflens.analysis.keys import Keys
from proflens.analysis.rank import costs
from proflens.analysis.selection import Selection
from proflens.analysis.tables.outermost_kernel import outermost_of_group
from proflens.analysis.tables.selected import Selected
from proflens.model.arrays import Counts, Indices, Integers, constant
from proflens.model.columns import Columns, Nullable
from proflens.model.query import Query
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.sums_kernel import sum_by, sum_groups
from proflens.model.tables import Category

_NOBODY = "(no caller)"


def stacks(selected: Selected) -> Columns:
    tree = selected.excerpt.stacks
    return {
        "id": np.arange(len(tree), dtype=np.int32),
        "parent": tree.parent,
        "location": tree.location,
        "depth": depths(tree.parent),
        "subtree_end": tree.subtree_end,
    }


def call_tree(selected: Selected) -> Columns:
    tree, (name, names) = selected.excerpt.stacks, _names_of_nodes(selected)
    is_outermost = outermost_of_group(name, tree.subtree_end, len(names))
    return {**stacks(selected), **selected.places(tree.location), "is_outermost": is_outermost}


def functions(selected: Selected) -> Columns:
    """The rows of `top`, for each metric."""
    names, keys, own, total = [], [], [], []
    for metric in selected.profile.metrics:
        selection = Selection(selected.profile, selected.query.measuring(metric.name))
        grouping = grouping_of(selection)
        cost = costs(selection, grouping).value
        groups = np.flatnonzero(cost.any(axis=0))
        names.append(Category.constant(metric.name, len(groups)))
        keys.append(grouping.key.take(groups))
        own.append(cost[0, groups])
        total.append(cost[1, groups])
    key = Keys.joined(keys)
    return {
        "metric": Category.joined(names).compact(),
        "name": key.name.compact(),
        "file": Nullable(key.file.compact(), ""),
        "line": Nullable(key.line.astype(np.int32), 0),
        "self": np.concatenate(own),
        "total": np.concatenate(total),
    }


def calls(selected: Selected) -> Columns:
    """A stack counts once for each pair of names, however often it repeats the call."""
    excerpt, (name, names) = selected.excerpt, _names_of_nodes(selected)
    tree, count = excerpt.stacks, len(names)
    # A tree two levels deep numbers the pairs. Its first level is the callers, and then nobody.
    pairs = StackBuilder()
    pairs.add_children(constant(0, count + 1), np.arange(count + 1, dtype=np.int32))
    callers = np.where(tree.parent == 0, np.int32(count), name[tree.parent]) + 1
    pair = np.concatenate((constant(0, 1), pairs.add_children(callers[1:], name[1:])))
    caller, callee = pairs.in_order_made()
    rows, nodes = slice(count + 2, None), np.arange(len(tree), dtype=np.int32)

    def add_up(weights: Counts) -> Integers:
        own = sum_by(excerpt.events.stack, weights, len(tree) + 1)
        sums: Integers = sum_groups(nodes, nodes, tree.subtree_end, pair, own, len(caller))[1, rows]
        return sums

    return {
        "caller": Nullable(Category(caller[rows] - 1, [*names, _NOBODY]), _NOBODY),
        "callee": Category(callee[rows], names),
        **{
            column: Selection(excerpt, Query(metric)).measure(add_up).value
            for metric, column in selected.metric_columns.items()
        },
    }


def _names_of_nodes(selected: Selected) -> tuple[Indices, list[str]]:
    name = selected.excerpt.locations.name
    distinct = Category.of(name.names)
    codes = distinct.codes.astype(np.int32)[name.codes]
    return codes[selected.excerpt.stacks.location], list(distinct.names)

"""A profile's merged stacks, kept in an order in which every node of a tree is one range.

The order does not depend on the metric or on which events pass the filters. So a query only takes
running sums of its weights, after which any node's total is a subtraction.
"""

from functools import cached_property, partial
from threading import Lock
from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import Grouping
from proflens.analysis.outline_kernel import children_in, split_by_caller
from proflens.analysis.recent import Recent
from proflens.analysis.selection import Selection
from proflens.analysis.tree_shapes import merge_stacks
from proflens.model.arrays import Indices, Integers, constant, with_room

_OUTLINES = Recent("outlines", 4)
"""Of the ways to merge one profile. Each takes about as much memory as its stacks."""

IN_USE = Lock()
"""To be held while using outlines, as `Inverted` reorders itself."""


class Children(NamedTuple):
    owner: Indices
    """An index into the nodes that were asked about."""
    node: Indices
    label: Indices
    """A group of locations; or past those, a group of the first level."""
    start: Indices
    stop: Indices


class TopDown:
    def __init__(
        self,
        selection: Selection,
        grouping: Grouping,
        first_level: Grouping | None,
        collapse_recursion: bool,
    ) -> None:
        profile = selection.profile
        builder, nodes, _ = merge_stacks(
            profile.stacks.parent,
            grouping.of_visible_locations(selection).take(profile.stacks.location),
            grouping.size,
            profile.events.stack,
            first_level.codes if first_level else None,
            collapse_recursion,
        )
        self._tree = builder.stacks(nodes)
        self._groups, self._has_first_level = grouping.size, first_level is not None
        self._used_before = np.zeros(len(self._tree) + 1, np.int32)
        self._used_before[1:][nodes] = 1
        np.cumsum(self._used_before, out=self._used_before)
        self.stack_of_event = self._used_before.take(nodes)
        """Only the stacks that have events are numbered."""
        self.order = np.arange(self._used_before[-1], dtype=np.int32)

    def children(self, nodes: Indices, running: Integers | None = None) -> Children:
        tree, before = self._tree, self._used_before
        owner, node = children_in(tree.subtree_end, nodes)
        stop = before[tree.subtree_end[node]]
        return Children(owner, node, tree.location[node], before[node], stop)

    @cached_property
    def inverted(self) -> "Inverted":
        tree = self._tree
        roots = self.children(np.zeros(1, np.int32)) if self._has_first_level else None
        steps = np.stack((tree.location, tree.parent), axis=1)
        if roots:
            steps[self.children(roots.node).node, 1] = 0
        ends = np.flatnonzero(self._used_before[1:] != self._used_before[:-1]).astype(np.int32)
        return Inverted(self.stack_of_event, ends, steps.ravel(), self._groups, roots)


class Inverted:
    """From each site up to its callers. A node is sorted when its children are first asked for.

    The whole tree would have a node for nearly every location of every distinct stack.
    """

    def __init__(
        self,
        stack_of_event: Indices,
        ends: Indices,
        steps: Indices,
        groups: int,
        roots: Children | None,
    ) -> None:
        self.stack_of_event = stack_of_event
        self.order = np.arange(len(ends), dtype=np.int32)
        self._cursor, self._steps, self._groups = ends, steps, groups
        # For each node: its label, start and stop, and its children's first node (0 until it
        # is sorted) and number.
        self._columns = [np.zeros(1, np.int32) for _ in range(5)]
        self._columns[2][0] = len(ends)
        self._count = 1
        if roots:
            self._add(np.zeros(1, np.int32), roots.owner, roots.label, roots.start, roots.stop)

    def children(self, nodes: Indices, running: Integers) -> Children:
        """`running` adds up weights in `order`, and is kept in step with it."""
        _, start, stop, first_child, _ = self._columns
        if len(new := nodes[first_child[nodes] == 0]):
            sorting = self._cursor, self.order, running
            self._add(
                new, *split_by_caller(start[new], stop[new], self._steps, self._groups, *sorting)
            )
        label, start, stop, first_child, child_count = self._columns
        counts = child_count[nodes]
        owner = np.repeat(np.arange(len(nodes), dtype=np.int32), counts)
        offsets = first_child[nodes] - (np.cumsum(counts) - counts)
        node = (offsets[owner] + np.arange(len(owner))).astype(np.int32)
        return Children(owner, node, label[node], start[node], stop[node])

    def _add(self, parents: Indices, owner: Indices, *label_start_stop: Indices) -> None:
        first, self._count = self._count, self._count + len(owner)
        self._columns = [with_room(column, first, self._count) for column in self._columns]
        unsorted = [constant(0, len(owner))] * 2
        for column, values in zip(self._columns, (*label_start_stop, *unsorted), strict=True):
            column[first : self._count] = values
        counts = np.bincount(owner, minlength=len(parents))
        self._columns[3][parents] = first + np.cumsum(counts) - counts
        self._columns[4][parents] = counts


def outline_of(
    selection: Selection,
    grouping: Grouping,
    first_level: Grouping | None,
    inverted: bool,
    collapse_recursion: bool,
) -> TopDown | Inverted:
    groups = grouping.of_visible_locations(selection).tobytes(), grouping.size
    key = groups, first_level and first_level.name, collapse_recursion
    merge = partial(TopDown, selection, grouping, first_level, collapse_recursion)
    outline = _OUTLINES.get(selection.profile, key, merge)
    return outline.inverted if inverted else outline

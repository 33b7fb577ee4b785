"""Searches and dominators of a directed graph whose root is node 0. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InBytes, InI32s, U8s

from proflens.model.arrays import Indices

DISPATCH, GATE = 1, 2
"""Roles of nodes. A gate is reached only once both a dispatch node and another lead to it."""


def breadth_first(
    first_edge: InI32s, target: InI32s, role: InBytes, is_end: InBytes
) -> tuple[Indices, Indices]:
    """The nodes in the order they are reached, and the edge that reaches each node, or -1.

    The search does not go on from a node marked in `is_end`.
    """
    edge: cython.Py_ssize_t
    node: cython.int
    other: cython.int
    done: cython.Py_ssize_t = 0
    count: cython.Py_ssize_t = 1
    gate: cython.int = GATE
    dispatch: cython.int = DISPATCH
    order, edges = np.zeros(len(is_end), np.int32), np.full(len(is_end), -1, np.int32)
    queue: I32s = order
    reached_by: I32s = edges
    halves_open: U8s = np.zeros(len(is_end), np.uint8)
    while done < count:
        node = queue[done]
        done += 1
        if node != 0 and is_end[node]:
            continue
        for edge in range(first_edge[node], first_edge[node + 1]):
            other = target[edge]
            if other != 0 and reached_by[other] < 0:
                halves_open[other] |= 1 if role[node] == dispatch else 2
                if role[other] != gate or halves_open[other] == 3:
                    reached_by[other] = cython.cast(cython.int, edge)
                    queue[count] = other
                    count += 1
    return order[:count], edges


def dominators(first_edge: InI32s, target: InI32s) -> tuple[Indices, Indices]:
    """Each node's immediate dominator, and an order of the nodes with dominators first.

    Lengauer and Tarjan's algorithm, on the numbers of a depth-first search. A node that cannot be
    reached hangs from the root.
    """
    count = len(first_edge) - 1
    node_at, number_of = np.zeros(count, np.int32), np.full(count, -1, np.int32)
    parent = np.zeros(count, np.int32)
    reached = _number_depth_first(first_edge, target, node_at, number_of, parent)
    dominator_at = _Forest(reached).dominators(
        parent, *_predecessors(first_edge, target, number_of)
    )
    dominator = np.zeros(count, np.int32)
    dominator[node_at[:reached]] = node_at[dominator_at]
    node_at[reached:] = np.flatnonzero(number_of < 0)
    return dominator, node_at


def _number_depth_first(
    first_edge: InI32s, target: InI32s, node_at: I32s, number_of: I32s, parent: I32s
) -> int:
    """Fills in the last three, with `parent` by number. Gives the count of nodes reached."""
    node: cython.int
    current: cython.int = 0
    count: cython.int = 1
    next_edge: I32s = np.array(first_edge, np.int32)
    number_of[0] = 0
    while True:
        node = node_at[current]
        if next_edge[node] < first_edge[node + 1]:
            next_edge[node] += 1
            node = target[next_edge[node] - 1]
            if number_of[node] < 0:
                number_of[node], node_at[count], parent[count] = count, node, current
                current = count
                count += 1
        elif current == 0:
            return count
        else:
            current = parent[current]


def _predecessors(first_edge: InI32s, target: InI32s, number_of: I32s) -> tuple[Indices, Indices]:
    """The reversed edges between reached nodes, by number: each list's start, and the lists."""
    node: cython.Py_ssize_t
    edge: cython.Py_ssize_t
    to: cython.int
    starts, lists = np.zeros(len(number_of) + 1, np.int32), np.empty(len(target), np.int32)
    start: I32s = starts
    source: I32s = lists
    for node in range(len(number_of)):
        if number_of[node] >= 0:
            for edge in range(first_edge[node], first_edge[node + 1]):
                start[number_of[target[edge]]] += 1
    np.cumsum(starts, out=starts)
    for node in range(len(number_of)):
        if number_of[node] >= 0:
            for edge in range(first_edge[node], first_edge[node + 1]):
                to = number_of[target[edge]]
                start[to] -= 1
                source[start[to]] = number_of[node]
    return starts, lists


@cython.final
@cython.cclass
class _Forest:
    """The part of the search tree that has been processed, with its paths compressed."""

    _semi: I32s
    _best: I32s  # the node with the least semidominator on the compressed path
    _ancestor: I32s
    _path: I32s

    def __init__(self, count: int) -> None:
        self._semi = np.arange(count, dtype=np.int32)
        self._best = np.arange(count, dtype=np.int32)
        self._ancestor = np.full(count, -1, np.int32)
        self._path = np.empty(count, np.int32)

    def dominators(self, parent: I32s, start: I32s, source: I32s) -> Indices:
        node: cython.int
        waiting: cython.int
        best: cython.int
        edge: cython.Py_ssize_t
        count = len(self._semi)
        found = np.zeros(count, np.int32)
        dominator: I32s = found
        semi: I32s = self._semi
        # Linked lists of the nodes that wait for their semidominator. The root is in none.
        first_waiting: I32s = np.zeros(count, np.int32)
        next_waiting: I32s = np.zeros(count, np.int32)
        for node in range(count - 1, 0, -1):
            for edge in range(start[node], start[node + 1]):
                semi[node] = min(semi[node], semi[self._least(source[edge])])
            next_waiting[node] = first_waiting[semi[node]]
            first_waiting[semi[node]] = node
            self._ancestor[node] = parent[node]
            waiting = first_waiting[parent[node]]
            first_waiting[parent[node]] = 0
            while waiting:
                best = self._least(waiting)
                dominator[waiting] = best if semi[best] < semi[waiting] else parent[node]
                waiting = next_waiting[waiting]
        for node in range(1, count):
            if dominator[node] != semi[node]:
                dominator[node] = dominator[dominator[node]]
        return found

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _least(self, node: cython.int) -> cython.int:
        above: cython.int
        length: cython.Py_ssize_t = 0
        if self._ancestor[node] < 0:
            return node
        while self._ancestor[self._ancestor[node]] >= 0:
            self._path[length] = node
            length += 1
            node = self._ancestor[node]
        while length:
            length -= 1
            above, node = node, self._path[length]
            if self._semi[self._best[above]] < self._semi[self._best[node]]:
                self._best[node] = self._best[above]
            self._ancestor[node] = self._ancestor[above]
        return cython.cast(cython.int, self._best[node])

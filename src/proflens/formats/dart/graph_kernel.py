"""The ordered loops over a snapshot's object graph. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InI32s, U8s

from proflens.model.arrays import Indices


def first_targets(
    nodes: InI32s,
    first_edge: InI32s,
    name: InI32s,
    target: InI32s,
    slot_of_name: InI32s,
    slots: int,
) -> Indices:
    """For each slot and each of `nodes`, the target of its first edge with that name, or -1."""
    row: cython.Py_ssize_t
    edge: cython.Py_ssize_t
    slot: cython.Py_ssize_t
    targets = np.full(slots * len(nodes), -1, np.int32)
    out: I32s = targets
    for row in range(len(nodes)):
        for edge in range(first_edge[nodes[row] + 1] - 1, first_edge[nodes[row]] - 1, -1):
            slot = slot_of_name[name[edge]]
            if slot >= 0:
                out[slot * nodes.shape[0] + row] = target[edge]
    return targets.reshape(slots, len(nodes))


def parents_first(parent: I32s, refuge: cython.int) -> tuple[Indices, int]:
    """Every row in rising order, but each after its ancestors; and the number of cycles.

    A cycle is broken by moving one of its rows below `refuge`. Row 0 is the root.
    """
    row: cython.Py_ssize_t
    node: cython.Py_ssize_t
    waiting: cython.Py_ssize_t
    done: cython.Py_ssize_t = 1
    cycles: cython.Py_ssize_t = 0
    order = np.zeros(len(parent), np.int32)
    out: I32s = order
    climbed: I32s = np.empty(len(parent), np.int32)
    state: U8s = np.zeros(len(parent), np.uint8)  # unseen, being climbed, listed
    state[0] = 2
    for row in range(1, len(parent)):
        node, waiting = row, 0
        while state[node] == 0:
            state[node] = 1
            climbed[waiting] = cython.cast(cython.int, node)
            waiting += 1
            node = parent[node]
        if state[node] == 1:
            parent[climbed[waiting - 1]] = refuge
            cycles += 1
        while waiting:
            waiting -= 1
            state[climbed[waiting]] = 2
            out[done] = climbed[waiting]
            done += 1
    return order, cycles


def spread_owners(
    first_edge: InI32s, target: InI32s, unit_parent: InI32s, pinned: InI32s, pinned_unit: InI32s
) -> Indices:
    """Each node's owner: the lowest common ancestor of the units that reach it, or -1.

    Owners spread from pinned nodes along every edge, and stop at other pinned nodes.
    """
    index: cython.Py_ssize_t
    edge: cython.Py_ssize_t
    node: cython.int
    other: cython.int
    unit: cython.int
    count: cython.Py_ssize_t = len(first_edge) - 1
    owners = np.full(count, -1, np.int32)
    owner: I32s = owners
    state: U8s = np.zeros(count, np.uint8)  # settled, waiting, pinned
    waiting: I32s = np.empty(count, np.int32)
    top: cython.Py_ssize_t = 0
    with cython.nogil:
        for index in range(pinned.shape[0]):
            node = pinned[index]
            owner[node] = _common_ancestor(unit_parent, owner[node], pinned_unit[index])
            if state[node] == 0:
                state[node] = 2
                waiting[top] = node
                top += 1
        while top:
            top -= 1
            node = waiting[top]
            state[node] &= 2
            for edge in range(first_edge[node], first_edge[node + 1]):
                other = target[edge]
                if state[other] != 2 and owner[other] != 0:
                    unit = _common_ancestor(unit_parent, owner[other], owner[node])
                    if unit != owner[other]:
                        owner[other] = unit
                        if state[other] == 0:
                            state[other] = 1
                            waiting[top] = other
                            top += 1
    return owners


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _common_ancestor(parent: InI32s, first: cython.int, second: cython.int) -> cython.int:
    """A parent's index is the smaller, so the larger of two units is never the ancestor."""
    if first < 0:
        return second
    while first != second:
        if first > second:
            first = parent[first]
        else:
            second = parent[second]
    return first

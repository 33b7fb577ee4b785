"""Passes from the root of a prefix tree to its leaves. Parents precede children. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InBytes, InI32s, InU32s, U8s, U32s

from proflens.model.arrays import Indices, Mask
from proflens.model.stack_kernel import depths


def match_sequence(
    parent: InI32s,
    location: InI32s,
    steps_of_location: InU32s,
    step_count: cython.int,
    gaps: cython.ulonglong,
    nodes: InI32s,
) -> Mask:
    """Which of the stacks `nodes` match a sequence of steps.

    Bit `i` of a location is set if it matches step `i`. Bit `i` of `gaps` lets anything come
    before step `i`; the bit after the last step's lets anything follow.
    """
    node: cython.Py_ssize_t
    before: cython.uint
    may_start: cython.uint
    may_wait: cython.uint = cython.cast(cython.uint, gaps >> 1)
    # Bit i of a node's state: its stack can match the steps up to and including i.
    state: U32s = np.empty(len(parent), np.uint32)
    matches = np.empty(len(nodes), np.uint8)
    out: U8s = matches
    with cython.nogil:
        state[0] = 0
        for node in range(1, parent.shape[0]):
            before = state[parent[node]]
            may_start = cython.cast(cython.uint, gaps & 1) | (parent[node] == 0)
            state[node] = (before << 1 | may_start) & steps_of_location[location[node]] | (
                before & may_wait
            )
        for node in range(nodes.shape[0]):
            out[node] = state[nodes[node]] >> (step_count - 1) & 1
    return matches.view(np.bool_)


def innermost_visible(parent: InI32s, location: InI32s, is_hidden: InBytes) -> Indices:
    """For each node, the last location of its stack that is not hidden, or 0."""
    node: cython.Py_ssize_t
    above: cython.int
    innermost = np.empty(len(parent), np.int32)
    out: I32s = innermost
    with cython.nogil:
        out[0] = 0
        for node in range(1, parent.shape[0]):
            above = out[parent[node]]
            out[node] = above + (location[node] - above) * (1 - is_hidden[location[node]])
    return innermost


def outermost_marked(parent: InI32s, location: InI32s, is_marked: InBytes) -> Indices:
    """For each node, the first node of its stack whose location is marked, or 0."""
    node: cython.Py_ssize_t
    outermost = np.zeros(len(parent), np.int32)
    out: I32s = outermost
    for node in range(1, len(parent)):
        out[node] = out[parent[node]]
        if out[node] == 0 and is_marked[location[node]]:
            out[node] = cython.cast(cython.int, node)
    return outermost


def fold_recursion(parent: InI32s, group: InI32s, count: int) -> Indices:
    """New parents for a depth-first tree, such that no stack holds a group twice.

    A call to a group that is already on the stack goes back to it: a b a c becomes a c. So own
    costs stay where they were, and every remaining call really happened. Group 0 is passed over.
    """
    node: cython.Py_ssize_t
    owner: cython.int
    place: cython.int
    deepest = int(depths(parent).max()) + 2
    parents = np.zeros(len(parent), np.int32)
    folded_parent: I32s = parents
    # The folded stack of the current node, and where each group was last put in it.
    folded: I32s = np.zeros(deepest, np.int32)
    place_of: I32s = np.zeros(count, np.int32)
    # For each level of the real stack: its node, the folded length, and what it overwrote.
    open_node: I32s = np.zeros(deepest, np.int32)
    length: I32s = np.zeros(deepest, np.int32)
    replaced_node: I32s = np.zeros(deepest, np.int32)
    replaced_place: I32s = np.zeros(deepest, np.int32)
    level: cython.Py_ssize_t = 0
    for node in range(1, len(parent)):
        while open_node[level] != parent[node]:
            folded[length[level]] = replaced_node[level]
            place_of[group[open_node[level]]] = replaced_place[level]
            level -= 1
        owner = group[node]
        place = place_of[owner]
        if owner == 0:
            place = length[level]
        elif place > length[level] or group[folded[place]] != owner:
            place = length[level] + 1
        level += 1
        open_node[level], length[level] = cython.cast(cython.int, node), place
        replaced_node[level], replaced_place[level] = folded[place], place_of[owner]
        folded_parent[node] = folded[place - (owner != 0)]
        if owner != 0:
            folded[place], place_of[owner] = cython.cast(cython.int, node), place
    return parents

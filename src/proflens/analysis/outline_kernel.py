"""Finds the children of a few nodes in a tree of stacks, top-down or inverted. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, InI32s

from proflens.model.arrays import Indices


def children_in(subtree_end: InI32s, nodes: InI32s) -> Indices:
    """Two rows: an index into `nodes`, and a child of that node in a depth-first tree."""
    row: cython.Py_ssize_t
    child: cython.int
    count: cython.Py_ssize_t = 0
    for row in range(len(nodes)):
        child = nodes[row] + 1
        while child < subtree_end[nodes[row]]:
            child = subtree_end[child]
            count += 1
    found = np.empty((2, count), np.int32)
    owner_of: I32s = found[0]
    children: I32s = found[1]
    count = 0
    for row in range(len(nodes)):
        child = nodes[row] + 1
        while child < subtree_end[nodes[row]]:
            owner_of[count], children[count] = cython.cast(cython.int, row), child
            child = subtree_end[child]
            count += 1
    return found


def split_by_caller(
    starts: InI32s,
    stops: InI32s,
    step: InI32s,
    label_count: int,
    cursor: I32s,
    order: I32s,
    running: I64s,
) -> Indices:
    """Sorts ranges of stacks by the label at their cursors, and moves those on to the callers.

    `step` has each node's label and then its caller, side by side. `order`, and the weights that
    `running` adds up, are sorted along. A stack whose cursor is 0 has ended, and is in no piece.
    Gives four rows: each piece's index into `starts`, its label, its start and its stop.
    """
    row: cython.Py_ssize_t
    at: cython.Py_ssize_t
    node: cython.Py_ssize_t
    first: cython.Py_ssize_t
    to: cython.int
    label: cython.int
    pieces: cython.Py_ssize_t = 0
    ended: cython.int = label_count
    lengths = np.subtract(stops, starts)
    found = np.empty((4, int(lengths.sum())), np.int32)
    owner_of: I32s = found[0]
    label_of: I32s = found[1]
    start_of: I32s = found[2]
    stop_of: I32s = found[3]
    # For each label, how many stacks have it; and then where the next of them goes.
    place: I32s = np.zeros(label_count + 1, np.int32)
    longest = int(lengths.max())
    labels: I32s = np.empty(longest, np.int32)
    callers: I32s = np.empty(longest, np.int32)
    stacks: I32s = np.empty(longest, np.int32)
    weights: I64s = np.empty(longest, np.int64)
    with cython.nogil:
        for row in range(starts.shape[0]):
            start: cython.int = starts[row]
            length: cython.int = stops[row] - start
            first = pieces
            for at in range(length):
                node = cursor[start + at]
                labels[at] = label = step[2 * node] if node else ended
                callers[at] = step[2 * node + 1]
                stacks[at] = order[start + at]
                weights[at] = running[start + at + 1] - running[start + at]
                if place[label] == 0 and label != ended:
                    owner_of[pieces], label_of[pieces] = cython.cast(cython.int, row), label
                    pieces += 1
                place[label] += 1
            to = start
            for at in range(first, pieces):
                start_of[at] = to
                to += place[label_of[at]]
                stop_of[at], place[label_of[at]] = to, start_of[at]
            place[ended] = to
            for at in range(length):
                to = place[labels[at]]
                place[labels[at]] += 1
                cursor[to], order[to], running[to + 1] = callers[at], stacks[at], weights[at]
            for at in range(start, start + length):
                running[at + 1] += running[at]
            for at in range(first, pieces):
                place[label_of[at]] = 0
            place[ended] = 0
    return found[:, :pieces]

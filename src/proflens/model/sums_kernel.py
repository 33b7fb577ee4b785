"""Adds up integer weights by index, by subtree and over time. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import (
    I32s,
    I64Grid,
    I64s,
    InBytes,
    InCounts,
    InI32s,
    InI64s,
)

from proflens.model.arrays import Integers


def sum_by(index: InI32s, weights: InCounts, count: int) -> Integers:
    """Like `np.bincount`, but exact for integers and with no copy of the input."""
    row: cython.Py_ssize_t
    sums = np.zeros(count, np.int64)
    out: I64s = sums
    with cython.nogil:
        for row in range(weights.shape[0]):
            if weights[row]:
                out[index[row]] += weights[row]
    return sums


def sum_where(weights: InCounts, passes: InBytes) -> int:
    row: cython.Py_ssize_t
    total: cython.longlong = 0
    for row in range(len(weights)):
        total += weights[row] * passes[row]
    return total


def sum_subtrees(parent: InI32s, weights: InI64s) -> Integers:
    """Each node's weight and that of its descendants. Parents must precede their children."""
    node: cython.Py_ssize_t
    sums = np.array(weights, np.int64)
    out: I64s = sums
    for node in range(len(out) - 1, 0, -1):
        out[parent[node]] += out[node]
    return sums


def sum_groups(
    location: InI32s,
    innermost: InI32s,
    subtree_end: InI32s,
    group: InI32s,
    weights: I64s,
    count: int,
) -> Integers:
    """Two rows: each group's own weight, and that of the stacks it is in, each counted once.

    `weights` has an entry for each node of a depth-first tree and a last one of 0; it is used up.
    `innermost` is the location that a node's own weight goes to.
    """
    node: cython.Py_ssize_t
    owner: cython.int
    is_outermost: cython.bint
    sums = np.zeros((2, count), np.int64)
    own: I64s = sums[0]
    total: I64s = sums[1]
    counted_until: I32s = np.zeros(count, np.int32)
    with cython.nogil:
        for node in range(location.shape[0] - 1, -1, -1):
            own[group[innermost[node]]] += weights[node]
            weights[node] += weights[node + 1]
        # Free of branches, as whether a group recurs cannot be predicted.
        for node in range(location.shape[0]):
            owner = group[location[node]]
            is_outermost = node >= counted_until[owner]
            total[owner] += (weights[node] - weights[subtree_end[node]]) * is_outermost
            counted_until[owner] = max(counted_until[owner], subtree_end[node])
    return sums


def sum_live(
    born: InI64s, died: InI64s, marks: InI64s, series: InI32s, weights: InCounts, count: int
) -> Integers:
    """For each mark and series, the weight with `born <= mark < died`. `born` and `marks` rise."""
    row: cython.Py_ssize_t
    low: cython.Py_ssize_t
    high: cython.Py_ssize_t
    first: cython.Py_ssize_t = 0
    changes = np.zeros((len(marks) + 1, count), np.int64)
    change: I64Grid = changes
    with cython.nogil:
        for row in range(born.shape[0]):
            while first < marks.shape[0] and marks[first] < born[row]:
                first += 1
            if first == marks.shape[0]:
                break
            if weights[row] and marks[first] < died[row]:
                low, high = first, marks.shape[0]
                while low < high:
                    if marks[(low + high) // 2] < died[row]:
                        low = (low + high) // 2 + 1
                    else:
                        high = (low + high) // 2
                change[first, series[row]] += weights[row]
                change[low, series[row]] -= weights[row]
    return np.cumsum(changes, axis=0, out=changes)[: len(marks)]


def highest_live(
    end_order: InI32s, series: InI32s, weights: InCounts, first: cython.Py_ssize_t, count: int
) -> Integers:
    """The most weight that each series has live just after one of its events from `first` on."""
    row: cython.Py_ssize_t
    ended: cython.Py_ssize_t
    highest = np.zeros(count, np.int64)
    high: I64s = highest
    live: I64s = np.zeros(count, np.int64)
    # Linked lists of the events that end just before each row; entries are a row plus one.
    last_ending: I32s = np.zeros(len(weights), np.int32)
    also_ending: I32s = np.empty(len(weights), np.int32)
    with cython.nogil:
        for row in range(weights.shape[0]):
            ended = last_ending[row]
            while ended:
                live[series[ended - 1]] -= weights[ended - 1]
                ended = also_ending[ended - 1]
            if weights[row]:
                live[series[row]] += weights[row]
                if row >= first:
                    high[series[row]] = max(high[series[row]], live[series[row]])
                if end_order[row] < weights.shape[0]:
                    also_ending[row] = last_ending[end_order[row]]
                    last_ending[end_order[row]] = cython.cast(cython.int, row + 1)
    return highest

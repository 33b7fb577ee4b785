"""Passes over zones in the order they were entered. Compiled."""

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
    OutCounts,
)

from proflens.model.arrays import Indices


def parents_of(depth: InI32s) -> Indices:
    """The zones as a tree: zone `row` is node `row + 1`, and node 0 is around them all."""
    row: cython.Py_ssize_t
    parents = np.zeros(len(depth) + 1, np.int32)
    parent: I32s = parents
    latest: I32s = np.zeros(int(np.max(depth, initial=0)) + 1, np.int32)
    with cython.nogil:
        for row in range(depth.shape[0]):
            parent[row + 1] = latest[depth[row] - 1]
            latest[depth[row]] = cython.cast(cython.int, row + 1)
    return parents


def add_up_inside(own: InCounts, node: InI32s, depth_of_node: InI32s, total: OutCounts) -> None:
    """Fills `total` with each zone's own amount and those of the zones inside it."""
    row: cython.Py_ssize_t
    level: cython.int
    amount: cython.longlong
    waiting: I64s = np.zeros(int(np.max(depth_of_node)) + 2, np.int64)
    with cython.nogil:
        for row in range(node.shape[0] - 1, -1, -1):
            level = depth_of_node[node[row]]
            amount = own[row] + waiting[level + 1]
            waiting[level + 1] = 0
            waiting[level] += amount
            total[row] = amount


def _most_open(zones: int, depth_of_node: InI32s) -> int:
    """A bound that is no more work than the zones, as each of thousands of threads may need one."""
    return zones if zones < len(depth_of_node) else int(np.max(depth_of_node))


def find_marked(node: InI32s, depth_of_node: InI32s, is_marked: InBytes) -> tuple[Indices, Indices]:
    """The zones whose node is marked, in the order they end: each one's row, and the first row
    after the zones inside it."""
    row: cython.Py_ssize_t
    level: cython.int
    waiting: cython.Py_ssize_t = 0
    found: cython.Py_ssize_t = 0
    first: I32s = np.empty(len(node), np.int32)
    stop: I32s = np.empty(len(node), np.int32)
    open_row: I32s = np.zeros(_most_open(len(node), depth_of_node) + 1, np.int32)
    open_level: I32s = np.zeros(len(open_row), np.int32)
    with cython.nogil:
        for row in range(node.shape[0] + 1):
            level = depth_of_node[node[row]] if row < node.shape[0] else 1
            while open_level[waiting] >= level:
                first[found], stop[found] = open_row[waiting], cython.cast(cython.int, row)
                found += 1
                waiting -= 1
            if row < node.shape[0] and is_marked[node[row]]:
                waiting += 1
                open_row[waiting], open_level[waiting] = cython.cast(cython.int, row), level
    return np.array(first[:found]), np.array(stop[:found])


def open_at(
    start: InI64s, duration: InCounts, node: InI32s, depth_of_node: InI32s, time: cython.longlong
) -> dict[int, int]:
    """The zones that are still open at an instant: each one's own time up to then."""
    row: cython.Py_ssize_t = int(np.searchsorted(start, time, "right"))
    elapsed: cython.longlong
    inside: cython.longlong = 0
    level: cython.Py_ssize_t = len(depth_of_node)
    found = {}
    # Going backwards, a zone's earlier siblings come before its parent.
    while row > 0 and level > 1:
        row -= 1
        elapsed = min(duration[row], time - start[row])
        if depth_of_node[node[row]] == level:
            inside += elapsed
        elif depth_of_node[node[row]] < level:
            if elapsed < duration[row]:
                found[row] = elapsed - inside
            level, inside = depth_of_node[node[row]], elapsed
    return found


def add_own_time(
    start: InI64s,
    duration: InCounts,
    node: InI32s,
    depth_of_node: InI32s,
    series: InI32s,
    edges: InI64s,
    cells: I64Grid,
) -> None:
    """Charges each instant between two edges to the series of the innermost zone then open.

    `cells` has a row for each period. A negative series is charged nothing.
    """
    level: cython.Py_ssize_t
    until: cython.longlong
    charged: cython.int
    row: cython.Py_ssize_t = 0
    depth: cython.Py_ssize_t = 0
    period: cython.Py_ssize_t = 0
    now: cython.longlong = edges[0]
    open_end: I64s = np.empty(_most_open(len(node), depth_of_node) + 1, np.int64)
    open_series: I32s = np.full(len(open_end), -1, np.int32)
    with cython.nogil:
        while (depth or row < node.shape[0]) and period < cells.shape[0]:
            level = depth_of_node[node[row]] if row < node.shape[0] else 1
            charged = open_series[depth]
            if depth >= level:
                until = open_end[depth]
                depth -= 1
            else:
                until = start[row]
                depth += 1
                open_end[depth], open_series[depth] = until + duration[row], series[row]
                row += 1
            while period < cells.shape[0] and now < until:
                if charged >= 0:
                    cells[period, charged] += min(until, edges[period + 1]) - now
                now = min(until, edges[period + 1])
                period += now == edges[period + 1]

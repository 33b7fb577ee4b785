"""Builds the stacks of samples from their lists of location ids. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.stack_kernel import StackBuilder
from cython.cimports.proflens.model.views import I32s, InI32s, InI64s

from proflens.model.arrays import Indices


def find_rows(sorted_ids: InI64s, ids: InI64s) -> Indices:
    """Where each id is among the sorted ones; their count if it is missing."""
    index: cython.Py_ssize_t
    low: cython.Py_ssize_t
    high: cython.Py_ssize_t
    middle: cython.Py_ssize_t
    wanted: cython.longlong
    count: cython.Py_ssize_t = len(sorted_ids)
    rows = np.empty(len(ids), np.int32)
    row: I32s = rows
    with cython.nogil:
        for index in range(ids.shape[0]):
            wanted = ids[index]
            # Ids nearly always run from 1, so that is where the search starts.
            low, high, middle = 0, count, wanted - 1 if 0 < wanted <= count else count >> 1
            while low < high and sorted_ids[middle] != wanted:
                if sorted_ids[middle] < wanted:
                    low = middle + 1
                else:
                    high = middle
                middle = (low + high) >> 1
            row[index] = cython.cast(cython.int, middle if low < high else count)
    return rows


def count_calls(ends: InI64s, locations: InI32s, calls: InI32s) -> tuple[int, int]:
    """The depth of the deepest stack, and of all together."""
    sample: cython.Py_ssize_t
    depth: cython.longlong
    index: cython.Py_ssize_t = 0
    deepest: cython.longlong = 0
    total: cython.longlong = 0
    for sample in range(len(ends)):
        depth = 0
        while index < ends[sample]:
            depth += calls[locations[index]]
            index += 1
        deepest, total = max(deepest, depth), total + depth
    return deepest, total


def add_stacks(
    builder: StackBuilder,
    ends: InI64s,
    locations: InI32s,
    places: InI32s,
    outermost: InI32s,
    calls: InI32s,
    kept: InI32s,
    deepest: cython.Py_ssize_t,
) -> Indices:
    """Each sample's node. Its locations, and the places of a location, are listed innermost first.

    A location is `calls` places, back from `outermost`. If `kept` is not negative, only that many
    of them are, and the stack ends there; but as in pprof, not before some other location.
    """
    sample: cython.Py_ssize_t
    index: cython.Py_ssize_t
    call: cython.Py_ssize_t
    location: cython.int
    node: cython.int
    may_end: cython.bint
    is_end: cython.bint
    nodes = np.empty(len(ends), np.int32)
    node_of: I32s = nodes
    for sample in range(len(ends)):
        builder.reserve(deepest, 1)
        node, may_end = 0, False
        for index in range(ends[sample] - 1, (ends[sample - 1] if sample else 0) - 1, -1):
            location = locations[index]
            is_end = may_end and kept[location] >= 0
            for call in range(kept[location] if is_end or kept[location] > 0 else calls[location]):
                node = builder.child(node, places[outermost[location] - call])
            if is_end:
                break
            may_end |= kept[location] < 0
        node_of[sample] = node
    return nodes

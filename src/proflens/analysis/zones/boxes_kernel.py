"""Turns zones into the boxes of a timeline. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import (
    I32s,
    I64Grid,
    InBytes,
    InCounts,
    InI32s,
    InI64s,
)

from proflens.model.arrays import Indices, Integers

# The columns of a box. The last is only for a run that is still growing.
_LANE = cython.declare(cython.int, 0)
_START = cython.declare(cython.int, 1)
_END = cython.declare(cython.int, 2)
_NAME = cython.declare(cython.int, 3)
_COUNT = cython.declare(cython.int, 4)
_BUSY = cython.declare(cython.int, 5)
_EMPHASIS = cython.declare(cython.int, 6)
_LEAD = cython.declare(cython.int, 7)
_EMPHASES = cython.declare(cython.int, 3)
# A run is cut at this many pixels, so that it shows how the mix of zones changes.
_LONGEST_RUN = cython.declare(cython.int, 6)


def visible_depths(parent: InI32s, is_visible: InBytes) -> Indices:
    """How many visible nodes each stack has."""
    node: cython.Py_ssize_t
    depths = np.zeros(len(parent), np.int32)
    depth: I32s = depths
    for node in range(1, parent.shape[0]):
        depth[node] = depth[parent[node]] + is_visible[node]
    return depths


def deepest(node: InI32s, depth_of_node: InI32s) -> int:
    row: cython.Py_ssize_t
    most: cython.int = 0
    with cython.nogil:
        for row in range(node.shape[0]):
            most = max(most, depth_of_node[node[row]])
    return most


def merge_boxes(
    start: InI64s,
    duration: InCounts,
    node: InI32s,
    passes: InBytes,
    of_node: I64Grid,
    open_rows: InI64s,
    first_row: cython.Py_ssize_t,
    stop_row: cython.Py_ssize_t,
    first_lane: cython.longlong,
    stop_lane: cython.longlong,
    pixel: cython.longlong,
    room: cython.Py_ssize_t,
) -> Integers | None:
    """A box for each zone of a pixel or more, and for each run of narrower ones in a lane.

    The zones are `open_rows` and then a range. `of_node` holds each node's lane, name and emphasis
    (1 or 2). A zone that does not pass has emphasis 0; `passes` is empty if all do. A run has one
    emphasis, and if one name has most of its time, that name. None if `room` is too little.
    """
    step: cython.Py_ssize_t
    row: cython.Py_ssize_t
    slot: cython.Py_ssize_t
    field: cython.Py_ssize_t
    lane: cython.longlong
    name: cython.longlong
    emphasis: cython.longlong
    begin: cython.longlong
    length: cython.longlong
    made: cython.Py_ssize_t = 0
    earlier: cython.Py_ssize_t = open_rows.shape[0]
    all_pass: cython.bint = len(passes) == 0
    growing = np.zeros(((stop_lane - first_lane) * _EMPHASES, _LEAD + 1), np.int64)
    finished = np.empty((room, _LEAD), np.int64)
    run: I64Grid = growing
    box: I64Grid = finished
    with cython.nogil:
        for step in range(earlier + stop_row - first_row):
            row = open_rows[step] if step < earlier else first_row + step - earlier
            lane = of_node[node[row], 0]
            if lane < first_lane or lane >= stop_lane:
                continue
            name, begin, length = of_node[node[row], 1], start[row], duration[row]
            emphasis = of_node[node[row], 2] if all_pass or passes[row] else 0
            slot = (lane - first_lane) * _EMPHASES + emphasis
            if run[slot, _COUNT]:
                if (
                    length < pixel
                    and begin - run[slot, _END] < pixel
                    and begin - run[slot, _START] < _LONGEST_RUN * pixel
                    and run[slot, _LEAD] >= 0
                ):
                    run[slot, _END] = begin + length
                    run[slot, _COUNT] += 1
                    run[slot, _BUSY] += length
                    # Boyer and Moore's majority vote, weighted by time.
                    run[slot, _LEAD] += length if name == run[slot, _NAME] else -length
                    if run[slot, _LEAD] < 0:
                        run[slot, _NAME], run[slot, _LEAD] = name, -run[slot, _LEAD]
                    continue
                if made == room:
                    made += 1
                    break
                for field in range(_LEAD):
                    box[made, field] = run[slot, field]
                made += 1
            run[slot, _LANE], run[slot, _START], run[slot, _END] = lane, begin, begin + length
            run[slot, _NAME], run[slot, _COUNT], run[slot, _BUSY] = name, 1, length
            run[slot, _EMPHASIS] = emphasis
            # Nothing joins a wide zone.
            run[slot, _LEAD] = length if length < pixel else -1
    last = growing[growing[:, _COUNT] > 0, :_LEAD]
    return None if made + len(last) > room else np.concatenate((finished[:made], last))

"""Pairs the beginnings and ends of slices, and puts slices inside each other. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, InBytes, InI32s, InI64s, U8s
from numpy.typing import NDArray

from proflens.model.arrays import Indices, Integers
from proflens.model.tables import NEVER
from proflens.model.zones import UNNAMED, Step

_ENTER = cython.declare(cython.int, Step.ENTER)
_LEAVE = cython.declare(cython.int, Step.LEAVE)
_UNNAMED = cython.declare(cython.int, UNNAMED)
_NEVER = cython.declare(cython.longlong, NEVER)


def partners(step: InBytes, name: InI32s, last_open: I32s) -> Indices:
    """The row that leaves each row that enters, or -1.

    An end with a name leaves the innermost slice of that name, and one without it the innermost of
    all. `last_open` has -1 for each name, before and after.
    """
    row: cython.Py_ssize_t
    begin: cython.Py_ssize_t
    depth: cython.Py_ssize_t = 0
    partner: I32s = np.full(len(step), -1, np.int32)
    entered: I32s = np.empty(len(step), np.int32)
    namesake: I32s = np.empty(len(step), np.int32)
    for row in range(len(step)):
        if step[row] == _ENTER:
            entered[depth] = cython.cast(cython.int, row)
            depth += 1
            namesake[row] = last_open[name[row]]
            last_open[name[row]] = cython.cast(cython.int, row)
        elif step[row] == _LEAVE and depth:
            begin = entered[depth - 1] if name[row] == _UNNAMED else last_open[name[row]]
            if begin >= 0:
                partner[begin] = cython.cast(cython.int, row)
                last_open[name[begin]] = namesake[begin]
            while depth and partner[entered[depth - 1]] >= 0:
                depth -= 1
    for row in range(depth):
        last_open[name[entered[row]]] = -1
    return np.asarray(partner)


def nest(
    step: InBytes, start: InI64s, end: InI64s, first: InI32s, last: InI32s
) -> tuple[NDArray[np.uint8], Integers, Indices, int]:
    """Each step, its time and its row; and how many slices were clipped.

    The rows are slices and variables by start, outer ones first. One that takes no time, just as a
    slice ends, is inside that if its `first` is below the slice's `last`.
    """
    row: cython.Py_ssize_t
    top: cython.Py_ssize_t
    now: cython.longlong
    stop: cython.longlong
    count: cython.Py_ssize_t = len(step)
    depth: cython.Py_ssize_t = 0
    used: cython.Py_ssize_t = 0
    clipped: cython.Py_ssize_t = 0
    out_step: U8s = np.empty(2 * count, np.uint8)
    out_time: I64s = np.empty(2 * count, np.int64)
    out_row: I32s = np.empty(2 * count, np.int32)
    open_row: I32s = np.empty(count, np.int32)
    open_end: I64s = np.empty(count, np.int64)
    for row in range(count + 1):
        now = stop = _NEVER
        if row < count:
            now, stop = start[row], end[row]
        while depth and open_end[depth - 1] != _NEVER:
            top = depth - 1
            if now < open_end[top]:
                if stop <= open_end[top]:
                    break
                # Of two that overlap, the one that loses less by it gives way.
                clipped += 1
                if stop == _NEVER or stop - open_end[top] <= open_end[top] - now:
                    stop = open_end[top]
                    break
                open_end[top] = now
            elif stop == open_end[top] and first[row] < last[open_row[top]]:
                break
            out_step[used], out_time[used] = _LEAVE, open_end[top]
            out_row[used] = open_row[top]
            used += 1
            depth -= 1
        if row < count:
            out_step[used], out_time[used] = step[row], now
            out_row[used] = cython.cast(cython.int, row)
            used += 1
            if step[row] == _ENTER:
                open_row[depth], open_end[depth] = cython.cast(cython.int, row), stop
                depth += 1
    steps, times, rows = np.asarray(out_step), np.asarray(out_time), np.asarray(out_row)
    return steps[:used], times[:used], rows[:used], clipped

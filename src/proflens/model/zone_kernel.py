"""Turns a thread's log into columns of zones, and back. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.stack_kernel import StackBuilder
from cython.cimports.proflens.model.views import I32s, I64s, InBytes, InI32s, InI64s, U8s
from cython.cimports.proflens.model.zone_kernel import enter, leave, open_node
from numpy.typing import NDArray

from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, with_room
from proflens.model.warming import Warmer
from proflens.model.zones import Log, Marks, Step

_ENTER = cython.declare(cython.int, Step.ENTER)
_LEAVE = cython.declare(cython.int, Step.LEAVE)
_BATCH_STEPS = cython.declare(cython.Py_ssize_t, 1 << 16)
_MOST_32_BITS = cython.declare(cython.longlong, (1 << 31) - 1)


class ZoneBuilder:
    """The zones of one thread. Durations take 32 bits until one needs more."""

    # By depth: the open zone's row and node, and the time of the finished zones inside it.
    _open_row: I32s
    _path: I32s
    _inside: I64s

    def __init__(self, stacks: StackBuilder, expected_count: int = 0) -> None:
        self.stacks = stacks
        self.count = self.depth = self.last_time = self._marked = 0
        self._node: I32s = np.empty(expected_count, np.int32)
        self._start: I64s = np.empty(expected_count, np.int64)
        self._duration: I32s = np.empty(expected_count, np.int32)
        self._own: I32s = np.empty(expected_count, np.int32)
        self._long: list[tuple[int, int, int]] = []  # row, duration and own time
        self._warmer = Warmer()
        self._open_row = np.zeros(1, np.int32)
        self._path = np.zeros(1, np.int32)
        self._inside = np.zeros(1, np.int64)
        self._mark_step, self._mark_time, self._mark_name, self._mark_bits = Log.empty(0)
        self._mark_entered: I32s = np.empty(0, np.int32)
        self._mark_depth: I32s = np.empty(0, np.int32)

    def add(self, log: Log) -> None:
        """Leaving a zone when none is open does nothing."""
        index: cython.Py_ssize_t
        step: InBytes = log.step
        time: InI64s = log.time
        name: InI32s = log.name
        bits: InI64s = log.bits
        for index in range(len(step)):
            if index % _BATCH_STEPS == 0:
                self.reserve(min(len(step) - index, _BATCH_STEPS))
            self.last_time = time[index]
            if step[index] == _ENTER:
                enter(self, time[index], self.stacks.child(open_node(self), name[index]))
            elif step[index] != _LEAVE:
                self.mark(step[index], time[index], name[index], bits[index])
            elif self.depth:
                leave(self, time[index])

    def leave_all(self) -> None:
        while self.depth:
            leave(self, self.last_time)

    def mark(
        self, step: cython.int, time: cython.longlong, name: cython.int, bits: cython.longlong
    ) -> cython.void:
        row: cython.Py_ssize_t = self._marked
        self._mark_step[row], self._mark_time[row] = cython.cast(cython.uchar, step), time
        self._mark_name[row], self._mark_bits[row] = name, bits
        self._mark_entered[row] = cython.cast(cython.int, self.count)
        self._mark_depth[row] = cython.cast(cython.int, self.depth)
        self._marked += 1

    def open_rows(self) -> Indices:
        return np.array(self._open_row[1 : self.depth + 1], np.int32)

    def marks(self) -> Marks:
        rows = slice(self._marked)
        log = Log._make(
            map(np.asarray, [self._mark_step, self._mark_time, self._mark_name, self._mark_bits])
        )
        entered, depth = np.asarray(self._mark_entered), np.asarray(self._mark_depth)
        return Marks(log.take(rows), entered[rows], depth[rows])

    def columns(self, final: bool) -> tuple[Indices, Integers, Counts, Counts]:
        """Node, start, duration and own time. Unless `final`, they are safe from later changes."""
        start = np.asarray(self._start)[: self.count]
        rows = self.open_rows()
        lengths = self.last_time - start[rows]
        owns = lengths - np.asarray(self._inside)[1 : self.depth + 1]
        owns[: len(owns) - 1] -= lengths[1:]
        is_wide = bool(self._long) or lengths.max(initial=0) > _MOST_32_BITS
        kind = np.int64 if is_wide else np.int32
        duration: Counts = np.asarray(self._duration)[: self.count].astype(kind, copy=not final)
        own: Counts = np.asarray(self._own)[: self.count].astype(kind, copy=not final)
        duration[rows], own[rows] = lengths, owns
        if self._long:
            long_rows, lengths, owns = np.array(self._long).T
            duration[long_rows], own[long_rows] = lengths, owns
        node = np.asarray(self._node)[: self.count].astype(np.int32, copy=not final)
        return node, start, duration, own

    def reserve(self, steps: cython.Py_ssize_t) -> cython.void:
        """Makes room for that many more steps of any kind."""
        limits.EVENTS.check(self.count + self._marked)
        limits.STACK_DEPTH.check(self.depth)
        self.stacks.reserve(steps, steps)
        used: cython.Py_ssize_t = self.count
        if used + steps > len(self._node):
            self._node = with_room(self._node, used, used + steps)
            self._start = with_room(self._start, used, used + steps)
            self._duration = with_room(self._duration, used, used + steps)
            self._own = with_room(self._own, used, used + steps)
        if self._warmer.is_due(used, steps):
            columns = [self._node, self._start, self._duration, self._own]
            self._warmer.claim(list(map(np.asarray, columns)), used + steps)
        used = self.depth + 1
        if used + steps > len(self._path):
            self._open_row = with_room(self._open_row, used, used + steps)
            self._path = with_room(self._path, used, used + steps)
            self._inside = with_room(self._inside, used, used + steps)
        used = self._marked
        if used + steps > len(self._mark_step):
            self._mark_step = with_room(self._mark_step, used, used + steps)
            self._mark_time = with_room(self._mark_time, used, used + steps)
            self._mark_name = with_room(self._mark_name, used, used + steps)
            self._mark_bits = with_room(self._mark_bits, used, used + steps)
            self._mark_entered = with_room(self._mark_entered, used, used + steps)
            self._mark_depth = with_room(self._mark_depth, used, used + steps)

    def _note_long(
        self, row: cython.Py_ssize_t, length: cython.longlong, own: cython.longlong
    ) -> cython.void:
        with cython.gil:
            self._long.append((row, length, own))


def boundaries(node: InI32s, depth_of_node: InI32s) -> tuple[NDArray[np.uint8], Indices]:
    """The steps that enter and leave a thread's zones, in order, and the zone of each step."""
    row: cython.Py_ssize_t
    level: cython.Py_ssize_t
    depth: cython.Py_ssize_t = 0
    index: cython.Py_ssize_t = 0
    steps, rows = np.empty(2 * len(node), np.uint8), np.empty(2 * len(node), np.int32)
    step: U8s = steps
    zone: I32s = rows
    open_row: I32s = np.empty(len(node) + 1, np.int32)
    for row in range(len(node) + 1):
        level = depth_of_node[node[row]] if row < len(node) else 1
        while depth >= level:
            step[index], zone[index] = _LEAVE, open_row[depth]
            index += 1
            depth -= 1
        if row < len(node):
            depth += 1
            open_row[depth] = cython.cast(cython.int, row)
            step[index], zone[index] = _ENTER, open_row[depth]
            index += 1
    return steps, rows

"""Feeds blocks to the trace encoder, in the order that things happened to them. Compiled."""

from typing import NamedTuple

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, InBytes, InCounts, InI32s, InI64s
from cython.cimports.proflens.wire.memtrace_kernel import TraceEncoder

from proflens.model import limits
from proflens.model.arrays import Indices, Integers
from proflens.model.tables import NEVER, Stacks

_BYTES_PER_BLOCK = 20


class Happenings(NamedTuple):
    """Promotions or collections, in order. Times are the encoder's."""

    block: Indices
    time: Integers


def encode_blocks(
    encoder: TraceEncoder,
    stacks: Stacks,
    code_of_location: InI32s,
    stack: InI32s,
    start: InI64s,
    words: InCounts,
    samples: InCounts,
    heap: InBytes,
    promotions: Happenings,
    collections: Happenings,
    end_order: InI32s,
) -> None:
    """`end_order` is the number of allocations before each collection."""
    time: cython.longlong
    is_collection: cython.bint
    shared: cython.Py_ssize_t
    row: cython.Py_ssize_t = 0
    promoted: cython.Py_ssize_t = 0
    collected: cython.Py_ssize_t = 0
    never: cython.longlong = NEVER
    promoted_block: InI32s = promotions.block
    promoted_time: InI64s = promotions.time
    collected_block: InI32s = collections.block
    collected_time: InI64s = collections.time
    path: _Path = _Path(stacks, code_of_location, len(stack))
    while True:
        is_collection = collected < end_order.shape[0] and end_order[collected] <= row
        if is_collection:
            time = collected_time[collected]
        else:
            time = start[row] if row < stack.shape[0] else never
        # As early as they can be, which is before their blocks are collected.
        while (
            promoted < promoted_time.shape[0]
            and promoted_time[promoted] <= time
            and promoted_block[promoted] < row
        ):
            encoder.promote(promoted_time[promoted], promoted_block[promoted])
            promoted += 1
        if is_collection:
            encoder.collect(time, collected_block[collected])
            collected += 1
        elif row < stack.shape[0]:
            shared = path.move_to(stack[row])
            codes = cython.cast(cython.p_int, cython.address(path.codes[0]))
            encoder.allocate(time, words[row], samples[row], heap[row], codes, path.depth, shared)
            row += 1
        else:
            return


@cython.final
@cython.cclass
class _Path:
    """One stack of the tree, spelled out."""

    codes: I32s
    depth: cython.Py_ssize_t
    _nodes: I32s  # by depth
    _climbed: I32s
    _parent: InI32s
    _location: InI32s
    _subtree_end: InI32s
    _code_of_location: InI32s
    _allowance: cython.longlong

    def __init__(self, stacks: Stacks, code_of_location: InI32s, blocks: int) -> None:
        self._parent, self._location = stacks.parent, stacks.location
        self._subtree_end, self._code_of_location = stacks.subtree_end, code_of_location
        self.codes, self._nodes, self._climbed = np.zeros((3, len(stacks)), np.int32)
        self.depth = 0
        # Domains that take turns with unrelated deep stacks would make a vast trace.
        self._allowance = limits.most_expanded(_BYTES_PER_BLOCK * blocks + len(stacks))

    @cython.cfunc
    @cython.exceptval(-1)
    def move_to(self, node: cython.int) -> cython.Py_ssize_t:
        """Gives the depth that the two stacks share."""
        count: cython.Py_ssize_t = 0
        depth: cython.Py_ssize_t = self.depth
        while not self._nodes[depth] <= node < self._subtree_end[self._nodes[depth]]:
            depth -= 1
        shared: cython.Py_ssize_t = depth
        while node != self._nodes[shared]:
            self._climbed[count] = node
            count += 1
            node = self._parent[node]
        self._allowance -= count
        if self._allowance < 0:
            raise limits.EXPANSION.error()
        while count:
            count -= 1
            node = self._climbed[count]
            self.codes[depth] = self._code_of_location[self._location[node]]
            depth += 1
            self._nodes[depth] = node
        self.depth = depth
        return shared

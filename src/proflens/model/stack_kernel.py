"""Builds the prefix tree of call stacks. Compiled."""

from functools import partial

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, InI32s, U64s

from proflens.model import limits
from proflens.model.arrays import Indices, with_room
from proflens.model.background import Background
from proflens.model.tables import Stacks

_MIXER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_LOW_HALF = cython.declare(cython.ulonglong, 0xFFFFFFFF)
_WORTH_A_THREAD = 1 << 16


class StackBuilder:
    """Gives each distinct stack one node. Node 0 is the empty stack; parents precede children.

    Most nodes are made straight after their parent, and are found by looking there. Only the
    others, at most one for each stack added, go into a hash table.
    """

    _keys: I64s  # parent << 32 | location
    _slots: U64s  # hash << 32 | node; 0 is free

    def __init__(self, expected_nodes: int = 0) -> None:
        self._most_nodes = limits.STACK_NODES.value
        self._clear(expected_nodes)

    def add_changes(
        self, path: I32s, kept: InI32s, stops: InI32s, added: InI32s, nodes: I32s
    ) -> None:
        """Adds stacks that are each given as a change to the one before, and fills in `nodes`.

        Stack `i` is the first `kept[i]` locations of the previous one and then those of `added`
        up to `stops[i]`. `path[d]` holds the previous stack's node at depth `d`, and must have
        room for the deepest stack.
        """
        stack: cython.Py_ssize_t
        depth: cython.Py_ssize_t
        node: cython.int
        position: cython.Py_ssize_t = 0
        self.reserve(len(added), len(kept))
        with cython.nogil:
            for stack in range(kept.shape[0]):
                depth = kept[stack]
                node = path[depth]
                while position < stops[stack]:
                    node = self.child(node, added[position])
                    position += 1
                    depth += 1
                    path[depth] = node
                nodes[stack] = node

    def add_children(self, parents: InI32s, locations: InI32s) -> Indices:
        """The child of each parent at the matching location."""
        row: cython.Py_ssize_t
        children = np.empty(len(parents), np.int32)
        child: I32s = children
        for row in range(len(parents)):
            self.reserve(1, 1)
            child[row] = self.child(parents[row], locations[row])
        return children

    def add_from_tree(
        self, parent: InI32s, location: InI32s, nodes: InI32s, roots: InI32s
    ) -> Indices:
        """Copies the stacks `nodes` of another tree, each below its root, and gives their nodes.

        Location 0 is left out of the stacks. Equal roots should be next to each other.
        """
        row: cython.Py_ssize_t
        waiting: cython.Py_ssize_t
        node: cython.int
        copy: cython.int
        root: cython.int
        copies = np.empty(len(nodes), np.int32)
        copy_of_row: I32s = copies
        copy_of: I32s = np.empty(len(parent), np.int32)
        copied_below: I32s = np.full(len(parent), -1, np.int32)
        uncopied: I32s = np.empty(len(parent), np.int32)
        for row in range(len(nodes)):
            node, root, waiting = nodes[row], roots[row], 0
            while node != 0 and copied_below[node] != root:
                uncopied[waiting] = node
                waiting += 1
                node = parent[node]
            copy = copy_of[node] if node != 0 else root
            self.reserve(waiting, 1)
            while waiting:
                waiting -= 1
                node = uncopied[waiting]
                if location[node] != 0:
                    copy = self.child(copy, location[node])
                copy_of[node] = copy
                copied_below[node] = root
            copy_of_row[row] = copy
        return copies

    def in_order_made(self) -> tuple[Indices, Indices]:
        """The parent and the location of every node."""
        keys = np.asarray(self._keys)[: self.count]
        return (keys >> 32).astype(np.int32), keys.astype(np.int32)

    def stacks(self, nodes: I32s, final: bool = True) -> Stacks:
        """The tree in depth-first order. Rewrites `nodes` to that numbering.

        If `final`, the builder frees its memory and starts again from nothing.
        """
        node: cython.Py_ssize_t
        above: cython.int
        place: cython.int = 0
        below: cython.int = 0
        keys: I64s = self._keys
        count: cython.Py_ssize_t = self.count
        if final:
            self._clear(0)
        # Fresh memory is slow to touch, so another thread does that during the first pass.
        make_columns = partial(np.full, (3, count), 0, np.int32)
        columns = Background(make_columns).result if count > _WORTH_A_THREAD else make_columns
        # Holds each node's number of descendants until it is placed, and then its place.
        placed: I32s = np.zeros(count, np.int32)
        with cython.nogil:
            # Both passes carry a chain of calls along in registers.
            for node in range(count - 1, 0, -1):
                below += placed[node]
                placed[node] = below
                below += 1
                if keys[node] >> 32 != node - 1:
                    placed[keys[node] >> 32] += below
                    below = 0
        stacks = Stacks(*columns())
        parent: I32s = stacks.parent
        location: I32s = stacks.location
        subtree_end: I32s = stacks.subtree_end
        with cython.nogil:
            placed[0] = 0
            subtree_end[0] = 1
            for node in range(1, count):
                if keys[node] >> 32 == node - 1:
                    above = place
                    place += 1
                else:
                    above = placed[keys[node] >> 32]
                    place = subtree_end[above]
                subtree_end[above] = place + placed[node] + 1
                placed[node] = place
                parent[place] = above
                location[place] = cython.cast(cython.int, keys[node])
                subtree_end[place] = place + 1
            for node in range(nodes.shape[0]):
                nodes[node] = placed[nodes[node]]
        return stacks

    def _clear(self, expected_nodes: int) -> None:
        self._keys = np.empty(max(expected_nodes, 1024), np.int64)
        self._keys[0] = 0
        self.count = 1
        self._slots = np.zeros(1024, np.uint64)
        self._hashed = 0

    def child(self, parent: cython.longlong, location: cython.int) -> cython.int:
        key: cython.longlong = parent << 32 | location
        if parent + 1 < self.count:
            if self._keys[parent + 1] == key:
                return cython.cast(cython.int, parent + 1)
            mixed: cython.ulonglong = cython.cast(cython.ulonglong, key) * _MIXER & ~_LOW_HALF
            slot: cython.Py_ssize_t = self._home(mixed)
            while self._slots[slot] != 0:
                node: cython.ulonglong = self._slots[slot] ^ mixed
                if node <= _LOW_HALF and self._keys[node] == key:
                    return cython.cast(cython.int, node)
                slot = (slot + 1) & (self._slots.shape[0] - 1)
            self._slots[slot] = mixed | self.count
            self._hashed += 1
        self._keys[self.count] = key
        self.count += 1
        return cython.cast(cython.int, self.count - 1)

    def _home(self, mixed: cython.ulonglong) -> cython.Py_ssize_t:
        return cython.cast(cython.Py_ssize_t, (mixed >> 32) * self._slots.shape[0] >> 32)

    def reserve(self, nodes: cython.Py_ssize_t, stacks: cython.Py_ssize_t) -> cython.void:
        if self.count > self._most_nodes:
            raise limits.STACK_NODES.error()
        if self.count + nodes > self._keys.shape[0]:
            self._keys = with_room(self._keys, self.count, self.count + nodes)
        while 4 * (self._hashed + stacks) > 3 * self._slots.shape[0]:
            self._double_slots()

    def _double_slots(self) -> cython.void:
        index: cython.Py_ssize_t
        slot: cython.Py_ssize_t
        old: U64s = self._slots
        self._slots = np.zeros(2 * len(old), np.uint64)
        with cython.nogil:
            for index in range(old.shape[0]):
                if old[index] != 0:
                    slot = self._home(old[index])
                    while self._slots[slot] != 0:
                        slot = (slot + 1) & (self._slots.shape[0] - 1)
                    self._slots[slot] = old[index]


def depths(parent: InI32s) -> Indices:
    node: cython.Py_ssize_t
    of_node = np.zeros(len(parent), np.int32)
    depth: I32s = of_node
    for node in range(1, len(parent)):
        depth[node] = depth[parent[node]] + 1
    return of_node

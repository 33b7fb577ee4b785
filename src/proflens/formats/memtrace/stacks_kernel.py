"""Undoes memtrace's stack compression and feeds the prefix tree. Compiled."""

from functools import partial

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, U16s
from cython.cimports.proflens.wire.cursor import Cursor, read_i64, read_u8, read_u16

from proflens.formats.memtrace.locations_kernel import LocationDecoder
from proflens.model import limits
from proflens.model.arrays import Indices, with_room
from proflens.model.background import Background
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Stacks

_BUCKETS = 1 << 14
_BATCH_STACKS = cython.declare(cython.Py_ssize_t, 1 << 15)
_BATCH_LOCATIONS = cython.declare(cython.Py_ssize_t, 1 << 19)
_CODES_PER_ITEM = cython.declare(cython.Py_ssize_t, 256)
_LOCATIONS_PER_ITEM = cython.declare(cython.Py_ssize_t, 256 * 255)


class Domain:
    """The compression state of one OCaml domain."""

    codes: I64s
    successor: U16s
    entry: I32s  # for each bucket, where its code's locations are listed; 0 if not yet looked up
    depth_after: I32s  # the number of locations in the first n codes of the previous stack
    path: I32s  # the tree's node at each depth of the previous stack

    def __init__(self) -> None:
        self.codes = np.zeros(_BUCKETS, np.int64)
        self.successor = np.zeros(_BUCKETS, np.uint16)
        self.entry = np.zeros(_BUCKETS, np.int32)
        self.depth_after = np.zeros(1024, np.int32)
        self.path = np.zeros(1024, np.int32)
        self.held = 0


class StackDecoder:
    """Reads one stack for each allocation. A second thread builds the tree, a batch at a time."""

    def __init__(self, locations: LocationDecoder, expected_stacks: int) -> None:
        self._locations = locations
        self._builder = StackBuilder(3 * expected_stacks)
        self._nodes = np.empty(expected_stacks, np.int32)
        self._domain = Domain()
        self._domains = {0: self._domain}
        self._entry_of_code: dict[int, int] = {}
        self._entries: I32s = np.empty(1024, np.int32)  # for each code: a count, then locations
        self._entries_used = 1
        self._batches = [_empty_batch(), _empty_batch()]  # one to fill, one being built from
        self._kept, self._stops, self._added = self._batches[0]
        self._building: Background[None] | None = None
        self._batched = self._added_used = self._deepest = 0
        self._flushed = self._expanded = self._offset = 0
        self._most_depth = limits.STACK_DEPTH.value

    def begin_packet(self, domain: int, offset: int) -> None:
        self._offset = offset
        if domain not in self._domains:
            limits.THREADS.check(len(self._domains) + 1)
            self._domains[domain] = Domain()
        if self._domains[domain] is not self._domain:
            self._flush()
            self._domain = self._domains[domain]

    def holds(self, bucket: cython.int, successor: int, code: int) -> bool:
        """Whether the cache is in the state that a packet's verifier describes."""
        return bool(
            bucket < _BUCKETS
            and self._domain.successor[bucket] == successor
            and self._domain.codes[bucket] == code
        )

    def tables(self, final: bool) -> tuple[Stacks, Indices]:
        """The tree so far, and each allocation's node in it."""
        self._flush()
        nodes = np.array(self._nodes[: self._flushed], copy=not final)
        return self._builder.stacks(nodes, final), nodes

    def read(
        self, at: cython.pointer[Cursor], keep: cython.Py_ssize_t, items: cython.Py_ssize_t
    ) -> cython.int:
        """Reads the items of a stack. Nothing is added if they run past the cursor's end."""
        bucket: cython.Py_ssize_t = 0
        item: cython.int
        follow: cython.int
        entry: cython.Py_ssize_t
        index: cython.Py_ssize_t
        domain: Domain = self._domain
        # A writer that cut a stack short goes on counting from the whole one. Then the items
        # still change the cache, but the allocation gets the previous stack.
        wanted: cython.bint = keep <= domain.held
        codes: cython.Py_ssize_t = min(keep, domain.held)
        kept: cython.Py_ssize_t = domain.depth_after[codes]
        depth: cython.Py_ssize_t = kept
        added: cython.Py_ssize_t = self._added_used
        for _ in range(items):
            if (
                codes + _CODES_PER_ITEM >= domain.depth_after.shape[0]
                or added + _LOCATIONS_PER_ITEM > self._added.shape[0]
            ):
                self._make_room(codes, added, depth)
            item = cython.cast(cython.int, read_u16(at))
            domain.successor[bucket] = item >> 2
            bucket = item >> 2
            follow = item & 3
            if follow == 3:
                domain.codes[bucket] = read_i64(at)
                domain.entry[bucket] = follow = 0
            elif follow == 2:
                follow = cython.cast(cython.int, read_u8(at))
            if at.overrun:
                return 0
            while True:
                if wanted:
                    entry = domain.entry[bucket]
                    if entry == 0:
                        entry = domain.entry[bucket] = self._entry(
                            domain.codes[bucket], at.position
                        )
                    for index in range(self._entries[entry]):
                        self._added[added] = self._entries[entry + 1 + index]
                        added += 1
                        depth += 1
                    codes += 1
                    domain.depth_after[codes] = cython.cast(cython.int, depth)
                if follow == 0:
                    break
                follow -= 1
                bucket = domain.successor[bucket]
        if depth > self._most_depth:
            raise limits.STACK_DEPTH.error()
        domain.held = codes
        self._kept[self._batched] = cython.cast(cython.int, kept)
        self._stops[self._batched] = cython.cast(cython.int, added)
        self._batched += 1
        self._added_used = added
        self._deepest = max(self._deepest, depth)
        if self._batched == _BATCH_STACKS or added >= _BATCH_LOCATIONS:
            self._flush(in_background=True)
        return 0

    def _entry(self, code: cython.longlong, position: cython.Py_ssize_t) -> cython.int:
        entry = self._entry_of_code.get(code)
        if entry is None:
            rows = self._locations.rows_of(code, self._offset + position)
            entry = self._entry_of_code[code] = self._entries_used
            if entry + 1 + len(rows) > self._entries.shape[0]:
                self._entries = with_room(self._entries, entry, entry + 1 + len(rows))
            for number in (len(rows), *rows):
                self._entries[self._entries_used] = number
                self._entries_used += 1
        return entry

    def _make_room(
        self, codes: cython.Py_ssize_t, added: cython.Py_ssize_t, depth: cython.Py_ssize_t
    ) -> cython.int:
        limits.STACK_DEPTH.check(max(codes, depth))
        self._domain.depth_after = with_room(
            self._domain.depth_after, codes + 1, codes + _CODES_PER_ITEM + 1
        )
        self._added = with_room(self._added, added, added + _LOCATIONS_PER_ITEM)
        return 0

    def _flush(self, in_background: bool = False) -> None:
        """Hands the batch to the tree builder, once that has finished the one before."""
        if self._building:
            self._building.result()
            self._building = None
        first, count = self._flushed, self._batched
        self._expanded += self._added_used
        limits.check_expansion(self._expanded, self._builder.count, self._offset)
        self._nodes = with_room(self._nodes, first, first + count)
        path = self._domain.path
        self._domain.path = path = with_room(path, len(path), self._deepest + 1)
        build = partial(
            self._builder.add_changes,
            path,
            self._kept[:count],
            self._stops[:count],
            self._added[: self._added_used],
            self._nodes[first : first + count],
        )
        self._flushed += count
        self._batched = self._added_used = self._deepest = 0
        if in_background:
            self._building = Background(build)
            self._batches.reverse()
            self._kept, self._stops, self._added = self._batches[0]
        else:
            build()


def _empty_batch() -> tuple[Indices, Indices, Indices]:
    return (
        np.empty(_BATCH_STACKS, np.int32),
        np.empty(_BATCH_STACKS, np.int32),
        np.empty(2 * _BATCH_LOCATIONS, np.int32),
    )

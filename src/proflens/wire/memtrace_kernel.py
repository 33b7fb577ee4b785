"""Encodes allocations, promotions and collections as a memtrace version 2 trace. Compiled."""

from array import array
from typing import Any

import cython
from cython.cimports.proflens.wire.buffer import (
    Buffer,
    Bytes,
    put,
    put_bytes,
    put_int,
    release,
    reserve,
    set_int,
    taken,
)
from cython.cimports.proflens.wire.memtrace_kernel import BUCKETS, Cache, Codes
from cython.cimports.proflens.wire.memtrace_locations_kernel import LocationEncoder

from proflens.wire import memtrace
from proflens.wire.memtrace import Process, Unwritable

_MAGIC = cython.declare(cython.longlong, int.from_bytes(memtrace.MAGIC, "little"))
_HEADER_SIZE = cython.declare(cython.Py_ssize_t, memtrace.HEADER_V2.size)
_NO_VERIFIER = cython.declare(cython.longlong, memtrace.NO_VERIFIER)
_LOCATION = cython.declare(cython.longlong, 1)
_LONG_ALLOCATION = cython.declare(cython.int, 2)
_PROMOTION = cython.declare(cython.int, 3)
_COLLECTION = cython.declare(cython.int, 4)
_SHORT_ALLOCATION = cython.declare(cython.int, 100)  # plus 1 to 16 words
_LARGEST_BODY = cython.declare(cython.Py_ssize_t, memtrace.LARGEST_BODY)
# An event has only 25 bits of its time.
_LONGEST_PACKET = cython.declare(cython.longlong, 30_000_000)
# In bytes: an event without its stack, and one code of a stack.
_LARGEST_HEAD = cython.declare(cython.Py_ssize_t, 34)
_LARGEST_ITEM = cython.declare(cython.Py_ssize_t, 10)
_SURE_TO_FIT = cython.declare(cython.Py_ssize_t, (_LARGEST_BODY - _LARGEST_HEAD) // _LARGEST_ITEM)


class TraceEncoder:
    """Times are microseconds since the Unix epoch, and must not fall.

    `data` gains whole packets, and may be emptied at any time. Only a stack of more than 3,000
    frames needs the GIL.
    """

    data: Buffer
    _undefined: Buffer
    _definitions: Buffer
    _depths: Buffer
    _cache: Cache
    _is_recent: Any
    _body: Any
    _verifier: Any

    def __init__(self, process: Process, time: int) -> None:
        self.locations = LocationEncoder()
        self._pid, self._verifier[0] = process.pid, _NO_VERIFIER
        self._used = self._held = self._hand = self._id_begin = self._next_id = 0
        self._time_begin = self._time = time
        put_int(cython.address(self._depths), 0, 4)
        info: bytes = memtrace.trace_info(process)
        self._put_header(4 + len(info), False)
        put_int(cython.address(self.data), time & 0x1FFFFFF, 4)
        put_bytes(cython.address(self.data), info)

    def __dealloc__(self) -> None:
        release(cython.address(self.data))
        release(cython.address(self._undefined))
        release(cython.address(self._definitions))
        release(cython.address(self._depths))

    def take(self) -> bytes:
        self.flush()
        return taken(cython.address(self.data))

    def allocate(
        self,
        time: cython.longlong,
        words: cython.longlong,
        samples: cython.longlong,
        heap: cython.int,
        stack: Codes,
        depth: cython.Py_ssize_t,
        shared: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """Gives the block's id. `words` leaves out its header, and `heap` is an index of `HEAPS`.

        The first `depth` codes of `stack` are its frames, one each and outermost first. At least
        `shared` of them are as in the previous allocation.
        """
        items: cython.Py_ssize_t
        if not reserve(cython.address(self._depths), 4 * depth + 8) or self.locations.has_failed():
            self.data.failed = True
            return 0
        nothing: cython.int = 1
        if depth == 0:
            # memtrace's own tools fail on an empty stack, but take a code that has no frames.
            stack, depth = cython.address(nothing), 1
        while self._depth_after()[self._held] > shared:
            self._held -= 1
        first: cython.Py_ssize_t = self._depth_after()[self._held]
        most_bytes: cython.Py_ssize_t = _LARGEST_HEAD + _LARGEST_ITEM * (depth - first)
        is_short: cython.bint = (
            1 <= words <= 16 and samples == 1 and heap == 0 and depth - first < 256
        )
        if is_short:
            self._begin(_SHORT_ALLOCATION + cython.cast(cython.int, words), time, most_bytes)
        else:
            self._begin(_LONG_ALLOCATION, time, most_bytes)
            self._put_vint(words)
            self._put_vint(samples)
            self._put(heap, 1)
        self._put_vint(self._held)
        count_at: cython.Py_ssize_t = self._used
        self._put(0, 1 if is_short else 2)
        if depth - first <= _SURE_TO_FIT:
            items = self._put_codes(stack, first, depth)
        else:
            items = self._put_long_stack(stack, first, depth)
        self._body[count_at] = items & 0xFF
        if not is_short:
            self._body[count_at + 1] = items >> 8 & 0xFF
        self._next_id += 1
        return self._next_id - 1

    def promote(self, time: cython.longlong, block: cython.longlong) -> cython.void:
        self._begin(_PROMOTION, time, _LARGEST_HEAD)
        self._put_vint(self._next_id - 1 - block)

    def collect(self, time: cython.longlong, block: cython.longlong) -> cython.void:
        self._begin(_COLLECTION, time, _LARGEST_HEAD)
        self._put_vint(self._next_id - 1 - block)

    def flush(self) -> cython.void:
        """Adds the events so far to `data`, after the locations that they need."""
        at: cython.Py_ssize_t
        if not self._used:
            return
        definitions: cython.pointer[Buffer] = cython.address(self._definitions)
        for at in range(self._undefined.size // 4):
            code: cython.int = cython.cast(Codes, self._undefined.data)[at]
            if definitions.size + self.locations.code(code).size > _LARGEST_BODY:
                self._put_definitions()
            put_int(definitions, _LOCATION << 25 | self._time_begin & 0x1FFFFFF, 4)
            self.locations.put_location(definitions, code)
        if definitions.size:
            self._put_definitions()
        self.data.failed |= definitions.failed or self._undefined.failed
        self._put_header(self._used, True)
        put(cython.address(self.data), self._body, self._used)
        at = self._verifier[0] = self._cache.successor[0]
        self._verifier[1], self._verifier[2] = self._cache.successor[at], self._cache.code[at]
        self._undefined.size, self._used, self._id_begin = 0, 0, self._next_id

    def mark_time(self, time: cython.longlong) -> cython.void:
        """An empty packet, which says that the trace went on until then."""
        self.flush()
        self._time_begin = time
        self._put_header(0, False)

    def _put_definitions(self) -> cython.void:
        self._put_header(self._definitions.size, False)
        put(cython.address(self.data), self._definitions.data, self._definitions.size)
        self._definitions.size = 0

    def _put_header(self, size: cython.Py_ssize_t, has_events: cython.bint) -> cython.void:
        data: cython.pointer[Buffer] = cython.address(self.data)
        put_int(data, _MAGIC, 4)
        put_int(data, 8 * (_HEADER_SIZE + size), 4)
        put_int(data, self._time_begin, 8)
        put_int(data, self._time if has_events else self._time_begin, 8)
        put_int(data, 0, 4)
        put_int(data, 2, 2)  # The version.
        put_int(data, self._pid, 8)
        put_int(data, self._verifier[0] if has_events else _NO_VERIFIER, 2)
        put_int(data, self._verifier[1] * has_events, 2)
        put_int(data, self._verifier[2] * has_events, 8)
        put_int(data, self._id_begin, 8)
        put_int(data, self._next_id if has_events else self._id_begin, 8)

    def _begin(
        self, kind: cython.int, time: cython.longlong, most_bytes: cython.Py_ssize_t
    ) -> cython.void:
        if self._used + most_bytes > _LARGEST_BODY or time - self._time_begin > _LONGEST_PACKET:
            self.flush()
        if not self._used:
            self._time_begin = time
        self._time = time
        self._put(cython.cast(cython.longlong, kind) << 25 | time & 0x1FFFFFF, 4)

    def _put_long_stack(
        self, stack: Codes, first: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """A stack that overflows a packet is not cut: its callers are bundled, as if inlined."""
        index: cython.Py_ssize_t
        cache: Cache = self._cache
        used: cython.Py_ssize_t = self._used
        held: cython.Py_ssize_t = self._held
        items: cython.Py_ssize_t = self._put_codes(stack, first, stop)
        if items >= 0:
            return items
        self._cache, self._used, self._held = cache, used, held
        callers = [stack[index] for index in range(first, stop - 1)]
        bundles = [*self.locations.bundled(callers), stack[stop - 1]]
        packed: bytes = array("i", bundles).tobytes()
        items = self._put_codes(cython.cast(Codes, cython.cast(Bytes, packed)), 0, len(bundles))
        if items < 0:
            raise Unwritable(f"a stack of {stop:,} locations does not fit in a packet")
        for index in range(len(bundles)):
            first += self.locations.code(bundles[index]).frames
            self._depth_after()[held + 1 + index] = cython.cast(cython.int, first)
        return items

    def _put_codes(
        self, codes: Codes, first: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """Gives the number of items, or -1 if they overflow the packet."""
        code: cython.int
        run: cython.int
        bucket: cython.Py_ssize_t
        index: cython.Py_ssize_t
        at: cython.Py_ssize_t = 0
        items: cython.Py_ssize_t = 0
        for index in range(first, stop):
            self._held += 1
            self._depth_after()[self._held] = cython.cast(cython.int, index + 1)
        while first < stop:
            if self._used + _LARGEST_ITEM > _LARGEST_BODY:
                return -1
            code = codes[first]
            first += 1
            items += 1
            bucket = self.locations.code(code).bucket
            if self._cache.code[bucket] != code:
                if bucket == 0:
                    put_int(cython.address(self._undefined), code, 4)
                bucket = self._free_bucket()
                self.locations.code(code).bucket = cython.cast(cython.int, bucket)
                self._cache.code[bucket] = code
                self._cache.successor[at] = bucket & 0xFFFF
                at = bucket
                self._put(bucket << 2 | 3, 2)
                self._put(code, 8)
                continue
            self._cache.successor[at] = bucket & 0xFFFF
            self._is_recent[bucket] = True
            at, run = bucket, 0
            while (
                first < stop
                and run < 255
                and self._cache.code[self._cache.successor[at]] == codes[first]
            ):
                at = self._cache.successor[at]
                self._is_recent[at] = True
                first += 1
                run += 1
            self._put(run << 16 | bucket << 2 | min(run, 2), 3)
            self._used -= run < 2
        return items

    def _depth_after(self) -> cython.p_int:
        """The number of frames in the last stack's first n codes."""
        return cython.cast(cython.p_int, self._depths.data)

    def _free_bucket(self) -> cython.Py_ssize_t:
        """The next in turn that has not been used since its last turn. Bucket 0 stays empty."""
        while True:
            self._hand = self._hand % (BUCKETS - 1) + 1
            if not self._is_recent[self._hand]:
                return self._hand
            self._is_recent[self._hand] = False

    def _put_vint(self, number: cython.longlong) -> cython.void:
        if number < 253:
            self._put(number, 1)
        elif number >> 16 == 0:
            self._put(number << 8 | 253, 3)
        elif number >> 31 == 0:
            self._put(number << 8 | 254, 5)
        else:
            self._put(255, 1)
            self._put(number, 8)

    def _put(self, number: cython.longlong, size: cython.int) -> cython.void:
        set_int(self._body + self._used, number, size)
        self._used += size

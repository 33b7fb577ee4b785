"""Encodes allocations, promotions and collections as a memtrace version 2 trace. Compiled."""

from array import array
from typing import Any

import cython
from cython.cimports.proflens.wire.memtrace_kernel import BUCKETS, Cache, Codes

from proflens.wire import memtrace
from proflens.wire.memtrace import Frame, Process, Span, Unwritable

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

    `data` gains whole packets, and may be emptied at any time.
    """

    def __init__(self, process: Process, time: int) -> None:
        self.data = bytearray(memtrace.first_packet(process, time))
        self._pid = process.pid
        self._locations = memtrace.LocationEncoder()
        self._verifier = (memtrace.NO_VERIFIER, 0, 0)
        self._frames_of_code: list[tuple[Frame, ...]] = [()]  # An empty cache is full of code 0.
        self._undefined: list[int] = []
        self._bundles: dict[tuple[int, ...], int] = {}
        self._bucket_of_code = array("i", [0])  # where it was last; 0 if it has never been used
        self._depth_after: Codes = array("i", [0])  # frames in the last stack's first n codes
        self._cache: Cache
        self._is_recent: Any
        self._body: Any
        self._used = self._held = self._hand = 0
        self._time_begin = self._time = self._id_begin = self._next_id = 0

    def code_for(self, *frames: Frame) -> int:
        """A new code. Its names are written only if a stack uses it."""
        self._frames_of_code.append(frames)
        self._bucket_of_code = _with_room(self._bucket_of_code, len(self._frames_of_code))
        return len(self._frames_of_code) - 1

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
        while self._depth_after[self._held] > shared:
            self._held -= 1
        first: cython.Py_ssize_t = self._depth_after[self._held]
        if depth >= self._depth_after.shape[0]:
            self._depth_after = _with_room(self._depth_after, depth + 1)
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

    def promote(self, time: cython.longlong, block: cython.longlong) -> cython.int:
        self._begin(_PROMOTION, time, _LARGEST_HEAD)
        self._put_vint(self._next_id - 1 - block)
        return 0

    def collect(self, time: cython.longlong, block: cython.longlong) -> cython.int:
        self._begin(_COLLECTION, time, _LARGEST_HEAD)
        self._put_vint(self._next_id - 1 - block)
        return 0

    def flush(self) -> None:
        """Adds the events so far to `data`, after the locations that they need."""
        if not self._used:
            return
        opening = Span(self._time_begin, self._time_begin, self._id_begin, self._id_begin)
        locations = [(code, self._frames_of_code[code]) for code in self._undefined]
        for body in self._locations.bodies(locations, self._time_begin):
            self.data += memtrace.packet(self._pid, opening, body)
        span = Span(self._time_begin, self._time, self._id_begin, self._next_id)
        self.data += memtrace.packet(self._pid, span, self._body[: self._used], self._verifier)
        bucket: cython.Py_ssize_t = self._cache.successor[0]
        self._verifier = (bucket, self._cache.successor[bucket], self._cache.code[bucket])
        self._undefined, self._used, self._id_begin = [], 0, self._next_id

    def _begin(
        self, kind: cython.int, time: cython.longlong, most_bytes: cython.Py_ssize_t
    ) -> cython.int:
        if self._used + most_bytes > _LARGEST_BODY or time - self._time_begin > _LONGEST_PACKET:
            self.flush()
        if not self._used:
            self._time_begin = time
        self._time = time
        self._put(cython.cast(cython.longlong, kind) << 25 | time & 0x1FFFFFF, 4)
        return 0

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
        bundles: Codes = array(
            "i", [*self._bundled(list(stack[first : stop - 1])), stack[stop - 1]]
        )
        items = self._put_codes(bundles, 0, len(bundles))
        if items < 0:
            raise Unwritable(f"a stack of {stop:,} locations does not fit in a packet")
        depth = first
        for index in range(len(bundles)):
            depth += len(self._frames_of_code[bundles[index]])
            self._depth_after[held + 1 + index] = depth
        return items

    def _bundled(self, codes: list[int]) -> list[int]:
        bundles, done = [], 0
        while done < len(codes):
            frames = [self._frames_of_code[code][0] for code in codes[done : done + 255]]
            count = max(1, memtrace.frames_in_one_location(frames))
            key = tuple(codes[done : done + count])
            if key not in self._bundles:
                self._bundles[key] = self.code_for(*frames[:count])
            bundles.append(self._bundles[key])
            done += count
        return bundles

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
            self._depth_after[self._held] = cython.cast(cython.int, index + 1)
        while first < stop:
            if self._used + _LARGEST_ITEM > _LARGEST_BODY:
                return -1
            code = codes[first]
            first += 1
            items += 1
            bucket = self._bucket_of_code[code]
            if self._cache.code[bucket] != code:
                if bucket == 0:
                    self._undefined.append(code)
                bucket = self._free_bucket()
                self._bucket_of_code[code] = cython.cast(cython.int, bucket)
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
        byte: cython.int
        used: cython.Py_ssize_t = self._used
        for byte in range(size):
            self._body[used + byte] = number >> 8 * byte & 0xFF
        self._used = used + size


def _with_room(numbers: Codes, needed: int) -> Codes:
    if needed <= len(numbers):
        return numbers
    longer: Codes = array("i", bytes(8 * needed))
    longer[: len(numbers)] = numbers
    return longer

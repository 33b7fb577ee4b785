"""Numbers the names in a file without making a Python object of each mention. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, InBytes, InI64s, U64s
from cython.cimports.proflens.wire.cursor import Cursor, cursor_at, cursor_over, read_uint

from proflens.model import limits
from proflens.model.arrays import Indices, Integers, with_room

_MIXER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
# A record is its name's hash, size and code, and then the name, eight bytes to a word.
_HEAD = cython.declare(cython.Py_ssize_t, 3)
_AHEAD = cython.declare(cython.Py_ssize_t, 64)
_LINE = cython.declare(cython.Py_ssize_t, 8)  # words in a cache line


class NameTable:
    """Codes run from `first_code`, in the order that names are first met."""

    def __init__(self, first_code: int = 0) -> None:
        self.count = self._first = first_code
        self._words = np.empty(256, np.uint64)
        self._used = 1
        self._slots = np.zeros(256, np.int64)  # where a record starts; 0 is free

    def code_of(self, name: InBytes) -> int:
        data: Cursor = cursor_over(name)
        return self.look_up(cython.address(data), 0, len(name))

    def codes_of(self, data: InBytes, start: InI64s, stop: InI64s) -> Indices:
        """Of these pieces of the data."""
        row: cython.Py_ssize_t
        first: cython.Py_ssize_t
        end: cython.Py_ssize_t = 0
        record: cython.Py_ssize_t
        mixed: cython.ulonglong
        cursor: Cursor = cursor_over(data)
        codes = np.empty(len(start), np.int32)
        code: I32s = codes
        ahead: U64s = np.empty(_AHEAD, np.uint64)
        while end < len(start):
            first, end = end, min(end + _AHEAD, len(start))
            for row in range(first, end):
                mixed = _hash(cython.address(cursor), start[row], stop[row] - start[row])
                ahead[row - first] = _home(mixed, self._slots.shape[0])
            # Loads that do not depend on each other wait for memory together, and fill the cache.
            for row in range(end - first):
                ahead[row] = self._slots[ahead[row]]
            for row in range(end - first):
                record = cython.cast(cython.Py_ssize_t, ahead[row])
                ahead[row] = self._words[record] ^ self._words[min(record + _LINE, self._used - 1)]
            for row in range(first, end):
                code[row] = self.look_up(cython.address(cursor), start[row], stop[row] - start[row])
        return codes

    def names(self) -> list[bytes]:
        """By code. Those below the first are empty."""
        record: cython.Py_ssize_t = 1
        size: cython.Py_ssize_t
        data: bytes = np.asarray(self._words)[: self._used].astype("<u8").tobytes()
        names = [b""] * self._first
        while record < self._used:
            size = cython.cast(cython.Py_ssize_t, self._words[record + 1])
            names.append(data[8 * (record + _HEAD) : 8 * (record + _HEAD) + size])
            record += _HEAD + (size + 7) // 8
        return names

    def look_up(
        self, data: cython.pointer[Cursor], start: cython.Py_ssize_t, size: cython.Py_ssize_t
    ) -> cython.int:
        """The code of `size` bytes of the data, wherever its cursor is."""
        word: cython.Py_ssize_t
        record: cython.Py_ssize_t
        differs: cython.ulonglong
        mixed: cython.ulonglong = _hash(data, start, size)
        slot: cython.Py_ssize_t = _home(mixed, self._slots.shape[0])
        while True:
            record = self._slots[slot]
            if record == 0:
                with cython.gil:
                    return self._add(data, start, size, mixed, slot)
            # With the size, the hash of one word gives that word away.
            differs = (self._words[record] ^ mixed) | (self._words[record + 1] ^ size)
            if size > 8 and not differs:
                for word in range((size + 7) >> 3):
                    differs |= self._words[record + _HEAD + word] ^ _word(data, start, size, word)
            if not differs:
                return cython.cast(cython.int, self._words[record + 2])
            slot = (slot + 1) & (self._slots.shape[0] - 1)

    def _add(
        self,
        data: cython.pointer[Cursor],
        start: cython.Py_ssize_t,
        size: cython.Py_ssize_t,
        mixed: cython.ulonglong,
        slot: cython.Py_ssize_t,
    ) -> cython.int:
        word: cython.Py_ssize_t
        record: cython.Py_ssize_t = self._used
        needed: cython.Py_ssize_t = record + _HEAD + (size + 7) // 8
        if needed > self._words.shape[0]:
            self._words = with_room(self._words, record, needed)
        words: U64s = self._words
        words[record], words[record + 1], words[record + 2] = mixed, size, self.count
        for word in range((size + 7) // 8):
            words[record + _HEAD + word] = _word(data, start, size, word)
        self._used = needed
        self._slots[slot] = record
        self.count += 1
        if 2 * self.count > self._slots.shape[0]:
            limits.NAMES.check(self.count)
            self._slots = _rehashed(self._slots, words)
        return cython.cast(cython.int, self.count - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(
    data: cython.pointer[Cursor], start: cython.Py_ssize_t, size: cython.Py_ssize_t
) -> cython.ulonglong:
    word: cython.Py_ssize_t
    mixed: cython.ulonglong = (_word(data, start, size, 0) + size) * _MIXER
    for word in range(1, (size + 7) >> 3):
        mixed = (mixed ^ mixed >> 29 ^ _word(data, start, size, word)) * _MIXER
    return mixed


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _home(mixed: cython.ulonglong, slots: cython.Py_ssize_t) -> cython.Py_ssize_t:
    return cython.cast(cython.Py_ssize_t, (mixed >> 32) * slots >> 32)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word(
    data: cython.pointer[Cursor],
    start: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    word: cython.Py_ssize_t,
) -> cython.ulonglong:
    at: Cursor = cursor_at(data, start + 8 * word)
    return read_uint(cython.address(at), min(size - 8 * word, 8))


def _rehashed(old: I64s, words: U64s) -> Integers:
    index: cython.Py_ssize_t
    slot: cython.Py_ssize_t
    doubled = np.zeros(2 * len(old), np.int64)
    slots: I64s = doubled
    for index in range(len(old)):
        if old[index]:
            slot = _home(words[old[index]], len(slots))
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = old[index]
    return doubled

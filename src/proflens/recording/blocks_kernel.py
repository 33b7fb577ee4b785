"""Picks the blocks to record, and follows them until they are freed. Compiled; needs no GIL.

Each allocated byte is picked with the same chance, so the gaps between picks are exponential.
"""

import os

import cython
from cython.cimports.libc.math import ceil, log
from cython.cimports.libc.string import memset
from cython.cimports.proflens.recording import system
from cython.cimports.proflens.recording.blocks_kernel import MarkCounts, live, mark_of, marks
from cython.cimports.proflens.recording.heap_kernel import HeapRecorder
from cython.cimports.proflens.recording.system import Address, Mutex, lock, uniform, unlock
from cython.cimports.proflens.recording.table import clear, grow, remove, store

_NEVER = cython.declare(cython.longlong, 1 << 62)
_recorder = cython.declare(HeapRecorder, None)
_is_inherited = cython.declare(cython.bint, False)
_mutex = cython.declare(Mutex)
_mark_counts = cython.declare(MarkCounts)
_random = cython.declare(cython.ulonglong, 0)


def record_into(recorder: HeapRecorder | None) -> None:
    global _recorder, _random, _is_inherited
    seed: cython.ulonglong = int.from_bytes(os.urandom(8))
    before = _recorder  # Freeing it under the lock would come back here.
    lock(cython.address(_mutex))
    _recorder, _random, _is_inherited = cython.cast(HeapRecorder, recorder), seed, False
    clear(cython.address(live))
    memset(marks, 0, cython.sizeof(marks))
    memset(_mark_counts, 0, cython.sizeof(MarkCounts))
    unlock(cython.address(_mutex))
    del before


def draw_gap() -> cython.longlong:
    """The number of bytes up to and including the next pick."""
    lock(cython.address(_mutex))
    gap: cython.longlong = _draw_gap()
    unlock(cython.address(_mutex))
    return gap


def sample(
    block: Address, size: cython.longlong, gap: cython.longlong, is_array: cython.bint
) -> cython.longlong:
    """Records a block whose first pick is `gap` bytes in, and gives the gap after it."""
    key: cython.size_t = cython.cast(cython.size_t, block)
    lock(cython.address(_mutex))
    if block and _is_on():
        # The rest is counted, not drawn: the mean is the same, and large blocks come out exact.
        rest: cython.double = (size - gap + 0.5) / _recorder.interval
        samples: cython.longlong = 1 + cython.cast(
            cython.longlong, rest + uniform(cython.address(_random))
        )
        missed: cython.longlong = remove(cython.address(live), key)
        if missed:
            _recorder.freed(missed - 1)
        else:
            _count_mark(block, 1)
        store(cython.address(live), key, 1 + _recorder.allocated(size, samples, is_array))
    gap = _draw_gap()
    unlock(cython.address(_mutex))
    return gap


def forget(block: Address) -> cython.void:
    """Must come before the block is freed, or another thread could get its address first."""
    lock(cython.address(_mutex))
    if _is_on():
        held: cython.longlong = remove(cython.address(live), cython.cast(cython.size_t, block))
        if held:
            _recorder.freed(held - 1)
            _count_mark(block, -1)
    unlock(cython.address(_mutex))


def relieve() -> cython.void:
    """Only with the GIL, which keeps the recorder alive."""
    if _is_on() and _recorder.pending() > _recorder.journal.most_pending:
        _recorder.journal.catch_up(_recorder.pending())


def _count_mark(block: Address, change: cython.int) -> cython.void:
    mark: cython.size_t = mark_of(block)
    bit: cython.uint = cython.cast(cython.uint, 1) << mark % 32
    _mark_counts[mark] += change
    marks[mark // 32] = marks[mark // 32] | bit if _mark_counts[mark] else marks[mark // 32] & ~bit


def _is_on() -> cython.bint:
    return _recorder is not None and not _recorder.is_halted and not _is_inherited


def _draw_gap() -> cython.longlong:
    if not _is_on():
        return _NEVER
    gap: cython.double = ceil(-log(uniform(cython.address(_random))) * _recorder.interval)
    return cython.cast(cython.longlong, min(gap, _NEVER))


def _after_fork() -> cython.void:
    """Another thread may have held the locks, and is not in the child to release them."""
    global _is_inherited
    _is_inherited = True
    unlock(cython.address(_mutex))


system.pthread_atfork(cython.NULL, cython.NULL, _after_fork)
live.is_peeked_at = True
if not grow(cython.address(live)):
    raise MemoryError

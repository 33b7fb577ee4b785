"""Samples every thread's stack from a native thread, which never waits for the GIL. Compiled."""

import struct

import cython
from cython.cimports.libc.stdio import snprintf
from cython.cimports.libc.string import memcpy, memset, strrchr
from cython.cimports.proflens.recording import interpreter
from cython.cimports.proflens.recording.interpreter import ThreadState
from cython.cimports.proflens.recording.journal_kernel import Journal, Recorder
from cython.cimports.proflens.recording.labels_kernel import Labels
from cython.cimports.proflens.recording.sampler_kernel import Round, Sample, Watched
from cython.cimports.proflens.recording.stacks_kernel import TORN, Walker
from cython.cimports.proflens.recording.system import (
    cpu_time_of,
    fetch,
    lock,
    now,
    read_start,
    unlock,
)
from cython.cimports.proflens.recording.table import (
    Table,
    clear,
    discard,
    look_up,
    remember,
    store,
)
from cython.cimports.proflens.recording.tracks_kernel import ZoneRecorder
from cython.cimports.proflens.wire.buffer import Buffer, put, put_int, release, taken

from proflens.wire.container import Loss, Section

_SAMPLES = cython.declare(cython.int, Section.SAMPLES)
_NODES = cython.declare(cython.int, Section.NODES)
_PLACES = cython.declare(cython.int, Section.PLACES)
_LABELS = cython.declare(cython.int, Section.LABELS)
_TORN_SAMPLES = cython.declare(cython.int, Loss.TORN_SAMPLES)
_CUT_STACKS = cython.declare(cython.int, Loss.CUT_STACKS)
_TRIES = cython.declare(cython.int, 24)
_FADING = cython.declare(cython.double, 0.9375)
# A new thread is taken to have had a core to itself for this many samples.
_FIRST_GUESS = cython.declare(cython.double, 2)
# A list that changes while it is followed could lead in a circle.
_MOST_THREADS = cython.declare(cython.int, 100_000)


class SampleRecorder(Recorder):
    _samples: Buffer
    _nodes: Buffer
    _node_of: Table
    _before: Round
    _now: Round

    def __init__(self, journal: Journal, zones: ZoneRecorder | None) -> None:
        super().__init__(journal)
        self._labels, self._walker = Labels(zones), Walker(is_own=False)
        self.samples = self._time = self._batch = self._torn = self._node_count = 0
        self.has_cut_stacks = False

    def __dealloc__(self) -> None:
        release(cython.address(self._samples))
        release(cython.address(self._nodes))
        release(cython.address(self._before.watched))
        release(cython.address(self._now.watched))
        discard(cython.address(self._node_of))
        discard(cython.address(self._before.end_of_thread))
        discard(cython.address(self._now.end_of_thread))

    def prepare(self, period: int, delay: int, stack_limit: int) -> None:
        """While its thread is stopped. The time since then is given to no sample."""
        self._walker.set_limit(stack_limit)
        self.period, self._time = period, now() + delay
        self.due = self._time + period // 2
        clear(cython.address(self._now.end_of_thread))

    def tick(self) -> cython.void:
        copy = cython.declare(ThreadState)
        lock(cython.address(self.mutex))
        time: cython.longlong = now()
        gap: cython.longlong = time - self._time
        self._time = time
        self._before, self._now = self._now, self._before
        self._now.watched.size = 0
        clear(cython.address(self._now.end_of_thread))
        state: cython.pointer[ThreadState] = interpreter.PyInterpreterState_ThreadHead(
            interpreter.PyInterpreterState_Main()
        )
        for _ in range(_MOST_THREADS):
            if not (state and fetch(cython.address(copy), state, cython.sizeof(ThreadState))):
                break
            self._sample(cython.address(copy), state, gap)
            state = copy.next
        unlock(cython.address(self.mutex))

    def drain(self) -> cython.void:
        self.journal.put_section(_PLACES, _SAMPLES, cython.address(self._walker.places.records))
        self.journal.put_section(_LABELS, _SAMPLES, cython.address(self._labels.records))
        self.journal.put_section(_NODES, 0, cython.address(self._nodes))
        self.journal.put_section(_SAMPLES, 0, cython.address(self._samples))
        self.journal.put_loss(_TORN_SAMPLES, cython.address(self._torn))
        self.journal.put_loss(_CUT_STACKS, cython.address(self._walker.cut_stacks))
        self._batch += 1

    def _sample(
        self,
        copy: cython.pointer[ThreadState],
        state: cython.pointer[ThreadState],
        gap: cython.longlong,
    ) -> cython.void:
        watched = cython.declare(Watched)
        thread: cython.int = cython.cast(cython.int, copy.native_thread_id)
        clock: cython.longlong = cpu_time_of(thread) if thread > 0 else -1
        if clock < 0 or look_up(cython.address(self._now.end_of_thread), thread):
            return
        end: cython.longlong = look_up(cython.address(self._before.end_of_thread), thread)
        memset(cython.address(watched), 0, cython.sizeof(Watched))
        if end:
            known = self._before.watched.data + end - cython.sizeof(Watched)
            memcpy(cython.address(watched), known, cython.sizeof(Watched))
            watched.recent_cpu += max(clock - watched.clock, 0)
        else:
            watched.recent_cpu, watched.recent_wall = _FIRST_GUESS * gap + gap, _FIRST_GUESS * gap
        sample: Sample = watched.last
        sample.time, sample.wall, sample.cpu = self._time - self.journal.origin, gap, 0
        sample.count, sample.thread = 1, thread
        depth: cython.Py_ssize_t = 1
        # A thread that has not run is where it was.
        if not end or clock != watched.clock:
            sample.label = self._labels.current(thread, copy.context)
            depth = self._walk(copy, state)
            if depth == 0:
                return
            sample.node = self._node(depth)
            if depth > 0 and (cpu_time_of(thread) != clock or _is_runnable(thread)):
                sample.cpu = _cpu_share(cython.address(watched), gap)
        watched.clock = clock if depth > 0 else clock - 1
        if depth > 0:
            self._put(cython.address(watched), cython.address(sample))
        put(cython.address(self._now.watched), cython.address(watched), cython.sizeof(Watched))
        if not self._now.watched.failed:
            store(cython.address(self._now.end_of_thread), thread, self._now.watched.size)

    def _walk(
        self, copy: cython.pointer[ThreadState], state: cython.pointer[ThreadState]
    ) -> cython.Py_ssize_t:
        thread: cython.ulong = copy.native_thread_id
        again = cython.declare(ThreadState)
        for _ in range(_TRIES):
            if not fetch(cython.address(again), state, cython.sizeof(ThreadState)):
                return 0
            if again.native_thread_id != thread:
                return 0
            depth: cython.Py_ssize_t = self._walker.walk_other(cython.address(again), state)
            if depth != TORN:
                self.has_cut_stacks |= self._walker.cut_stacks > 0
                return depth
        self._torn += 1
        return TORN

    def _node(self, depth: cython.Py_ssize_t) -> cython.int:
        """Of the prefix tree of stacks, for the walker's path."""
        index: cython.Py_ssize_t
        node: cython.longlong = 0
        for index in range(depth):
            key: cython.longlong = node << 32 | self._walker.path[index]
            child: cython.longlong = look_up(cython.address(self._node_of), key)
            if child == 0:
                put_int(cython.address(self._nodes), key, 8)
                child = self._node_count = self._node_count + 1
                remember(cython.address(self._node_of), key, child)
            node = child
        return cython.cast(cython.int, node)

    def _put(self, watched: cython.pointer[Watched], sample: cython.pointer[Sample]) -> cython.void:
        """A thread that goes on waiting adds to its last sample."""
        self.samples += 1
        if (
            watched.batch == self._batch
            and watched.last.count
            and not (sample.cpu or watched.last.cpu or self._samples.failed)
            and (sample.node == watched.last.node and sample.label == watched.last.label)
        ):
            watched.last.wall += sample.wall
            watched.last.count += 1
            memcpy(
                self._samples.data + watched.offset,
                cython.address(watched.last),
                cython.sizeof(Sample),
            )
        else:
            watched.last, watched.batch, watched.offset = sample[0], self._batch, self._samples.size
            put(cython.address(self._samples), sample, cython.sizeof(Sample))


def can_read_threads() -> bool:
    """A sandbox may forbid the system call."""
    source: cython.int = 1
    copy: cython.int = 0
    return bool(fetch(cython.address(copy), cython.address(source), cython.sizeof(copy)))


def stacks_now(stack_limit: int) -> tuple[dict[int, list[int]], bytes]:
    """By thread, the numbers of its places, outermost first; and the records of those places."""
    walker: Walker = Walker(is_own=False)
    walker.set_limit(stack_limit)
    copy = cython.declare(ThreadState)
    found = cython.declare(Buffer)
    memset(cython.address(found), 0, cython.sizeof(Buffer))
    # No object is made inside the loop, so the GIL stays here and no thread moves.
    state = interpreter.PyInterpreterState_ThreadHead(interpreter.PyInterpreterState_Main())
    while state and fetch(cython.address(copy), state, cython.sizeof(ThreadState)):
        depth: cython.Py_ssize_t = max(walker.walk_other(cython.address(copy), state), 0)
        put_int(cython.address(found), copy.thread_id, 8)
        put_int(cython.address(found), depth, 4)
        put(cython.address(found), walker.path, 4 * depth)
        state = copy.next
    rest, stacks = memoryview(taken(cython.address(found))), {}
    while rest:
        thread, depth = struct.unpack_from("=QI", rest)
        if depth:
            stacks[thread] = rest[12 : 12 + 4 * depth].cast("i").tolist()
        rest = rest[12 + 4 * depth :]
    return stacks, taken(cython.address(walker.places.records))


def _cpu_share(watched: cython.pointer[Watched], gap: cython.longlong) -> cython.longlong:
    """CPU time is spread evenly over the samples in which a thread runs.

    Giving each the time since the one before would shift it to later code, and on to a sleep.
    """
    watched.recent_wall += gap
    share: cython.double = gap * watched.recent_cpu / max(watched.recent_wall, 1)
    watched.recent_cpu *= _FADING
    watched.recent_wall *= _FADING
    return max(cython.cast(cython.longlong, share), 1)


def _is_runnable(thread: cython.int) -> cython.bint:
    """It may be ready to run, and have lost its core to this very thread."""
    text = cython.declare(cython.char[128])
    snprintf(text, cython.sizeof(text), b"/proc/self/task/%d/stat", thread)
    if not read_start(text, text, cython.sizeof(text)):
        return True
    name_end: cython.p_char = strrchr(text, ord(")"))
    state: cython.int = name_end[2] if name_end and name_end[1] else 0
    return state == ord("R")

"""A CPU sampler that a program controls itself."""

import io
import os
import threading
import time
import weakref
from typing import TYPE_CHECKING, Self

from proflens.api.recording_file import check_interpreter, parse_period
from proflens.model import defaults
from proflens.model.amounts import TimeText, parse_count, parse_duration
from proflens.model.errors import ProflensError, QueryError
from proflens.model.filters import Filters
from proflens.model.query import Query
from proflens.wire import container

if TYPE_CHECKING:
    from proflens.api.profile import Profile
    from proflens.model.stack_trace import StackTraceEntry
    from proflens.recording.sampler_kernel import SampleRecorder

_DEEPEST = 1_000_000


class CPUSampler:
    """Samples every thread from a native thread. As a context manager, it collects in the block.

    The settings can be changed only while it is paused. `filter` takes those of `Profile.where`
    that pick locations: `own`, `hide` and `mine`.
    """

    def __init__(
        self,
        *,
        period: TimeText = defaults.PERIOD,
        delay: TimeText = 0,
        stack_limit: int = defaults.STACK_LIMIT,
        filter: Filters | None = None,
    ) -> None:
        check_interpreter(samples_stacks=True)
        self._is_collecting = self._is_closed = False
        self._finalizer: weakref.finalize[[], CPUSampler] | None = None
        self.period, self.delay = period, delay
        self.stack_limit, self.filter = stack_limit, filter or {}
        self._start_afresh()

    @property
    def period(self) -> int:
        """Nanoseconds between samples, on average."""
        return self._period

    @period.setter
    def period(self, value: TimeText) -> None:
        self._check_paused()
        self._period = parse_period(value)

    @property
    def delay(self) -> int:
        """Nanoseconds from each start to its first sample."""
        return self._delay

    @delay.setter
    def delay(self, value: TimeText) -> None:
        self._check_paused()
        self._delay = min(parse_duration(value), 1 << 56)

    @property
    def stack_limit(self) -> int:
        """A deeper stack loses its outermost calls."""
        return self._stack_limit

    @stack_limit.setter
    def stack_limit(self, value: int) -> None:
        self._check_paused()
        if not 1 <= parse_count(value) <= _DEEPEST:
            raise QueryError(f"the stack limit must be from 1 to {_DEEPEST:,}")
        self._stack_limit = int(value)

    @property
    def filter(self) -> Filters:
        return self._filter.copy()

    @filter.setter
    def filter(self, value: Filters) -> None:
        self._check_paused()
        if others := set(value) - {"own", "hide", "mine"}:
            raise QueryError(f"a sampler filters by own, hide and mine, not {', '.join(others)}")
        self._query, self._filter = Query().where(value), value.copy()

    @property
    def is_collecting(self) -> bool:
        """A forked child starts paused and empty."""
        return self._is_collecting and self._process == os.getpid()

    @property
    def sample_count(self) -> int:
        """One for each thread at each tick."""
        return self._own_recorder().samples

    @property
    def has_data(self) -> bool:
        return self.sample_count > 0

    @property
    def has_stack_overflowed(self) -> bool:
        return self._own_recorder().has_cut_stacks

    def start(self) -> Self:
        """Also resumes: the samples add up across pauses."""
        if not self.is_collecting:
            self._check_paused()
            self._own_recorder().prepare(self._period, self._delay, self._stack_limit)
            self._threads.start()
            self._is_collecting = True
        return self

    resume = start

    def pause(self) -> None:
        self._threads.stop()
        self._is_collecting = False

    def clear(self) -> None:
        was_collecting = self.is_collecting
        self.pause()
        self._start_afresh()
        if was_collecting:
            self.start()

    def close(self) -> None:
        """Discards the samples for good."""
        self.pause()
        self._start_afresh()
        self._is_closed = True

    def take_sample(self) -> "dict[int, list[StackTraceEntry]]":
        """Each thread's stack now, innermost first, by its `ident`. It adds nothing to the data."""
        from proflens.recording.sampler_kernel import stacks_now

        self._check_open()
        stacks, places = stacks_now(self._stack_limit + 1)
        stacks[threading.get_ident()].pop()  # This very call.
        from proflens.api.stack_traces import python_stacks

        kept = {thread: stack[-self._stack_limit :] for thread, stack in stacks.items()}
        return python_stacks(kept, places, self._query)

    def profile(self) -> "Profile":
        """The samples so far. Collecting goes on."""
        from proflens.api.opening import open
        from proflens.recording.threads_kernel import note_threads

        self._check_open()
        self._own_recorder()
        note_threads(self._journal)
        self._data += self._journal.take()
        return open(io.BytesIO(self._data)).where(**self._filter)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.pause()

    def _start_afresh(self) -> None:
        from proflens.recording.journal_kernel import Journal
        from proflens.recording.sampler_kernel import SampleRecorder
        from proflens.recording.session import describe_process
        from proflens.recording.threads_kernel import Threads

        origin, self._process = time.monotonic_ns(), os.getpid()
        self._data = container.HEADER.pack(
            container.MAGIC, container.VERSION, origin, time.time_ns()
        )
        self._journal = Journal(None, origin)
        describe_process(self._journal, None, self._period, False)
        self._recorder = SampleRecorder(self._journal, None)
        self._threads = Threads(self._journal, self._recorder)
        if self._finalizer:
            self._finalizer.detach()
        self._finalizer = weakref.finalize(self, self._threads.stop)

    def _own_recorder(self) -> "SampleRecorder":
        if self._process != os.getpid():
            self._is_collecting = False
            self._start_afresh()
        return self._recorder

    def _check_open(self) -> None:
        if self._is_closed:
            raise ProflensError("the sampler is closed")

    def _check_paused(self) -> None:
        self._check_open()
        if self.is_collecting:
            raise ProflensError("pause the sampler before changing it")

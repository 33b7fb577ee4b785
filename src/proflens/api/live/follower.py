"""Reads a feed without end, and makes a snapshot of it when somebody looks."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Condition, Thread
from typing import Literal, NamedTuple

from proflens.api.live.feeds import SETTLING_SECONDS, Feed
from proflens.api.viewer.workbench import Workbench
from proflens.model.errors import InputError, ProflensError, QueryError
from proflens.model.profile import ProfileData

State = Literal["still", "waiting", "live", "ended", "failed"]

_SHORTEST_REST = 0.1
_REST_PER_SNAPSHOT = 4
"""For each second that one took."""
_SHARE_BESIDE_A_PROGRAM = 0.1
"""Of a core, for snapshots and answers together, while a recording's program runs."""
_LONGEST_HOLD = 10.0
"""How long a page's own questions can keep it from being given a newer snapshot."""
_PAGE_PATIENCE = 3.0
_LOOK_PATIENCE = 5.0


class Status(NamedTuple):
    state: State
    """A file is `still` until it is seen to grow."""
    version: int
    """It changes with the profile that questions are answered from, and is 0 before the first."""
    paused: bool
    behind: bool
    """Whether more has been read than that profile holds."""
    quiet: int
    """Seconds since anything arrived."""
    name: str
    error: str | None


class Follower:
    """One thread owns the feed. Questions are answered from the last snapshot that it made."""

    def __init__(
        self,
        name: str,
        feed: Feed | None,
        prepare: Callable[[ProfileData], Workbench],
        first: Workbench | None = None,
        unsettled: ProfileData | None = None,
    ) -> None:
        """`unsettled` is shown in place of `first` after a while, unless the file grows."""
        self._name, self._feed, self._prepare = name, feed, prepare
        self._workbench, self._unsettled = first, unsettled
        self._changed = Condition()
        self._state: State = "still" if first else "waiting"
        self._version = int(first is not None)
        self._error: str | None = None
        self._is_paused = self._is_behind = self._is_wanted = False
        self._arrived = time.monotonic()
        self._rested = self._answered = self._polled = -_LONGEST_HOLD
        self._answering = 0
        self._last_snapshot = -_LONGEST_HOLD, time.process_time()
        """When it began, by the clock and in this process's CPU time."""

    def start(
        self, warn: Callable[[str], None], give_up: Callable[[ProflensError], None] | None = None
    ) -> None:
        """`give_up` is told, rather than `warn`, if a pipe never yields anything to show."""
        self._warn = warn
        if shown := self._workbench:
            for problem in (p for side in (shown.old, shown.new) if side for p in side.problems):
                warn(problem.message)
        if self._feed:
            self._give_up = give_up if self._feed.is_pipe else None
            Thread(target=self._follow, args=(self._feed,), daemon=True).start()

    def workbench(self) -> Workbench:
        """While a page polls, its questions all see the version that it was last told of."""
        with self._changed:
            if time.monotonic() > self._polled + _PAGE_PATIENCE or not self._workbench:
                self._look()
            if not self._workbench:
                raise QueryError(self._error or f"waiting for data from {self._name}")
            return self._workbench

    def poll(self) -> Status:
        with self._changed:
            now = self._polled = time.monotonic()
            is_busy = self._answering or now < self._answered
            if not is_busy or now > self._rested + _LONGEST_HOLD:
                self._look()
            return self._status()

    def pause(self, is_paused: bool) -> Status:
        with self._changed:
            self._is_paused = is_paused
            return self._status()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """A new snapshot has every question asked again, so slow answers put it off."""
        began = time.monotonic()
        with self._changed:
            self._answering += 1
        try:
            yield
        finally:
            with self._changed:
                self._answering -= 1
                self._answered = max(self._answered, 2 * time.monotonic() - began)

    def _status(self) -> Status:
        state = "live" if self._state == "ended" and self._is_due() else self._state
        quiet = int(time.monotonic() - self._arrived)
        return Status(
            state, self._version, self._is_paused, self._is_behind, quiet, self._name, self._error
        )

    def _is_due(self) -> bool:
        return self._is_behind and not (self._is_paused and self._workbench)

    def _look(self) -> None:
        if self._is_due() and time.monotonic() >= self._rested and not self._is_over_share():
            self._is_wanted = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._is_wanted, _LOOK_PATIENCE)

    def _is_over_share(self) -> bool:
        """The viewer must not disturb what is being recorded."""
        if self._state != "live" or not (self._workbench and self._workbench.parts):
            return False
        began, used = self._last_snapshot
        return time.process_time() - used > _SHARE_BESIDE_A_PROGRAM * (time.monotonic() - began)

    def _follow(self, feed: Feed) -> None:
        while True:
            began, is_new = time.monotonic(), False
            with self._failing():
                is_new = not feed.has_ended and self._advance(feed)
            if self._is_wanted or (is_new and feed.has_ended and not self._workbench):
                with self._failing():
                    self._snapshot(feed)
            with self._changed:
                if self._is_wanted and not self._is_behind:
                    self._is_wanted = False
                    self._changed.notify_all()
                if feed.has_ended and not self._is_behind:
                    return
                if not feed.is_pipe or feed.has_ended:
                    rest = _SHORTEST_REST + (0 if is_new else 10 * (time.monotonic() - began))
                    self._changed.wait_for(lambda: self._is_wanted, min(rest, _LONGEST_HOLD))

    def _advance(self, feed: Feed) -> bool:
        if not feed.advance():
            if self._unsettled and time.monotonic() > self._arrived + SETTLING_SECONDS:
                settled, self._unsettled = self._unsettled, None
                self._show(settled, is_final=True)
            return False
        with self._changed:
            self._arrived, self._is_behind = time.monotonic(), True
            self._unsettled = self._error = None
            if feed.is_whole:
                self._state = "ended"
            elif self._state != "waiting":
                self._state = "live"
        return True

    def _snapshot(self, feed: Feed) -> None:
        began, _ = self._last_snapshot = time.monotonic(), time.process_time()
        profile = feed.snapshot()
        is_shown = not profile or self._show(profile, feed.is_whole)
        if profile and profile.parts:
            gc.collect()  # The last snapshot's parts refer to each other, and hold large tables.
        with self._changed:
            self._is_behind, self._is_wanted = not is_shown, False
            if self._state in ("live", "waiting"):
                self._state = "live" if profile else "waiting"
            now = time.monotonic()
            self._rested = now + _REST_PER_SNAPSHOT * (now - began)
            self._changed.notify_all()

    def _show(self, profile: ProfileData, is_final: bool) -> bool:
        """False if the page was paused in the meantime."""
        workbench = self._prepare(profile)
        with self._changed:
            if self._is_paused and self._workbench:
                return False
            self._workbench = workbench
            self._version += 1
        for problem in profile.problems if is_final else ():
            self._warn(problem.message)
        return True

    @contextmanager
    def _failing(self) -> Iterator[None]:
        """What was shown stays. A file is tried again when it changes."""
        try:
            yield
        except (ProflensError, OSError, MemoryError) as error:
            reason = getattr(error, "strerror", None) or str(error) or "there is not enough memory"
            message = f"{self._name}: {reason.removeprefix(f'{self._name}: ')}"
            with self._changed:
                is_news = message != self._error
                self._state, self._error = "failed", message
                self._is_behind = self._is_wanted = False
                self._changed.notify_all()
            if self._give_up and not self._workbench:
                self._give_up(InputError(message))
            elif is_news:
                self._warn(message)

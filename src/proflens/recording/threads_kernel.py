"""Keeps our native threads out of the program's forks, and learns the names of its threads.

It is compiled because Python drops what a signal handler raises in the bytecode of a fork handler.
"""

import os
import threading

from proflens.recording.journal_kernel import Journal
from proflens.recording.ticker_kernel import Ticker
from proflens.wire.container import Section

_running: "list[Threads]" = []
_pauses = 0


class Threads:
    """They pause while the process forks. Python warns of a fork beside any other thread."""

    def __init__(self, journal: Journal, *recorders: Ticker) -> None:
        self.journal, self.tickers = journal, (journal, *recorders)

    def start(self) -> None:
        _running.append(self)
        note_threads(self.journal)
        try:
            for ticker in () if _pauses else self.tickers:
                ticker.start_thread()
        except OSError:
            self.stop()
            raise

    def stop(self) -> None:
        if self in _running:
            _running.remove(self)
            note_threads(self.journal)  # Names may have changed.
        for ticker in self.tickers:
            ticker.stop_thread()


class Paused:
    """Around a call that forks. From 3.12 on, it looks for threads after its own handlers."""

    def __enter__(self) -> None:
        self._process = os.getpid()
        _pause()

    def __exit__(self, *_: object) -> None:
        if self._process == os.getpid():
            _resume()


def _pause() -> None:
    global _pauses
    _pauses += 1
    for threads in _running:
        for ticker in threads.tickers:
            ticker.stop_thread()


def _resume() -> None:
    global _pauses
    _pauses = max(_pauses - 1, 0)
    for threads in () if _pauses else _running:
        for ticker in threads.tickers:
            try:  # noqa: SIM105
                ticker.start_thread()
            except OSError:
                pass  # At a limit on threads, what is gathered is still written at the end.


def _forget() -> None:
    global _pauses
    _pauses = 0
    _running.clear()


os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_forget)


def note_threads(journal: Journal) -> None:
    for thread in threading.enumerate():
        _note(journal, thread)


def _note(journal: Journal, thread: threading.Thread) -> None:
    # After a fork, the thread's own record still has its number in the parent.
    is_this = thread.ident == threading.get_ident()
    if number := threading.get_native_id() if is_this else thread.native_id:
        journal.note(Section.THREAD_NAME, number, thread.name.encode(errors="backslashreplace"))


def _starting(thread: threading.Thread) -> None:
    _set_native_id(thread)
    for threads in _running:
        _note(threads.journal, thread)


# The one method that every new thread calls, and that is not on its stack afterwards.
_set_native_id = vars(threading.Thread)["_set_native_id"]
threading.Thread._set_native_id = _starting  # type: ignore[attr-defined]

"""Keeps our native threads out of the program's forks, and learns the names of its threads."""

import os
import sys
import threading
from contextlib import suppress
from types import FrameType

from proflens.recording import process_kernel
from proflens.recording.journal_kernel import Journal
from proflens.recording.ticker_kernel import Ticker
from proflens.wire.container import Section

_running: "list[Threads]" = []


class Threads:
    """They pause while the process forks. Python warns of a fork beside any other thread."""

    def __init__(self, journal: Journal, *recorders: Ticker) -> None:
        self.journal, self.tickers = journal, (journal, *recorders)

    def start(self) -> None:
        _running.append(self)
        note_threads(self.journal)
        try:
            for ticker in self.tickers:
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


def _pause() -> None:
    for threads in _running:
        for ticker in threads.tickers:
            ticker.stop_thread()


def _resume() -> None:
    for threads in _running:
        for ticker in threads.tickers:
            # At a limit on threads, what is gathered is still written when the program ends.
            with suppress(OSError):
                ticker.start_thread()


def _resume_unseen() -> None:
    forking: FrameType | None = sys._getframe().f_back
    if _running and forking and threading.get_ident() == threading.main_thread().ident:
        process_kernel.call_on_return_to(forking, _resume)
    else:
        _resume()


os.register_at_fork(before=_pause, after_in_parent=_resume_unseen, after_in_child=_running.clear)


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

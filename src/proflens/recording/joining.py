"""Which recording this process is in, through forks and up to its exit."""

import atexit
import os
import time
from collections.abc import Callable
from contextlib import suppress

from proflens.recording.output_kernel import Output
from proflens.recording.session import Session
from proflens.recording.settings import Settings

current: Session | None = None
_at_exit: Callable[[Session], None] | None = None
# What a fork leaves behind may have been half changed by another thread, so it is never freed.
_inherited: list[Session] = []


def join(settings: Settings, at_exit: Callable[[Session], None] | None = None) -> Session | None:
    """Records this process into a file that exists. None if that recording is over or gone."""
    global _at_exit
    _at_exit = at_exit
    if _is_over(settings):
        return None
    return _start(settings, _open(settings))


def leave() -> None:
    global current
    if session := current:
        current = None
        session.stop()
        session.output.close()


def _start(settings: Settings, output: Output | None) -> Session | None:
    global current
    if output:
        session = Session(settings, output)
        session.start()
        current = session
    return current


def _is_over(settings: Settings) -> bool:
    elapsed = time.monotonic_ns() - settings.origin
    return settings.duration is not None and elapsed >= settings.duration


def _open(settings: Settings) -> Output | None:
    path, flags = settings.path, os.O_RDWR | os.O_APPEND
    if settings.is_bare and (os.getpid() != settings.first_process or os.stat(path).st_size):
        stem, suffix = os.path.splitext(path)
        path, flags = f"{stem}.{os.getpid()}{suffix}", flags | os.O_CREAT | os.O_EXCL
    file = os.open(path, flags, 0o666)
    # A newer recording may have taken the name.
    if os.pread(file, len(settings.header), 0) != settings.header:
        os.close(file)
        return None
    return Output(file, path, settings.max_size)


def _after_fork() -> None:
    global current, _at_exit
    parent, current, _at_exit = current, None, None
    if parent is None:
        return
    _inherited.append(parent)
    settings = parent.settings
    is_wanted = settings.children and not (parent.journal.is_halted or _is_over(settings))
    parent.stop()
    if settings.is_bare or not is_wanted:
        parent.output.close()
    if is_wanted:
        # The child may no longer have the right to open the file, so it keeps the parent's.
        with suppress(OSError):
            _start(settings, _open(settings) if settings.is_bare else parent.output)


def _exit() -> None:
    session = current
    leave()
    if session and _at_exit:
        _at_exit(session)


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_exit)

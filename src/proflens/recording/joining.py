"""Which recording this process is in, through forks and up to its exit."""

import atexit
import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from proflens.recording.output_kernel import Output
from proflens.recording.session import Session
from proflens.recording.settings import Settings
from proflens.wire.container import Loss, Section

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


def interrupt() -> None:
    """Leaves, and says that the process went on."""
    if current:
        current.journal.note(Section.LOSSES, Loss.INTERRUPTIONS, (1).to_bytes(8, "little"))
    leave()


def _start(settings: Settings, output: Output | None, is_forked: bool = False) -> Session | None:
    global current
    if output:
        session = Session(settings, output)
        session.start(is_forked)
        current = session
    return current


def _is_over(settings: Settings) -> bool:
    elapsed = time.monotonic_ns() - settings.origin
    return settings.duration is not None and elapsed >= settings.duration


def _open(settings: Settings) -> Output | None:
    path, flags = settings.path, os.O_RDWR | os.O_APPEND
    if settings.is_bare and (os.getpid() != settings.first_process or os.stat(path).st_size):
        stem, suffix = os.path.splitext(path)
        # A process that runs another program in its place keeps its id.
        names = (f"{stem}.{os.getpid()}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
        path = next(name for name in names if not (os.path.exists(name) and os.stat(name).st_size))
        flags |= os.O_CREAT | os.O_NOFOLLOW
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
            _start(settings, _open(settings) if settings.is_bare else parent.output, True)


def _exit() -> None:
    session = current
    leave()
    if session and _at_exit:
        _at_exit(session)


os.register_at_fork(after_in_child=_after_fork)
atexit.register(_exit)

"""`record --live`: the program runs as a child, and this process serves its recording."""

import os
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import NoReturn

import click

from proflens.api.programs import end_with_parent
from proflens.cli.serving import has_screen
from proflens.cli.session import tell
from proflens.cli.view import view
from proflens.model.errors import ProflensError
from proflens.server.listening import Listener

_ENDING = {signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_PASSED_ON = {*_ENDING, signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM}
_AWAITED = {*_PASSED_ON, signal.SIGCHLD}

Become = Callable[[Callable[[str], None]], NoReturn]
"""Replaces the process by the program, after it has told its argument the recording's path."""


def record_live(become: Become, addr: str, port: int, opens: bool | None) -> NoReturn:
    listener, is_terminal = Listener(addr, port), sys.stderr.isatty()
    child, path = _start(become, listener.url)
    # The program alone holds these, so that whatever is at their other ends sees it close them.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for number in (0, 1):
        os.dup2(nowhere, number)
    if path:
        if is_terminal and has_screen() if opens is None else opens:
            _open_browser(listener.url)
        Thread(target=_serve, args=(listener, path), daemon=True).start()
    status, was_told_to_end = _wait_for(child)
    if path and is_terminal and not was_told_to_end:
        with suppress(OSError):
            click.echo("proflens: the program has ended; press Ctrl+C to stop the viewer", err=True)
            signal.sigwait({*_ENDING, signal.SIGINT})
    _exit_as(status)


def _start(become: Become, url: str) -> tuple[int, str | None]:
    """The child, and its recording unless it could not start. The child reports its own errors."""
    parent, (reading, writing) = os.getpid(), os.pipe()
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)

    def announce(path: str) -> None:
        os.write(writing, os.fsencode(path))
        click.echo(url, err=True)

    if not (child := os.fork()):
        end_with_parent(parent, signal.SIGKILL)
        signal.signal(signal.SIGCHLD, on_child)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        become(announce)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        path = os.fsdecode(pipe.read())
    return child, path if os.path.exists(path) else None  # noqa: PTH110


def _open_browser(url: str) -> None:
    """In a process that neither inherits the blocked signals nor gets the program's Ctrl-C."""
    command = [sys.executable, "-I", "-m", "webbrowser", url]
    os.posix_spawn(sys.executable, command, os.environ, setsigmask=(), setsid=True)


def _serve(listener: Listener, path: str) -> None:
    # Only now, as the program must not inherit it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        view.main([path, "--no-open"], obj=listener, standalone_mode=False)
    except ProflensError as error:
        tell("warning", f"there is no viewer: {error}")


def _wait_for(child: int) -> tuple[int, bool]:
    """Passes signals on until it ends. Gives its status, and whether a signal asked it to end."""
    was_told_to_end = False
    while True:
        sent = signal.sigwaitinfo(_AWAITED)
        if sent.si_signo == signal.SIGCHLD:
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status), was_told_to_end
            continue
        was_told_to_end |= sent.si_signo in _ENDING
        # The terminal signals the whole group, but tells only a session's leader that it is gone.
        is_from_process = sent.si_code <= 0
        is_hangup = sent.si_signo == signal.SIGHUP and os.getsid(0) == os.getpid()
        if sent.si_pid != child if is_from_process else is_hangup:
            os.kill(child, sent.si_signo)


def _exit_as(status: int) -> NoReturn:
    """At once, whatever the server's threads are doing. A negative status is a signal."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to take away.
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        signal.raise_signal(-status)
    os._exit(128 - status if status < 0 else status)

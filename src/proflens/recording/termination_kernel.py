"""Writes the last block when SIGTERM is about to end the process. Compiled."""

import cython
from cython.cimports.libc.signal import SIG_DFL, SIGTERM
from cython.cimports.libc.string import memset
from cython.cimports.posix.signal import SA_RESTART, kill, sigaction, sigaction_t
from cython.cimports.posix.unistd import getpid, usleep
from cython.cimports.proflens.recording.journal_kernel import Journal
from cython.cimports.proflens.recording.system import Address, Handler, wake

_WAIT_MICROSECONDS = cython.declare(cython.int, 200_000)
_journal = cython.declare(Journal)
_process = cython.declare(cython.int, 0)


def flush_on_termination(journal: Journal) -> None:
    """Until the program handles SIGTERM itself. `signal.getsignal` does not see this."""
    global _journal, _process
    _journal, _process = journal, getpid()
    # The first process of a container ignores a signal that it does not handle.
    if _process != 1 and _is_handled_by(cython.cast(Address, SIG_DFL)):
        _handle_with(cython.cast(Address, _on_termination))


def leave_termination_alone() -> None:
    global _process
    _process = 0
    if _is_handled_by(cython.cast(Address, _on_termination)):
        _handle_with(cython.cast(Address, SIG_DFL))


def _on_termination(number: cython.int) -> cython.void:
    # A library's own handler may pass the signal on, and does not mean to die of it.
    if not _is_handled_by(cython.cast(Address, _on_termination)):
        return
    _handle_with(cython.cast(Address, SIG_DFL))
    if _process != getpid() or _journal.is_halted:
        kill(getpid(), number)
        return
    is_stopping: cython.bint = _journal.is_leaving
    _journal.is_leaving, _journal.fatal_signal = True, number
    wake(cython.address(_journal.alarm))
    # This is where it dies, unless it was interrupted inside a lock that the journal needs.
    usleep(_WAIT_MICROSECONDS)
    if not (_journal.running_in or is_stopping):
        kill(getpid(), number)


def _is_handled_by(handler: Address) -> cython.bint:
    action = cython.declare(sigaction_t)
    sigaction(SIGTERM, cython.NULL, cython.address(action))
    return cython.cast(cython.bint, cython.cast(Address, action.sa_handler) == handler)


def _handle_with(handler: Address) -> cython.void:
    action = cython.declare(sigaction_t)
    memset(cython.address(action), 0, cython.sizeof(action))
    action.sa_handler, action.sa_flags = cython.cast(Handler, handler), SA_RESTART
    sigaction(SIGTERM, cython.address(action), cython.NULL)

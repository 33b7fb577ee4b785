"""A native thread that does something at intervals, and never takes the GIL. Compiled."""

import os

import cython
from cython.cimports.posix.signal import SIG_SETMASK, sigfillset, sigset_t
from cython.cimports.posix.unistd import getpid
from cython.cimports.proflens.recording import system
from cython.cimports.proflens.recording.system import Address, Mutex, now, uniform


class Ticker:
    """Times are nanoseconds on the monotonic clock. It must be stopped before it is dropped."""

    mutex: Mutex
    _thread: cython.ulong

    def __cinit__(self) -> None:
        self.period = self.due = self.alarm = self.running_in = self.mutex = 0
        self.deadline = 1 << 62
        self.is_halted = self.shares_files = self._is_stopping = False
        self.random = int.from_bytes(os.urandom(8))

    def start_thread(self) -> None:
        """Does nothing without a period, or if it runs already."""
        everything, before = cython.declare(sigset_t), cython.declare(sigset_t)
        if self.running_in or self.is_halted or not self.period:
            return
        self._is_stopping, self.alarm = False, 0
        # The program's signals must go to its own threads.
        sigfillset(cython.address(everything))
        system.pthread_sigmask(SIG_SETMASK, cython.address(everything), cython.address(before))
        thread = cython.address(self._thread)
        error = system.pthread_create(thread, cython.NULL, _main, cython.cast(Address, self))
        system.pthread_sigmask(SIG_SETMASK, cython.address(before), cython.NULL)
        if error:
            raise OSError(error, f"cannot start a thread: {os.strerror(error)}")
        system.pthread_setname_np(self._thread, b"proflens")
        self.running_in = getpid()

    def stop_thread(self) -> None:
        # A forked child has the record of the thread, but not the thread.
        if self.running_in == getpid():
            self._is_stopping = True
            system.wake(cython.address(self.alarm))
            system.pthread_join(self._thread, cython.NULL)
        self.running_in = 0

    def tick(self) -> cython.void:
        """What to do when it is due, or when `alarm` is woken."""

    def _run(self) -> cython.void:
        if not self.shares_files:
            system.leave_shared_files()
            system.ask_for_short_turns()
        while not (self._is_stopping or self.is_halted):
            time: cython.longlong = now()
            if time < self.due and not self.alarm:
                system.wait_while_zero(cython.address(self.alarm), self.due - time)
                continue
            self.alarm, self.due = 0, min(self.due, time)
            self.tick()
            # At even intervals, it could fall into step with the program's own loop.
            gap: cython.double = self.period * (0.5 + uniform(cython.address(self.random)))
            self.due += cython.cast(cython.longlong, gap)
            # Catching up at once would see the program where it was just seen.
            self.due = min(max(self.due, now() + self.period // 2), self.deadline)


def _main(ticker: Address) -> Address:
    cython.cast(Ticker, ticker)._run()
    return cython.NULL

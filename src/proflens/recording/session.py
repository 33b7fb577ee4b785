"""One process's part in a recording."""

import gc
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from proflens.model import defaults
from proflens.recording import blocks_kernel, hooks_kernel, termination_kernel, zone_kernel
from proflens.recording.heap_kernel import HeapRecorder
from proflens.recording.interception_kernel import NumpyWatcher, surround
from proflens.recording.journal_kernel import Journal
from proflens.recording.output_kernel import Output
from proflens.recording.resident_kernel import ResidentRecorder
from proflens.recording.sampler_kernel import SampleRecorder
from proflens.recording.settings import Settings
from proflens.recording.threads_kernel import Paused, Threads
from proflens.recording.ticker_kernel import Ticker
from proflens.recording.tracks_kernel import ZoneRecorder
from proflens.wire.container import Section

# These may end the process without running its exit handlers.
_EXITS = ((os, "_exit"), (os, "execv"), (os, "execve"), (signal, "raise_signal"))


class Session:
    def __init__(self, settings: Settings, output: Output) -> None:
        self.settings, self.output = settings, output
        self.journal = journal = Journal(
            output, settings.origin, settings.duration, settings.is_bare
        )
        self.zones = ZoneRecorder(journal) if settings.zones else None
        self.heap = self.cpu = None
        self._process = os.getpid()
        self._undo = ExitStack()
        tickers: list[Ticker] = []
        describe_process(journal, settings.heap_interval, settings.cpu_period, settings.zones)
        if settings.heap_interval:
            self.heap = HeapRecorder(
                journal, self.zones, settings.heap_interval, settings.epoch, _program()
            )
            tickers.append(ResidentRecorder(journal))
        if settings.cpu_period:
            self.cpu = SampleRecorder(journal, self.zones)
            tickers.append(self.cpu)
        self._threads = Threads(journal, *tickers)

    def start(self, is_forked: bool = False) -> None:
        """A forked child may be about to run another program, so it does not write at once."""
        undo = self._undo
        try:
            for module, name in _EXITS:
                surround(undo, module, name, self._leaving)
            for name in ("fork", "forkpty") if sys.version_info >= (3, 12) else ():
                surround(undo, os, name, Paused)
            termination_kernel.flush_on_termination(self.journal)
            self.journal.due = time.monotonic_ns() + self.journal.period
            if not is_forked:
                self.journal.write()
            if self.cpu:
                self.cpu.prepare(self.settings.cpu_period or 0, 0, defaults.STACK_LIMIT)
            self._threads.start()
            undo.callback(self._threads.stop)
            if self.zones:
                zone_kernel.record_into(self.zones)
                undo.callback(zone_kernel.record_into, None)
                gc.callbacks.append(zone_kernel.on_collection)
                undo.callback(_stop_watching_collections)
            if self.heap:
                NumpyWatcher(undo, hooks_kernel.hook_arrays)
                blocks_kernel.record_into(self.heap)
                hooks_kernel.install()
                undo.callback(hooks_kernel.uninstall)
                undo.callback(blocks_kernel.record_into, None)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """In a forked child, it writes nothing: what it holds is the parent's."""
        self.journal.is_leaving = True
        if self.cpu:
            self.cpu.stop_thread()  # First, or it would sample what follows.
        self._undo.close()
        self._write_last()
        termination_kernel.leave_termination_alone()
        if self.journal.fatal_signal:
            self._write_last()
        self.journal.halt()

    def _write_last(self) -> None:
        if self._process == os.getpid():
            self.journal.is_leaving = True
            self.journal.write()

    @contextmanager
    def _leaving(self) -> Iterator[None]:
        self._write_last()
        try:
            yield
        finally:
            self.journal.is_leaving = False


def describe_process(
    journal: Journal, heap_interval: int | None, cpu_period: int | None, zones: bool
) -> None:
    """Without the program's arguments, which may hold secrets."""
    description = {
        "pid": os.getpid(),
        "parent": os.getppid(),
        "program": _program(),
        "python": sys.version.partition(" ")[0],
        "start": time.monotonic_ns() - journal.origin,
        "heap_interval": heap_interval,
        "cpu_period": cpu_period,
        "zones": zones,
    }
    journal.note(Section.PROCESS, 0, json.dumps(description).encode())


def _program() -> str:
    first = sys.argv[0] if sys.argv else ""
    # Until the module is found, its name is only among the interpreter's own arguments.
    is_module = first == "-m" and len(sys.orig_argv) >= len(sys.argv)
    return str(sys.orig_argv[-len(sys.argv)] if is_module else first)[:1000]


def _stop_watching_collections() -> None:
    if zone_kernel.on_collection in gc.callbacks:
        gc.callbacks.remove(zone_kernel.on_collection)

"""Shares the files of a merge among processes on this machine.

`multiprocessing` would run the caller's script again in each worker, or fork a process that may
have threads. These workers are fresh interpreters that import only this module.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any

from proflens.api.merging.task import Adder, File, Settings
from proflens.model.errors import ProflensError

_MOST_IN_BATCH = 64


def add_files(
    adder: Adder, files: Sequence[File], settings: Settings, jobs: int, done: Callable[[int], None]
) -> None:
    """This process is one of the `jobs`."""
    waiting = _Waiting(files, jobs)
    reports: SimpleQueue[Any] = SimpleQueue()
    working = jobs - 1

    def hear() -> None:
        nonlocal working
        report = reports.get()
        if isinstance(report, BaseException):
            raise report
        if isinstance(report, int):
            done(report)
        else:
            adder.sum.absorb(report)
            working -= 1

    with ExitStack() as workers:
        for _ in range(working):
            workers.callback(_Worker(settings, waiting, reports).stop)
        while batch := waiting.take(1):
            adder.add(batch[0].name, batch[0].path)
            done(1)
            while not reports.empty():
                hear()
        while working:
            hear()


class _Waiting:
    def __init__(self, files: Sequence[File], jobs: int) -> None:
        self._files, self._jobs, self._lock = deque(files), jobs, Lock()

    def take(self, most: int = _MOST_IN_BATCH) -> list[File]:
        """Fewer towards the end, so that all finish together."""
        with self._lock:
            count = min(most, -(-len(self._files) // (4 * self._jobs)))
            return [self._files.popleft() for _ in range(count)]


class _Worker:
    """Reports how many files it has added, and at last their subtotal or an error."""

    def __init__(self, settings: Settings, waiting: _Waiting, reports: SimpleQueue[Any]) -> None:
        paths = os.pathsep.join(os.fspath(each) or os.curdir for each in sys.path)
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": paths, "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,  # Ctrl-C is for the caller, who then stops it.
            )
        except OSError as error:
            raise ProflensError(f"cannot start a worker: {error}; use --jobs 1") from None
        arguments = settings, waiting.take(), waiting, reports
        self._thread = Thread(target=self._feed, args=arguments, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._process.kill()
        self._thread.join()
        with suppress(OSError), self._process:
            pass
        self._process.wait()

    def _feed(
        self, settings: Settings, batch: list[File], waiting: _Waiting, reports: SimpleQueue[Any]
    ) -> None:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        try:
            _send(requests, settings)
            while True:
                _send(requests, batch)
                reports.put(answer := pickle.load(answers))
                if not isinstance(answer, int):
                    return
                batch = waiting.take()
        except (OSError, EOFError, pickle.UnpicklingError):
            reports.put(self._death(batch))
        except BaseException as error:
            reports.put(error)

    def _death(self, batch: list[File]) -> ProflensError:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._process.kill()
        status = self._process.wait()
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        rest = f" or one of the {len(batch) - 1} files after it" * (len(batch) > 1)
        where = f" while it read {batch[0].name}{rest}" if batch else ""
        return ProflensError(f"a worker {how}{where}; if memory ran out, use fewer --jobs")


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    adder = Adder(pickle.load(requests))
    try:
        while batch := pickle.load(requests):
            for file in batch:
                adder.add(file.name, file.path)
            _send(answers, len(batch))
        _send(answers, adder.sum.subtotal())
    except (ProflensError, MemoryError) as error:
        _send(answers, error)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # The caller has gone.
        _serve(sys.stdin.buffer, sys.stdout.buffer)
    os._exit(0)

"""Runs py-spy, and says plainly why it fails."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from proflens.api.attaching.lifetimes import Lifetimes, status_of
from proflens.api.programs import end_with_parent, find_command
from proflens.formats.recording.py_spy import Spied
from proflens.model.errors import ProflensError

_LOOK_SECONDS = 0.02
_REFUSED = re.compile(r"permission denied|operation not permitted|EPERM", re.IGNORECASE)
_NOT_PYTHON = re.compile(r"failed to find (a )?python|no python processes", re.IGNORECASE)
_QUIET = {"RUST_BACKTRACE": "0", "RUST_LOG": "off"}


class PySpy:
    def __init__(self, pid: int, rate: int, children: bool) -> None:
        self._pid, self._rate, self._children = pid, rate, children
        if not (program := find_command("py-spy")):
            raise ProflensError("--pid needs py-spy: pip install 'py-spy<0.5'")
        self._program = program
        self._check_running()

    def sample(
        self, duration: int | None, announce: Callable[[], None], is_stopped: Callable[[], bool]
    ) -> Spied:
        python, lifetimes = self._python_version(), Lifetimes(self._pid, self._children)
        with TemporaryFile() as trace, TemporaryFile() as log, self._start(trace, log) as spy:
            origin, epoch = time.monotonic_ns(), time.time_ns()
            began, now, is_out_of_time = None, 0, False
            try:
                while spy.poll() is None and not is_out_of_time:
                    # It can be stopped without loss only a moment after it says that it samples.
                    if began is not None and is_stopped():
                        break
                    if began is None and "Sampling process" in _text(log):
                        began = now
                        announce()
                    lifetimes.look(now)
                    time.sleep(_LOOK_SECONDS)
                    now = time.monotonic_ns() - origin
                    is_out_of_time = bool(began is not None and duration and now > began + duration)
                lifetimes.look(now)
            finally:
                spy.send_signal(signal.SIGINT)
            spy.wait()
            said = _text(log)
            if not (written := re.search(r"Samples: (\d+)", said)):
                raise self._failure(said)
            if not (samples := int(written[1])):
                raise ProflensError(f"py-spy took no sample of process {self._pid}")
            period = round(1e9 / self._rate)
            return Spied(
                trace.read(),
                lifetimes.processes,
                python,
                period,
                origin,
                epoch,
                now,
                samples,
                is_out_of_time,
            )

    def _start(self, trace: IO[bytes], log: IO[bytes]) -> "subprocess.Popen[bytes]":
        # Of its formats, only this one has times.
        options = f"--pid {self._pid} --rate {self._rate} --format chrometrace --threads --idle"
        options += f" --full-filenames --output /dev/fd/{trace.fileno()}"
        return subprocess.Popen(
            [self._program, "record", *options.split(), *["--subprocesses"] * self._children],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[trace.fileno()],
            env=os.environ | _QUIET,
            # Ctrl-Z could otherwise suspend it while it holds the process still.
            start_new_session=True,
            preexec_fn=partial(_prepare_child, os.getpid()),
        )

    def _python_version(self) -> str:
        """Also meets a refusal, which py-spy hides when it looks for children."""
        dump = subprocess.run(
            [self._program, "dump", "--pid", str(self._pid)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=os.environ | _QUIET,
            start_new_session=True,
            check=False,
        )
        if _REFUSED.search(dump.stderr):
            raise self._failure(dump.stderr)
        version = re.search(r"^Python v(\S+)", dump.stdout, re.MULTILINE)
        return version[1] if version else "unknown"

    def _check_running(self) -> dict[str, str]:
        if not (status := status_of(self._pid)):
            raise ProflensError(f"there is no running process {self._pid}")
        if (process := status["Tgid"]) != str(self._pid):
            raise ProflensError(f"{self._pid} is a thread; its process is {process}")
        return status

    def _failure(self, said: str) -> ProflensError:
        status, pid = self._check_running(), self._pid
        if tracer := int(status.get("TracerPid", 0)):
            return ProflensError(f"process {pid} is already being traced, by process {tracer}")
        if _REFUSED.search(said):
            return ProflensError(
                f"ptrace of process {pid} is refused; run this as root, or in a container that has "
                "the capability SYS_PTRACE"
            )
        if status["State"].startswith("T"):
            return ProflensError(f"process {pid} is suspended; py-spy needs it to run")
        if _NOT_PYTHON.search(said):
            return ProflensError(
                f"process {pid} ({status['Name']}) is not a Python that py-spy can read"
            )
        error = re.search(r"^Error: (.+)", said, re.MULTILINE)
        return ProflensError(f"py-spy failed: {error[1] if error else 'it ended without a trace'}")


def _prepare_child(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    end_with_parent(parent, signal.SIGINT)


def _text(log: IO[bytes]) -> str:
    """Without moving the position, which py-spy shares."""
    return os.pread(log.fileno(), os.fstat(log.fileno()).st_size, 0).decode(errors="replace")

"""Compares a workload under recorders with the same workload alone.

A machine's speed drifts within a second, so in a round the processes take turns at short steps. A
process also has a speed of its own, from where its memory happens to lie, so each round starts new
ones, and the rounds are what the interval is worked out from.
"""

import math
import os
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

from benchmarks.recording import workloads

_STEADY = {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


LEAST_ROUNDS = 6
"""Fewer have no 95% interval."""


class Times(NamedTuple):
    wall: float
    cpu: float


class Ratio(NamedTuple):
    """The median of some ratios, and the 95% interval of that median."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, ratios: Sequence[float]) -> "Ratio":
        """By the sign test, which assumes no distribution. Up to eight give their whole range."""
        ordered, count = sorted(ratios), len(ratios)
        cut = 0
        while sum(math.comb(count, k) for k in range(cut + 2)) <= 0.025 * 2**count:
            cut += 1
        return cls(statistics.median(ordered), ordered[cut], ordered[-1 - cut])

    def text(self, digits: int) -> str:
        return "{:.{n}f} ({:.{n}f}–{:.{n}f})".format(*self, n=digits)

    def verdict(self, most: float) -> str:
        if self.low <= most < self.high:
            return "unresolved"
        return "met" if self.high <= most else "**missed**"


class Cost(NamedTuple):
    wall: Ratio
    cpu: Ratio
    rounds: int

    @classmethod
    def of(cls, pairs: Sequence[tuple[Times, Times]]) -> "Cost":
        """From pairs of what is measured and what it is compared with."""
        wall = Ratio.of([own.wall / base.wall for own, base in pairs])
        return cls(wall, Ratio.of([own.cpu / base.cpu for own, base in pairs]), len(pairs))


class Effort(NamedTuple):
    seconds: float
    least_rounds: int
    steps: int


class Failed(Exception):
    pass


class _Worker:
    def __init__(self, command: Sequence[str], is_peer: bool, undo: ExitStack) -> None:
        self._is_peer = is_peer
        self._errors = undo.enter_context(TemporaryFile("w+"))  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            bufsize=0,
            cwd=undo.enter_context(TemporaryDirectory()),
            env=os.environ | _STEADY,
            start_new_session=True,
        )
        undo.enter_context(self._process)
        undo.callback(self._signal, signal.SIGKILL)

    def step(self) -> Times:
        """Between steps it is stopped, so that a recorder's threads can do no work uncounted."""
        self._signal(signal.SIGCONT)
        with suppress(BrokenPipeError):
            self._process.stdin.write(b"\n")
        for line in map(bytes.decode, self._process.stdout):
            if line.startswith(workloads.ANSWER):
                # py-spy stops and resumes the process itself.
                if not self._is_peer:
                    self._signal(signal.SIGSTOP)
                return Times(*map(float, line.split()[-2:]))
        self._errors.seek(0)
        raise Failed(self._errors.read().strip().partition("\n")[0])

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


def compare(
    workload: str, runners: Mapping[str, Sequence[str]], effort: Effort, are_peers: bool = False
) -> dict[str, Cost]:
    """A runner is the words that stand in front of a script."""
    everyone = {"": [sys.executable], **runners}
    rounds, deadline = [], time.monotonic() + effort.seconds
    shuffler = random.Random(0)
    while len(rounds) < effort.least_rounds or time.monotonic() < deadline:
        with ExitStack() as undo:
            workers = {
                name: _Worker([*words, workloads.__file__, workload], are_peers, undo)
                for name, words in shuffler.sample([*everyone.items()], len(everyone))
            }
            steps: dict[str, list[Times]] = {name: [] for name in workers}
            for _ in range(1 + effort.steps):
                for name in shuffler.sample([*workers], len(workers)):
                    steps[name].append(workers[name].step())
        # The first step warms up. The rest are added, as a median would hide what happens seldom.
        rounds.append({n: Times(*map(sum, zip(*s[1:], strict=True))) for n, s in steps.items()})
    return {name: Cost.of([(each[name], each[""]) for each in rounds]) for name in runners}

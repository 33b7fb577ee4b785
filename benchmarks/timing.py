"""Runs whole processes in turn, so that a machine's drift touches them all alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

YARDSTICK = "gzip -1"

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Timing(NamedTuple):
    seconds: float
    """The median."""
    fastest: float
    slowest: float
    megabytes: float


def time_in_turn(commands: Mapping[str, Sequence[str]], runs: int) -> dict[str, Timing]:
    results: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            results[name].append(_run(command))
    timings = {}
    for name, pairs in results.items():
        seconds, megabytes = zip(*pairs, strict=True)
        timings[name] = Timing(
            statistics.median(seconds), min(seconds), max(seconds), max(megabytes)
        )
    return timings


def _run(command: Sequence[str]) -> tuple[float, float]:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * _RSS_UNIT / 1e6


class Measured(NamedTuple):
    commands: dict[str, Timing]
    peers: dict[str, Timing]
    calls: dict[str, float]

    def per_yardstick(self, name: str) -> float:
        return (self.commands | self.peers)[name].seconds / self.commands[YARDSTICK].seconds

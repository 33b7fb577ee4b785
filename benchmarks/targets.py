"""The speed targets, and what one run measured for each."""

from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.timing import Timing

YARDSTICK = "gzip -1"


class Measured(NamedTuple):
    commands: dict[str, Timing]
    peers: dict[str, Timing]
    calls: dict[str, float]

    def per_yardstick(self, name: str) -> float:
        return (self.commands | self.peers)[name].seconds / self.commands[YARDSTICK].seconds


def heap_targets(by_role: dict[str, Measured]) -> Iterator[tuple[str, float, float]]:
    """What is measured, its value, and the most that it may be."""
    if small := by_role.get("small"):
        reports = [t.seconds for name, t in small.commands.items() if name != YARDSTICK]
        yield "`--help`, seconds", small.commands["--help"].seconds, 0.1
        yield "small: slowest command, seconds", max(reports), 0.25
    if not (large := by_role.get("large")):
        return
    yield "large: `top` ÷ yardstick", large.per_yardstick("top"), 0.8
    yield "large: `top`, MB", large.commands["top"].megabytes, 350
    others = [
        large.per_yardstick(name) / (2 if name == "diff" else 1)
        for name in large.commands
        if name not in (YARDSTICK, "top")
    ]
    yield "large: slowest other command ÷ yardstick, for each file read", max(others), 1.2
    filtered = [seconds for name, seconds in large.calls.items() if name.startswith("top,")]
    yield "large: slowest filtered `top` once loaded, ms", 1000 * max(filtered), 100
    if huge := by_role.get("huge"):
        growth = [
            timing.seconds / large.commands[name].seconds
            for name, timing in huge.commands.items()
            if name != YARDSTICK
        ]
        yield "ten times the events: worst growth in time", max(growth), 12

"""The course of a measurement. Its generators yield whenever the test is to be called once."""

import gc
import sys
import time
from array import array
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import BuiltinFunctionType
from typing import Any, NamedTuple

from proflens.analysis.repeated_calls import expected_blocks
from proflens.api.recording import Recording, record
from proflens.cli.pytest_plugin.marker import Limits
from proflens.cli.pytest_plugin.readings import Reading, memory_readings, read, zone_readings
from proflens.model.errors import ProflensError
from proflens.model.profile import ProfileData
from proflens.report import units

Calls = Generator[None, None, None]

_DENSEST = 16
_PILOT_INTERVAL = 32 * 1024
# Samples that a limit is worth: for an error of under 2%, and the fewest that can show a pass.
_AMPLE, _FEWEST = 4096, 16
# Recorded blocks: in the first recording, in the one that decides, and beyond which it gives up.
_FIRST_BUDGET, _SECOND_BUDGET, _MOST_BLOCKS = 500_000, 4_000_000, 20_000_000
_LARGEST_FILE = "512MiB"
_MOST_COLLECTIONS = 5


class Outcome(NamedTuple):
    kind: str
    path: Path
    readings: list[Reading]


class Trial:
    def __init__(
        self, limits: Limits, folder: Path, after_call: Callable[[], None], is_precise: bool
    ) -> None:
        """If `is_precise`, it samples densely even where the limits are generous."""
        self._limits, self._folder = limits, folder
        self._after_call, self._is_precise = after_call, is_precise
        self.outcomes: list[Outcome] = []

    def run(self) -> Calls:
        limits = self._limits
        # The first call may import and fill caches, so it says little of what the others allocate.
        piloted = min(max(limits.warmup - 1, 1), limits.warmup) if limits.memory else 0
        yield from self._calls(limits.warmup - piloted)
        if limits.memory:
            yield from self._measure_memory(piloted)
        if limits.zones:
            yield from self._measure_zones()

    def _measure_memory(self, piloted: int) -> Calls:
        if not piloted:
            yield from self._record_memory(self._interval_for(_AMPLE), rounds=1)
            return
        with self._recording("heap", heap=True, sample_every=_PILOT_INTERVAL) as recording:
            yield from self._calls(piloted)
        pilot = read(recording.path, "heap", is_strict=False)
        calls = (self._limits.repeat + 1) / piloted
        first = self._affordable_interval(pilot, calls, _FIRST_BUDGET)
        yield from self._record_memory(first, rounds=1)
        readings = self.outcomes[-1].readings
        # A table that is resized once, or a cache that fills up, looks like a leak in one round.
        may_leak = any(r.name == "leak" and (r.is_over or not r.is_clear) for r in readings)
        rounds = 2 if may_leak else 1
        if may_leak or not all(reading.is_clear for reading in readings):
            second = self._affordable_interval(pilot, calls * rounds, _SECOND_BUDGET)
            if may_leak or second < first:
                self.outcomes.pop()
                yield from self._record_memory(second, rounds)

    def _record_memory(self, interval: int, rounds: int) -> Calls:
        limits, places = self._limits, rounds * (self._limits.repeat + 1)
        starts = array("q", bytes(8 * places))
        with self._recording("heap", heap=True, sample_every=interval) as recording:
            # What each call replaces must be recorded, for its release to be seen.
            yield from self._calls(min(limits.warmup, 1))
            for place in range(places):
                step = place % (limits.repeat + 1)
                if step in (0, limits.repeat):
                    _collect_garbage()
                starts[place] = time.monotonic_ns()
                if step < limits.repeat:
                    yield
                    self._after_call()
        heap = read(recording.path, "heap")
        readings = memory_readings(heap, starts, limits, recording.origin)
        self.outcomes.append(Outcome("heap", Path(recording.path), readings))

    def _measure_zones(self) -> Calls:
        """Apart from memory, as dense sampling slows the test down."""
        _collect_garbage()
        with self._recording("zones", zones=True) as recording:
            yield from self._calls(self._limits.repeat)
        data = read(recording.path, "zones")
        readings = list(zone_readings(data, self._limits.repeat, self._limits.zones))
        self.outcomes.append(Outcome("zones", Path(recording.path), readings))

    def _calls(self, count: int) -> Calls:
        for _ in range(count):
            yield
            self._after_call()

    @contextmanager
    def _recording(self, kind: str, **options: Any) -> Iterator[Recording]:
        if not isinstance(time.monotonic_ns, BuiltinFunctionType):
            raise ProflensError("recording needs the real clock, and time.monotonic_ns is patched")
        path = self._folder / f"{kind}.proflens"
        with record(path, overwrite=True, max_size=_LARGEST_FILE, **options) as recording:
            yield recording

    def _interval_for(self, samples: int) -> int:
        """At which the tightest limit is worth that many samples."""
        limits = self._limits
        totals = (
            most * (limits.repeat if name == "allocated" else 1)
            for name, most in limits.memory.items()
        )
        return max(min(totals) // samples, _DENSEST)

    def _affordable_interval(self, pilot: ProfileData, times: float, budget: int) -> int:
        """The densest that is of use, unless `times` the pilot's work would exceed the budget."""
        interval = _DENSEST if self._is_precise else self._interval_for(_AMPLE)
        sparsest = self._interval_for(_FEWEST)
        while (blocks := times * expected_blocks(pilot, interval)) > budget and interval < sparsest:
            interval = min(interval * 3 // 2, sparsest)
        if blocks > _MOST_BLOCKS:
            allocated = times * pilot.events.weights["samples"].sum() * _PILOT_INTERVAL
            raise ProflensError(
                f"the calls would allocate about {units.size(allocated)}, which is too much to "
                "sample densely enough for the smallest limit; raise that limit, or lower repeat"
            )
        return interval


def _collect_garbage() -> None:
    """That also empties the free lists. The cache of attributes holds on to their names."""
    for _ in range(_MOST_COLLECTIONS):
        if not gc.collect():
            break
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()

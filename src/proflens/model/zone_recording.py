"""Collects the logs of a program's threads, from any format, and makes them a profile."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from proflens.model import limits
from proflens.model.arrays import constant, slices_of
from proflens.model.errors import InputError
from proflens.model.names_kernel import NameTable
from proflens.model.places import libraries_by_name
from proflens.model.problems import ProblemLog
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import NO_STACK, Category, Events, Locations, Source
from proflens.model.zone_kernel import ZoneBuilder
from proflens.model.zones import FIRST_NAME, LATEST_TIME, Thread, Zones, texts_of

_Scalar = TypeVar("_Scalar", bound=np.generic)

_GROUPINGS = ("zone", "function", "name", "thread")
_TIME = Metric("time", "nanoseconds", Noise.FRAMES, "time", in_headline=True, groupings=_GROUPINGS)
_COUNT = _TIME._replace(name="count", unit="zones", weight="count", is_inherited=False)


class ZoneRecording:
    def __init__(self, tick: int = 1, limit: limits.Limit = limits.THREADS) -> None:
        """Every time must be a multiple of `tick`."""
        self.zone_names = NameTable(FIRST_NAME)
        self.variable_names = NameTable(FIRST_NAME)
        self.problems = ProblemLog()
        self.threads: dict[int, ZoneBuilder] = {}
        self.thread_names: dict[int, str] = {}
        self.full_names: dict[bytes, bytes] = {}
        """For names that only stand in for longer ones."""
        self._tick, self._limit = tick, limit
        self._stacks = StackBuilder()

    def thread(self, number: int, expected_zones: int = 0) -> ZoneBuilder:
        """Starts it, if it is new."""
        if number not in self.threads:
            self._limit.check(len(self.threads) + 1)
            self.threads[number] = ZoneBuilder(self._stacks, expected_zones)
        return self.threads[number]

    def next_thread(self) -> int:
        return max(self.threads, default=-1) + 1

    def profile(
        self, format_name: str, details: Mapping[str, Any], final: bool = True
    ) -> ProfileData:
        """Unless `final`, more can be added later, and open zones are no problem."""
        if not self.threads:
            self.thread(0)
        numbers = sorted(self.threads)
        builders = [self.threads[number] for number in numbers]
        if sum(builder.last_time for builder in builders) > LATEST_TIME:
            raise InputError("the threads together last for centuries")
        names = [self.thread_names.get(number, f"thread {number}") for number in numbers]
        counts = [builder.count for builder in builders]
        threads = tuple(
            Thread(name, rows, builder.open_rows() + rows.start, builder.last_time, builder.marks())
            for name, rows, builder in zip(names, slices_of(counts), builders, strict=True)
        )
        parts = zip(*(builder.columns(final) for builder in builders), strict=True)
        node, start, duration, own = map(_joined, parts)
        stacks = self._stacks.stacks(node, final)
        if final and (left_open := sum(builder.depth for builder in builders)):
            many = f"{left_open:,} zones were" if left_open > 1 else "1 zone was"
            self.problems.add("open-zones", f"{many} never left, and counted up to the last event")
        zone_names, variable_names = self.zone_names.names(), self.variable_names.names()
        if self.full_names:
            zone_names = [self.full_names.get(name, name) for name in zone_names]
            variable_names = [self.full_names.get(name, name) for name in variable_names]
        locations = Locations.named([NO_STACK, *texts_of(zone_names[1:])])
        count = len(node)
        return ProfileData(
            format=format_name,
            kind="zones",
            locations=replace(locations, is_library=libraries_by_name(locations.name)),
            stacks=stacks,
            events=Events(
                stack=node,
                weights={"time": own, "count": constant(1, count)},
                source=constant(0, count),
                start=start,
                categories={"thread": Category(_thread_codes(counts), names)},
            ),
            sources=(Source("program"),),
            metrics=(_TIME, _COUNT),
            duration=max(builder.last_time for builder in builders),
            details=dict(details),
            problems=self.problems.summary(),
            zones=Zones(duration, self._tick, threads, zone_names, variable_names),
        )


def _joined(parts: tuple[NDArray[_Scalar], ...]) -> NDArray[_Scalar]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _thread_codes(counts: list[int]) -> NDArray[np.int32]:
    if len(counts) == 1:
        return constant(0, counts[0])
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)

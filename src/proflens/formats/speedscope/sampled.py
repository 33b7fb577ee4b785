"""Reads profiles as weighed stacks."""

from typing import NamedTuple

import numpy as np

from proflens.formats.counts import SHORTEST_PERIOD, with_likely_noise
from proflens.formats.json_kernel import ABSENT, element_positions, index_lists, numbers
from proflens.formats.json_records import Records, bytes_of, check_total
from proflens.formats.speedscope.document import (
    NO_SUCH_FRAME,
    TIME_POWERS,
    Document,
    Frame,
    Profile,
    name_of,
)
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.places import Place, locations_of
from proflens.model.problems import ProblemLog
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.samples import SAMPLES, measured_time
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import UNKNOWN_FRAME, Category, Events, Source, Tag
from proflens.model.zones import FIRST_NAME, Step

_BYTES = Metric("bytes", "bytes", Noise.UNKNOWN, "bytes", in_headline=True)
_BATCH = 1 << 16
_FINE = 6
"""Weights that are not whole are kept to this many decimals."""


class _Thread(NamedTuple):
    metric: str
    stack: Indices
    weight: Integers
    is_evented: bool


def as_samples(document: Document, problems: ProblemLog) -> ProfileData:
    location_of: dict[Place, int] = {}
    places = [*map(_place, document.frames), Place(UNKNOWN_FRAME)]
    codes = [location_of.setdefault(place, len(location_of) + 1) for place in places]
    decimals = _FINE * any(map(_has_fractions, document.profiles))
    reader = _Reader(np.array(codes, np.int32), decimals, problems)
    threads = list(map(reader.thread, document.profiles))
    lengths = [len(thread.stack) for thread in threads]
    limits.EVENTS.check(sum(lengths))
    stack = np.concatenate([thread.stack for thread in threads])
    stacks = reader.builder.stacks(stack)
    shown = next(t for t, p in zip(threads, document.profiles, strict=True) if p is document.shown)
    metrics, weights = _metrics(
        threads, shown.metric, decimals, document.details.get("exporter", "")
    )
    thread_codes = np.repeat(np.arange(len(threads), dtype=np.int32), lengths)
    categories = {"thread": Category(thread_codes, document.threads)}
    return ProfileData(
        format="speedscope",
        kind="samples",
        locations=locations_of(list(location_of)),
        stacks=stacks,
        events=Events(stack, weights, constant(0, len(stack)), categories=categories),
        sources=(Source("program", 10**-decimals),),
        metrics=metrics,
        details=document.details,
    )


def _place(frame: Frame) -> Place:
    """py-spy writes a frame for each line, with no column. One with a column is a function."""
    line, column = int(frame.line or 0), int(frame.col or 0)
    tag = Tag.LINE if line and frame.col is None else Tag.FUNCTION
    return Place(name_of(frame), frame.file or "", line, column, tag=tag)


def _has_fractions(profile: Profile) -> bool:
    if profile.unit in TIME_POWERS:
        return False

    def amounts(power: int) -> Integers:
        if profile.is_evented:
            return np.maximum(Records(profile.events, {"at": power})["at"], 0)
        return np.maximum(numbers(bytes_of(profile.weights), power), 0)

    if not np.any(amounts(_FINE) % 10**_FINE):
        return False
    # Beside numbers that are too large to have decimals, fractions do not matter.
    return bool(amounts(0).sum(dtype=np.float64) * 10**_FINE < 1 << 61)


class _Reader:
    def __init__(self, location_of_frame: Indices, decimals: int, problems: ProblemLog) -> None:
        self.builder = StackBuilder()
        self._location = location_of_frame
        self._frame_count = len(location_of_frame) - 1
        self._decimals, self._problems = decimals, problems

    def thread(self, profile: Profile) -> _Thread:
        is_time = profile.unit in TIME_POWERS
        metric = "time" if is_time else "bytes" if profile.unit == "bytes" else "samples"
        power = TIME_POWERS.get(profile.unit or "", self._decimals)
        if profile.is_evented:
            return _Thread(metric, *self._between_events(profile, power), True)
        stack = self._samples(profile)
        weight = numbers(bytes_of(profile.weights), power)[: len(stack)]
        weight = np.pad(weight, (0, len(stack) - len(weight)), constant_values=ABSENT)
        is_lost = weight < 0
        message = "a sample has no valid weight, so it counts once but has no time or size"
        self._problems.add("no-weight", message, count=np.count_nonzero(is_lost))
        weight[is_lost] = 10**power if metric == "samples" else 0
        return _Thread(metric, stack, weight, False)

    def _samples(self, profile: Profile) -> Indices:
        array = bytes_of(profile.samples)
        frames, stops = index_lists(array, element_positions(array))
        unsigned = frames.view(np.uint32)
        if unsigned.max(initial=0) >= self._frame_count:
            unknown = np.count_nonzero(unsigned >= self._frame_count)
            self._problems.add("unknown-location", NO_SUCH_FRAME, count=unknown)
            np.minimum(unsigned, self._frame_count, out=unsigned)
        for first in range(0, len(frames), _BATCH):
            batch = frames[first : first + _BATCH]
            batch[:] = self._location.take(batch)
        deepest = int(np.diff(stops, prepend=0).max(initial=0))
        return self._added(constant(0, len(stops)), stops, frames, deepest)

    def _between_events(self, profile: Profile, power: int) -> tuple[Indices, Integers]:
        from proflens.formats.slices import Nester, since
        from proflens.formats.speedscope.evented import listed_steps

        log = listed_steps(profile, power, self._frame_count, self._problems)
        log = log._replace(time=since(int(log.time.min()) if len(log.time) else 0, log.time))
        log = Nester(FIRST_NAME + len(self._location), self._problems).nested(log)
        enters = log.step == Step.ENTER
        depth = np.cumsum(np.where(enters, 1, -1), dtype=np.int32)
        message = "a frame was never closed, and counted up to the last event"
        self._problems.add("open-zones", message, count=int(depth[-1:].sum()))
        added = self._location[log.name[enters] - FIRST_NAME]
        stops = np.cumsum(enters, dtype=np.int32)
        stack = self._added(depth - enters, stops, added, int(depth.max(initial=0)))[:-1]
        weight = np.diff(log.time)
        is_kept = (stack != 0) & (weight != 0)
        return stack[is_kept], weight[is_kept]

    def _added(self, kept: Indices, stops: Indices, added: Indices, deepest: int) -> Indices:
        limits.STACK_DEPTH.check(deepest)
        nodes = np.empty(len(stops), np.int32)
        self.builder.add_changes(np.zeros(deepest + 1, np.int32), kept, stops, added, nodes)
        return nodes


def _time(threads: list[_Thread], exporter: str) -> tuple[Metric, bool]:
    """The metric of profiles in a unit of time, and whether each entry is known to be a sample."""
    unknown = measured_time(1)._replace(noise=Noise.UNKNOWN)
    if not threads or any(each.is_evented for each in threads):
        return unknown, False
    times = np.concatenate([each.weight[each.weight > 0] for each in threads])
    if not len(times):
        return measured_time(1), True
    # A tool that merges samples would not list a stack twice in a row.
    if exporter.startswith("py-spy") or any(np.any(t.stack[1:] == t.stack[:-1]) for t in threads):
        return measured_time(int(times.sum()) / len(times)), bool(times.min() == times.max())
    # The factor may be several periods, which is no count of samples but errs towards more noise.
    merged = with_likely_noise(unknown, times)
    return merged if merged.quantum >= SHORTEST_PERIOD else unknown, False


def _metrics(
    threads: list[_Thread], shown: str, decimals: int, exporter: str
) -> tuple[tuple[Metric, ...], dict[str, Integers]]:
    names = dict.fromkeys([shown, *(thread.metric for thread in threads)])
    weights = {
        name: np.concatenate([each.weight * (each.metric == name) for each in threads])
        for name in names
    }
    for column in weights.values():
        check_total(column)
    time, is_counted = _time([each for each in threads if each.metric == "time"], exporter)
    unitless = SAMPLES
    if "samples" in weights:
        fractional = SAMPLES._replace(noise=Noise.UNKNOWN, scaled=True)
        unitless = fractional if decimals else with_likely_noise(SAMPLES, weights["samples"])
    elif is_counted:
        is_timed = np.array([each.metric == "time" for each in threads], np.int64)
        weights["samples"] = np.repeat(is_timed, [len(each.stack) for each in threads])
    metric_of = {"time": time, "bytes": _BYTES, "samples": unitless}
    # Weights come after the stacks, so a file that is cut short may have none.
    ordered = sorted(weights, key=lambda name: not weights[name].any())
    return tuple(metric_of[name] for name in ordered), weights

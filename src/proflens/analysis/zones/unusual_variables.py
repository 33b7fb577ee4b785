"""The variables that had a strange value in a slow frame."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.quantiles import rank_of
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.model.arrays import Floats, Indices, Integers
from proflens.model.zones import Marks, text_of

_FEWEST_COMPARED = 5
_MOST_SHOWN = 5


class UnusualValue(NamedTuple):
    name: str
    value: float
    usual: float | None
    """The median, or for a sudden step the value before it. None if normal frames have none."""


class _Samples(NamedTuple):
    """In the order of their frames."""

    frame: Integers
    name: Integers
    value: Floats
    step: Floats
    """From the variable's previous value; NaN for its first."""

    def take(self, rows: slice | Integers) -> "_Samples":
        return _Samples(*(column[rows] for column in self))  # type: ignore[arg-type]

    def of_frames(self, first: int, last: int) -> "_Samples":
        return self.take(slice(*np.searchsorted(self.frame, (first, last + 1))))


class UnusualVariables:
    def __init__(self, times: FrameTimes) -> None:
        self._times = times
        zones = times.profile.zone_tables()
        self._names = zones.variable_names
        self._samples = [self._samples_of(i, zones.threads[i].marks) for i in times.threads]
        self._normal: dict[int, tuple[int, list[_Samples]]] = {}

    def in_frame(self, place: int) -> tuple[UnusualValue, ...]:
        number = int(self._times.numbers[place])
        count, normal = self._normal_samples(place)
        found = []
        for samples, others in zip(self._samples, normal, strict=True):
            own = samples.of_frames(number, number)
            for name in np.unique(own.name).tolist() if count >= _FEWEST_COMPARED else ():
                alike = others.take(slice(*np.searchsorted(others.name, (name, name + 1))))
                if judged := _judge(own.take(np.flatnonzero(own.name == name)), alike):
                    found.append((judged[0], UnusualValue(text_of(self._names[name]), *judged[1:])))
        found.sort(key=lambda pair: -pair[0])
        return tuple(value for _, value in found[:_MOST_SHOWN])

    def _normal_samples(self, place: int) -> tuple[int, list[_Samples]]:
        """How many of the frames that it is compared with are not slow; their samples, by name."""
        variation = self._times.variation
        baseline = variation.baseline_of(place)
        if baseline not in self._normal:
            places = variation.frames_in(baseline)
            numbers = self._times.numbers[places[~variation.is_slow[places]]]
            threads = []
            for samples in self._samples:
                near = samples.of_frames(numbers.min(initial=1 << 62), numbers.max(initial=0))
                rows = np.flatnonzero(np.isin(near.frame, numbers))
                threads.append(near.take(rows[np.argsort(near.name[rows])]))
            self._normal[baseline] = len(numbers), threads
        return self._normal[baseline]

    def _samples_of(self, thread: int, marks: Marks) -> _Samples:
        values = marks.log.values()
        rows = np.flatnonzero(marks.log.is_variable() & np.isfinite(values))
        name, value = marks.log.name[rows].astype(np.int64), values[rows]
        by_name = np.argsort(name, kind="stable")
        step = np.full(len(rows), np.nan)
        follows = np.diff(name[by_name]) == 0
        with np.errstate(over="ignore"):
            step[by_name[1:][follows]] = np.diff(value[by_name])[follows]
        frame = self._nearest_frames(thread, marks.log.time[rows], marks.entered[rows])
        return _Samples(frame, name, value, step).take(np.argsort(frame, kind="stable"))

    def _nearest_frames(self, thread: int, time: Integers, entered: Indices) -> Integers:
        """A variable may be recorded just before its frame, or just after."""
        frames = self._times.real[thread]
        start, end = frames[2:] if len(frames.row) else self._times.real_lineup
        order = np.argsort(start, kind="stable")
        if len(frames.row):
            first_row = self._times.profile.zone_tables().threads[thread].rows.start
            begun = np.searchsorted(np.sort(frames.row), entered + first_row)
        else:
            begun = np.searchsorted(start[order], time, "right")
        before, after = order[np.maximum(begun - 1, 0)], order[np.minimum(begun, len(order) - 1)]
        nearest: Integers = np.where(time - end[before] > start[after] - time, after, before)
        return nearest


def _judge(own: _Samples, others: _Samples) -> tuple[float, float, float | None] | None:
    """How strange the strangest of a variable's values is, that value, and the usual one."""
    if not len(others.value):
        return 0, float(own.value[-1]), None
    if strange := _outside(own.value, others.value):
        median = np.sort(others.value)[rank_of(50, len(others.value))]
        return strange[0], float(own.value[strange[1]]), float(median)
    if strange := _outside(own.step, others.step[~np.isnan(others.step)]):
        value = float(own.value[strange[1]])
        return strange[0], value, value - float(own.step[strange[1]])
    return None


def _outside(values: Floats, normal: Floats) -> tuple[float, int] | None:
    """How far the farthest value lies outside the normal range, in its widths, and its index."""
    if len(normal) < _FEWEST_COMPARED:
        return None
    stray = len(normal) // 100
    low, high = np.sort(normal)[[stray, -1 - stray]]
    beyond = np.nan_to_num(np.maximum(values - high, low - values))
    index = int(beyond.argmax())
    width = float(high - low)
    # The fewer the values, the less their range says.
    if beyond[index] <= width * (0.5 + 10 / len(normal)):
        return None
    return float(beyond[index]) / width if width else np.inf, index

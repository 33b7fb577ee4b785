"""The variables that had a strange value in a slow frame."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.quantiles import rank_of
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.framing import FRAMING, nearest_frames
from proflens.analysis.zones.recent import recent
from proflens.analysis.zones.variation import WHOLE_RUN
from proflens.model.arrays import Floats, Integers
from proflens.model.zones import Thread, text_of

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
        own = [i for i in times.threads if zones.threads[i].source == times.source]
        self._samples = recent(
            times.profile,
            "samples",
            (times.selection.query.only(*FRAMING), own),
            lambda: [self._samples_of(i, zones.threads[i]) for i in own],
        )
        self._normal: dict[int, tuple[int, list[_Samples]]] = {}

    def in_frame(self, number: int) -> tuple[UnusualValue, ...]:
        count, normal = self._normal_samples(self._times.baseline_of(number))
        found = []
        for samples, others in zip(self._samples, normal, strict=True):
            own = samples.of_frames(number, number)
            for name in np.unique(own.name).tolist() if count >= _FEWEST_COMPARED else ():
                alike = others.take(slice(*np.searchsorted(others.name, (name, name + 1))))
                if judged := _judge(own.take(np.flatnonzero(own.name == name)), alike):
                    found.append((judged[0], UnusualValue(text_of(self._names[name]), *judged[1:])))
        found.sort(key=lambda pair: -pair[0])
        return tuple(value for _, value in found[:_MOST_SHOWN])

    def _normal_samples(self, baseline: int) -> tuple[int, list[_Samples]]:
        """How many of a baseline's frames are normal for it; and their samples, by name."""
        if baseline not in self._normal:
            variation, numbers = self._times.variation, self._times.frames_in(baseline)
            is_odd = variation.is_slow if baseline == WHOLE_RUN else variation.is_spike
            numbers = numbers[~is_odd[self._times.place(numbers)]]
            threads = []
            for samples in self._samples:
                near = samples.of_frames(numbers.min(initial=1 << 62), numbers.max(initial=0))
                rows = np.flatnonzero(np.isin(near.frame, numbers))
                threads.append(near.take(rows[np.argsort(near.name[rows])]))
            self._normal[baseline] = len(numbers), threads
        return self._normal[baseline]

    def _samples_of(self, index: int, thread: Thread) -> _Samples:
        marks = thread.marks
        values = marks.log.values()
        rows = np.flatnonzero(marks.log.is_variable() & np.isfinite(values))
        name, value = marks.log.name[rows].astype(np.int64), values[rows]
        by_name = np.argsort(name, kind="stable")
        step = np.full(len(rows), np.nan)
        follows = np.diff(name[by_name]) == 0
        with np.errstate(over="ignore"):
            step[by_name[1:][follows]] = np.diff(value[by_name])[follows]
        frame = nearest_frames(thread, self._times.real[index], self._times.real_lineup)[rows]
        return _Samples(frame, name, value, step).take(np.argsort(frame, kind="stable"))


def _judge(own: _Samples, others: _Samples) -> tuple[float, float, float | None] | None:
    """How strange the strangest of a variable's values is, that value, and the usual one."""
    if not len(others.value):
        return 0, float(own.value[-1]), None
    # A clock or a counter is always beyond the values that it had before.
    only_rises = not np.any(others.step <= 0)
    if not only_rises and (strange := _outside(own.value, others.value)):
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

"""Makes a thread's log from slices of time that a file lists in any order."""

from collections.abc import Sequence

import numpy as np

from proflens.formats.slices_kernel import nest, partners
from proflens.model.arrays import Indices, Integers
from proflens.model.errors import InputError
from proflens.model.problems import ProblemLog
from proflens.model.tables import NEVER
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import LATEST_TIME, UNNAMED, Log, Step

NO_DURATION = -1


def since(origin: int, times: Integers, durations: Integers | None = None) -> Integers:
    longest = 0 if durations is None else int(durations.max(initial=0))
    if int(times.max(initial=origin)) + longest - origin > LATEST_TIME:
        raise InputError("its times are centuries apart")
    return times - origin


def zone_codes(recording: ZoneRecording, names: Sequence[str | None], picks: Indices) -> Indices:
    """The recording's code for each pick from these names. The others do not become zones."""
    codes = np.full(len(names), UNNAMED, np.int32)
    for pick in np.flatnonzero(np.bincount(picks)).tolist():
        if (name := names[pick]) is not None:
            codes[pick] = recording.zone_names.code_of(name.encode())
    return codes[picks]


class Nester:
    def __init__(self, name_count: int, problems: ProblemLog) -> None:
        self._last_open = np.full(name_count, -1, np.int32)
        self._problems = problems

    def nested(self, listed: Log, duration: Integers | None = None) -> Log:
        """`listed` is in the file's order. A step that enters needs no end if it has a duration."""
        if duration is None:
            duration = np.full(len(listed.step), NO_DURATION)
        whole = np.flatnonzero(duration >= 0)
        whole_end = listed.time[whole] + duration[whole]
        if _lists_children_first(listed.time[whole], whole_end):
            whole, whole_end = whole[::-1], whole_end[::-1]
        begun, end, first, last = self._paired(listed, np.flatnonzero(duration < 0))
        rows = np.concatenate([begun, whole])
        reach = np.concatenate([_reach(listed.time[begun], end), whole_end])
        order = np.lexsort((-reach, listed.time[rows]))
        rows = rows[order]
        step, time, index, clipped = nest(
            listed.step[rows],
            listed.time[rows],
            np.concatenate([end, whole_end])[order],
            np.pad(first, (0, len(whole)), constant_values=len(duration))[order],
            np.pad(last, (0, len(whole)), constant_values=-1)[order],
        )
        message = "a slice overlaps another without being inside it, so one was clipped"
        self._problems.add("overlap", message, count=clipped)
        rows = rows[index]
        return Log(step, time, listed.name[rows], listed.bits[rows])

    def _paired(self, listed: Log, rows: Integers) -> tuple[Integers, Integers, Indices, Indices]:
        """The rows that are no ends, by time; when each ends; and its two places in that order."""
        rows = rows[np.argsort(listed.time[rows], kind="stable")]
        step, time = listed.step[rows], listed.time[rows]
        partner = partners(step, listed.name[rows], self._last_open)
        first = np.flatnonzero(step != Step.LEAVE).astype(np.int32)
        last = np.where(step[first] == Step.ENTER, partner[first], first)
        strays = len(rows) - len(first) - int(np.count_nonzero(partner >= 0))
        self._problems.add("stray-end", "a slice ends that never began", count=strays)
        return rows[first], np.where(last < 0, NEVER, time[last]), first, last


def _lists_children_first(start: Integers, end: Integers) -> bool:
    """That tells which of two slices with the same times is the outer one."""
    later, longer = np.diff(start), np.diff(end)
    is_around = (later <= 0) & (longer >= 0)
    is_inside = (later >= 0) & (longer <= 0)
    return bool(np.count_nonzero(is_around) > np.count_nonzero(is_inside))


def _reach(start: Integers, end: Integers) -> Integers:
    """The end to sort by. What takes no time stays ahead of the slice that begins just after it."""
    follows = np.zeros(len(start), np.bool_)
    follows[:-1] = (end == start)[:-1] & (start[1:] == start[:-1])
    leaders = np.flatnonzero(~follows)
    return np.repeat(end[leaders], np.diff(leaders, prepend=-1))

"""Why a frame was slow."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.paths import Comparison, UsualFrame
from proflens.analysis.zones.unusual_variables import UnusualValue, UnusualVariables


class Blame(NamedTuple):
    """The zones on one path of a frame, beside what is usual there."""

    path: tuple[str, ...]
    """From the frame inwards."""
    time: int
    usual: int
    excess: int
    own_excess: int
    """The part that is in no zone further in."""
    has_children: bool
    calls: int
    usual_calls: int
    longest_call: int


class FrameFinding(NamedTuple):
    index: int  # type: ignore[assignment]
    start: int
    duration: int
    usual: int
    """The median of the frames that it is compared with."""
    slow: bool
    """Whether it is beyond normal variation. If not, there is nothing to explain."""
    open: bool
    """Whether the recording ends inside it."""
    thread: str
    """The one that finished last."""
    cause: str | None = None
    """The deepest zone that explains most of the excess."""
    blame: Blame | None = None
    late_start: int | None = None
    """How much later than usual the thread began, if that is what made the frame long."""
    variables: tuple[UnusualValue, ...] = ()


class Investigator:
    def __init__(self, times: FrameTimes) -> None:
        self._times = times
        self._usual: dict[tuple[int, int], UsualFrame] = {}

    def usual_frame(self, place: int, thread: int) -> UsualFrame:
        baseline, numbers = self._times.compared_with(place)
        if (thread, baseline) not in self._usual:
            self._usual[thread, baseline] = UsualFrame(self._times, thread, numbers)
        return self._usual[thread, baseline]

    def finding(self, place: int) -> FrameFinding:
        times, threads = self._times, self._times.profile.zone_tables().threads
        number = int(times.numbers[place])
        present = {i: frames for i, frames in times.threads.items() if number < len(frames.row)}
        last = max(present, key=lambda i: present[i].end[number])
        start = int(times.lineup.start[number])
        finding = FrameFinding(
            number,
            start,
            int(times.durations[place]),
            int(times.variation.usual[place]),
            bool(times.variation.is_slow[place]),
            any(frames.row[number] in threads[i].open_rows for i, frames in present.items()),
            threads[last].name,
        )
        if not finding.slow:
            return finding
        finding = finding._replace(variables=self._variables.in_frame(place))
        usual = self.usual_frame(place, last)
        paths = usual.compare(number)
        late = int(present[last].start[number]) - start - usual.delay
        excess = int(paths.actual.total[0] - paths.usual.total[0])
        if late > max(excess, 0):
            return finding._replace(late_start=late)
        if excess <= 0:
            return finding
        blame = _blame(paths)
        return finding._replace(cause=blame.path[-1], blame=blame)

    @cached_property
    def _variables(self) -> UnusualVariables:
        return UnusualVariables(self._times)


def _blame(paths: Comparison) -> Blame:
    actual, usual = paths.actual, paths.usual
    excess, own_excess = actual.total - usual.total, actual.own - usual.own
    falling = np.argsort(-excess[1:], kind="stable") + 1
    parents, firsts = np.unique(paths.parent[falling], return_index=True)
    worst_child = np.zeros(len(excess), np.int64)
    worst_child[parents] = falling[firsts]
    trail, to_explain = [0], excess[0]
    # If no one part has most of the excess, the largest part says more than the frame's name.
    if worst_child[0] and own_excess[0] < excess[worst_child[0]] <= to_explain / 2:
        to_explain = excess[worst_child[0]]
    while (child := worst_child[trail[-1]]) and excess[child] > max(to_explain, 0) / 2:
        trail.append(int(child))
    path = trail[-1]
    return Blame(
        path=tuple(map(paths.name.text, trail)),
        time=actual.total.item(path),
        usual=usual.total.item(path),
        excess=excess.item(path),
        own_excess=own_excess.item(path),
        has_children=actual.total.item(path) > actual.own.item(path),
        calls=actual.calls.item(path),
        usual_calls=usual.calls.item(path),
        longest_call=paths.longest.item(path),
    )

"""Why a frame was slow."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from proflens.analysis.zones.frame_contents import FrameContents
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.paths import Comparison, UsualFrame
from proflens.analysis.zones.unusual_variables import UnusualValue, UnusualVariables
from proflens.model.tables import NEVER

_ALIKE = 0.75
MOST_THREADS = 32
"""That one frame's report goes into. Each of a server's tasks is a thread here."""


class Blame(NamedTuple):
    """The zones on one path of a frame, beside what is usual there."""

    thread: str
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
    """In the frames that it is compared with."""
    slow: bool
    """Whether it is beyond normal variation. If not, there is nothing to explain."""
    open: bool
    """Whether the recording ends inside it."""
    thread: str
    """The one at fault, or else the one that finished last."""
    cause: str | None = None
    """The deepest zone that explains most of the excess."""
    blame: Blame | None = None
    late_start: int | None = None
    """How much later than usual the thread began, if that is what made the frame long.

    It is negative if the thread began early, and the others on time.
    """
    sustained: bool = False
    """Whether it is like its neighbours, and so is compared with the whole run."""
    also: tuple[Blame, ...] = ()
    """Other threads that were held up as much, perhaps because they waited."""
    variables: tuple[UnusualValue, ...] = ()
    contents: FrameContents | None = None
    """What ran and what was allocated in it, if that was recorded and looked up."""


class Investigator:
    def __init__(self, times: FrameTimes) -> None:
        self._times = times
        self._usual: dict[tuple[int, int], UsualFrame] = {}

    def usual_frame(self, number: int, thread: int) -> UsualFrame:
        baseline = self._times.baseline_of(number)
        if (thread, baseline) not in self._usual:
            numbers = self._times.frames_in(baseline)
            self._usual[thread, baseline] = UsualFrame(self._times, thread, numbers)
        return self._usual[thread, baseline]

    def finding(self, number: int) -> FrameFinding:
        times, threads = self._times, self._times.profile.zone_tables().threads
        variation, place = times.variation, times.place(number)
        present = [i for i, frames in times.threads.items() if number < len(frames.row)]
        present.sort(key=lambda i: times.threads[i].end[number])
        finding = FrameFinding(
            number,
            times.lineup.start.item(number),
            times.durations.item(number),
            variation.usual.item(place),
            variation.is_slow.item(place),
            any(times.threads[i].row[number] in threads[i].open_rows for i in present),
            threads[present[-1]].name,
            sustained=variation.is_sustained.item(place),
        )
        if not finding.slow:
            return finding
        finding = finding._replace(variables=self._variables.in_frame(number))
        excess = {i: self._excess(number, i) for i in present}
        most = max(excess.values())
        late = times.threads[present[-1]].start.item(number) - finding.start
        late -= self.usual_frame(number, present[-1]).delay
        if late > max(most, 0) and most <= (finding.duration - finding.usual) / 2:
            return self._out_of_step(finding, present, late)
        if most <= 0:
            return finding
        # Of threads that were held up alike, one that waits ends after the one it waits for.
        held_up = [i for i in present if excess[i] >= _ALIKE * most]
        first, *others = (
            _blame(self.usual_frame(number, i).compare(number), threads[i].name)
            for i in held_up[:MOST_THREADS]
        )
        return finding._replace(
            thread=first.thread, cause=first.path[-1], blame=first, also=tuple(others)
        )

    def _excess(self, number: int, thread: int) -> int:
        frames = self._times.threads[thread]
        duration = frames.end.item(number) - frames.start.item(number)
        return int(duration - self.usual_frame(number, thread).duration)

    def _out_of_step(self, finding: FrameFinding, present: list[int], late: int) -> FrameFinding:
        """Each thread's own rhythm tells whether the last was late or the first was early."""
        times, number = self._times, finding.index
        first = min(present, key=lambda i: times.threads[i].start[number])
        start = times.threads[first].start
        since = start.item(number) - start.item(number - 1) if number else NEVER
        if self.usual_frame(number, first).interval - since > late / 2:
            name = times.profile.zone_tables().threads[first].name
            return finding._replace(thread=name, late_start=-late)
        return finding._replace(late_start=late)

    @cached_property
    def _variables(self) -> UnusualVariables:
        return UnusualVariables(self._times)


def _blame(paths: Comparison, thread: str) -> Blame:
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
        thread=thread,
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

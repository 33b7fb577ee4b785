"""The frames that a query selects, and how long each took."""

from functools import cached_property
from typing import Any

import numpy as np

from proflens.analysis.filtering import SETTINGS
from proflens.analysis.matching import match_texts
from proflens.analysis.moments import window_of
from proflens.analysis.selection import Selection
from proflens.analysis.zones.framing import Frames, Lineup, frames_of
from proflens.analysis.zones.recent import recent
from proflens.analysis.zones.sweep_kernel import add_up_inside
from proflens.analysis.zones.variation import Variation
from proflens.analysis.zones.windows import WINDOWING, frame_numbers
from proflens.model.arrays import Counts, Integers
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.zone_log import node_depths


def chosen_threads(profile: ProfileData, query: Query) -> list[int]:
    threads = profile.zone_tables().threads
    names = [thread.name for thread in threads]
    is_chosen = np.ones(len(names), np.bool_)
    for patterns in query.values_of("thread"):
        is_chosen &= match_texts(names, patterns)
    for patterns in query.values_of("process"):
        is_own = match_texts([source.label for source in profile.sources], patterns)
        is_chosen &= is_own[[thread.source for thread in threads]]
    return [int(index) for index in np.flatnonzero(is_chosen)]


def framed_sources(profile: ProfileData, query: Query) -> list[int]:
    """The selected processes that have frames, from the one with the longest frame down."""
    threads, framed = profile.zone_tables().threads, frames_of(profile, query)
    chosen = [index for index in chosen_threads(profile, query) if len(framed[index].row)]
    if len(profile.sources) > 1:
        chosen.sort(key=lambda index: -(framed[index].end - framed[index].start).max())
    return list(dict.fromkeys(threads[index].source for index in chosen))


def frames_of_one_process(profile: ProfileData, query: Query, source: int) -> dict[int, Frames]:
    """For each selected thread. Those of other processes have none, as theirs do not line up."""
    threads, framed = profile.zone_tables().threads, frames_of(profile, query)
    none = Frames._make(column[:0] for column in framed[0])
    chosen = chosen_threads(profile, query)
    return {i: framed[i] if threads[i].source == source else none for i in chosen}


def chosen_frames(profile: ProfileData, query: Query, lineup: Lineup, most: int = 0) -> Integers:
    """A frame is kept whole if it starts in the period, since part of one has no frame time.

    `most` is how many frames another process has, if this one need not have those asked for.
    """
    numbers = np.arange(len(lineup.start))
    is_chosen = frame_numbers(profile, query, max(len(numbers), most)).holds(numbers)
    return numbers[is_chosen & window_of(profile, query).holds(lineup.start)]


class FrameTimes:
    """With a filter of zones, a frame's time is what is selected on its busiest thread."""

    def __init__(self, profile: ProfileData, query: Query) -> None:
        self.profile = profile
        self.sources = framed_sources(profile, query)
        self.source = self.sources[0] if self.sources else 0
        """The process whose frames these are."""
        self.selection = Selection(profile, query.without(*WINDOWING, "thread", "process"))
        self.is_filtered = bool(self.selection.query.without(*SETTINGS).filters)
        self.real = frames_of_one_process(profile, query, self.source)
        """By thread."""
        self.real_lineup = Lineup.of([*self.real.values()])
        self.threads = {i: self._filtered(frames) for i, frames in self.real.items()}
        self.lineup = Lineup.of([*self.threads.values()])
        self.durations: Integers = self.lineup.end - self.lineup.start
        """Of every frame, by its number."""
        self.numbers = chosen_frames(profile, query, self.real_lineup)
        """Of the selected frames."""
        if self.is_filtered and not self.durations.any():
            self.numbers = self.numbers[:0]
        self._first = max([0, *query.values_of("skip")])

    @cached_property
    def totals(self) -> Counts:
        """The selected time in each zone."""
        if not self.is_filtered:
            return self.profile.zone_tables().duration
        return recent(self.profile, "totals", self.selection.query, self._add_up)

    @cached_property
    def own(self) -> Counts:
        """The selected time in each zone and in none inside it."""
        return recent(self.profile, "own", self.selection.query, lambda: self.selection.weights)

    @cached_property
    def variation(self) -> Variation:
        """Only the warm-up is left out: a spike is no less one for being looked at alone."""
        key = self.selection.query, [*self.real], self._first
        durations = self.durations[self._first :]
        return recent(self.profile, "variation", key, lambda: Variation(durations))

    def place(self, numbers: Any) -> Any:
        """Where frames are in `variation`."""
        return numbers - self._first

    def baseline_of(self, number: int) -> int:
        return self.variation.baseline_of(self.place(number))

    def frames_in(self, baseline: int) -> Integers:
        return self.variation.frames_in(baseline) + self._first

    def _add_up(self) -> Counts:
        totals = np.empty_like(self.profile.zone_tables().duration)
        add_up_inside(self.own, self.profile.events.stack, node_depths(self.profile), totals)
        return totals

    def _filtered(self, frames: Frames) -> Frames:
        if not self.is_filtered:
            return frames
        start = self.real_lineup.start[: len(frames.row)]
        return frames._replace(start=start, end=start + self.totals[frames.row])

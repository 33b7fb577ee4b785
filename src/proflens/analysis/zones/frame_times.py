"""The frames that a query selects, and how long each took."""

from functools import cached_property

import numpy as np

from proflens.analysis.filtering import SETTINGS
from proflens.analysis.matching import match_texts
from proflens.analysis.moments import window_of
from proflens.analysis.selection import Selection
from proflens.analysis.zones.framing import Frames, Lineup, frames_of, node_depths
from proflens.analysis.zones.sweep_kernel import parents_of
from proflens.analysis.zones.variation import Variation
from proflens.analysis.zones.windows import WINDOWING, frame_numbers
from proflens.model.arrays import Counts, Integers
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.sums_kernel import sum_subtrees


def chosen_threads(profile: ProfileData, query: Query) -> list[int]:
    names = [thread.name for thread in profile.zone_tables().threads]
    is_chosen = np.ones(len(names), np.bool_)
    for patterns in query.values_of("thread"):
        is_chosen &= match_texts(names, patterns)
    return [int(index) for index in np.flatnonzero(is_chosen)]


def chosen_frames(profile: ProfileData, query: Query, lineup: Lineup) -> Integers:
    """A frame is kept whole if it starts in the period, since part of one has no frame time."""
    numbers = np.arange(len(lineup.start))
    is_chosen = frame_numbers(profile, query, len(numbers)).holds(numbers)
    return numbers[is_chosen & window_of(profile, query).holds(lineup.start)]


class FrameTimes:
    """Filters of zones take time out of the frames: `--ignore vsync` leaves the work."""

    def __init__(self, profile: ProfileData, query: Query) -> None:
        self.profile = profile
        framed = frames_of(profile, query)
        self.selection = Selection(profile, query.without(*WINDOWING, "thread"))
        self.real = {i: framed[i] for i in chosen_threads(profile, query)}
        """By thread."""
        self.real_lineup = Lineup.of([*self.real.values()])
        self.numbers = chosen_frames(profile, query, self.real_lineup)
        """Of the selected frames. A frame's *place* is its index in this."""
        self.threads = {i: self._filtered(frames) for i, frames in self.real.items()}
        self.lineup = Lineup.of([*self.threads.values()])
        self.durations: Integers = (self.lineup.end - self.lineup.start)[self.numbers]

    @cached_property
    def totals(self) -> Counts:
        """The selected time in each zone."""
        if not self.selection.query.without(*SETTINGS).filters:
            return self.profile.zone_tables().duration
        parents = parents_of(node_depths(self.profile)[self.profile.events.stack])
        return sum_subtrees(parents, np.append(0, self.selection.weights))[1:]

    @cached_property
    def variation(self) -> Variation:
        return Variation(self.durations)

    def compared_with(self, place: int) -> tuple[int, Integers]:
        """A frame's baseline, and the numbers of the frames in that."""
        baseline = self.variation.baseline_of(place)
        return baseline, self.numbers[self.variation.frames_in(baseline)]

    def _filtered(self, frames: Frames) -> Frames:
        return frames._replace(end=frames.start + self.totals[frames.row])

"""How much a cost varies from frame to frame, which is what a change must stand out from."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from proflens.analysis.selection import Selection, Summation
from proflens.analysis.zones.frame_times import chosen_frames, chosen_threads
from proflens.analysis.zones.framing import Lineup, frames_of
from proflens.model.arrays import Floats
from proflens.model.sums_kernel import sum_by

# Neighbouring frames are alike, so they are no independent trials. Long stretches nearly are.
_STRETCHES = 30


class PerFrame(NamedTuple):
    mean: Floats
    variance: Floats
    """Of the mean."""
    freedom: float
    stretches_with: Floats
    """How many stretches have any of the cost."""


class Stretches:
    """The selected frames, cut into runs of nearly equal length."""

    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        profile, query = selection.profile, selection.query
        framed = frames_of(profile, query)
        lineup = Lineup.of([framed[index] for index in chosen_threads(profile, query)])
        if not len(lineup.start):
            lineup = Lineup.of(framed)
        numbers = chosen_frames(profile, query, lineup)
        self.frames = len(numbers)
        count = min(self.frames, _STRETCHES)
        bounds = np.arange(count + 1) * self.frames // max(count, 1)
        self._lengths = np.diff(bounds)
        firsts = numbers[bounds[1:-1]]
        self._rows = []
        for thread, frames in zip(profile.zone_tables().threads, framed, strict=True):
            rows = thread.rows
            if len(frames.row):
                cuts = np.append(frames.row, rows.stop)[np.minimum(firsts, len(frames.row))]
            else:
                cuts = np.searchsorted(profile.starts()[rows], lineup.start[firsts]) + rows.start
            self._rows.append([*pairwise([rows.start, *np.sort(cuts).tolist(), rows.stop])])

    def per_frame(self, summation: Summation) -> PerFrame:
        """It needs two frames or more."""
        index, length, finish = summation
        weights = self._selection.weights
        total = squares = present = before = np.zeros(())
        lengths = self._lengths.tolist()
        for stretch, frames in enumerate(lengths):
            parts = [slice(*rows[stretch]) for rows in self._rows]
            indices = np.concatenate([index[part] for part in parts])
            sums = finish(
                sum_by(indices, np.concatenate([weights[part] for part in parts]), length)
            )
            # From one stretch to the next, so that a step from menu to game is not taken for noise.
            if stretch:
                squares = squares + (sums / frames - before) ** 2 / 2
            total, present, before = total + sums, present + (sums != 0), sums / frames
        steps = len(lengths) - 1
        # Successive differences overlap, which costs a third of their degrees of freedom.
        freedom = max(1, 2 * steps / 3)
        return PerFrame(total / self.frames, squares / steps / len(lengths), freedom, present)

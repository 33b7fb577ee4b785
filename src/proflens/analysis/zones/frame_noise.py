"""How much a cost varies from frame to frame, which is what a change must stand out from."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from proflens.analysis.selection import Selection, Summation
from proflens.analysis.zones.frame_times import chosen_frames, chosen_threads
from proflens.analysis.zones.framing import frames_of, lineups_of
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
        threads, framed = profile.zone_tables().threads, frames_of(profile, query)
        lineups = lineups_of(profile, query, chosen_threads(profile, query))
        if not any(len(lineup.start) for lineup in lineups):
            lineups = lineups_of(profile, query)
        most = max(len(lineup.start) for lineup in lineups)
        chosen = [chosen_frames(profile, query, lineup, most) for lineup in lineups]
        self.frames = sum(map(len, chosen))
        busiest = max(range(len(chosen)), key=lambda source: len(chosen[source]))
        count = min(len(chosen[busiest]), _STRETCHES)
        bounds = [np.arange(count + 1) * len(numbers) // max(count, 1) for numbers in chosen]
        self._lengths = np.diff(np.sum(bounds, axis=0))
        self._rows = []
        for thread, frames in zip(threads, framed, strict=True):
            # Each process's frames are shared out among the stretches.
            source = thread.source if len(chosen[thread.source]) else busiest
            lineup, firsts = lineups[source], chosen[source][bounds[source][1:-1]]
            rows = thread.rows
            if len(frames.row):
                cuts = np.append(frames.row, [rows.stop])[np.minimum(firsts, len(frames.row))]
            else:
                cuts = np.searchsorted(profile.starts()[rows], lineup.start[firsts]) + rows.start
            self._rows.append([*pairwise([rows.start, *np.sort(cuts).tolist(), rows.stop])])

    def __len__(self) -> int:
        """No more than the frames of any one process."""
        return len(self._lengths)

    def per_frame(self, summation: Summation) -> PerFrame:
        """It needs two stretches or more."""
        index, length, finish = summation
        weights = self._selection.weights
        total = finish(np.zeros(length, np.int64)).astype(np.float64)
        # With many names, fresh arrays for each stretch would cost more than the sums.
        squares, present, before, now = (np.zeros_like(total) for _ in range(4))
        lengths = self._lengths.tolist()
        for stretch, frames in enumerate(lengths):
            parts = [slice(*rows[stretch]) for rows in self._rows]
            indices = np.concatenate([index[part] for part in parts])
            sums = finish(
                sum_by(indices, np.concatenate([weights[part] for part in parts]), length)
            )
            total += sums
            present += sums != 0
            np.divide(sums, frames, out=now)
            # From one stretch to the next, so that a step from menu to game is not taken for noise.
            if stretch:
                before -= now
                squares += np.square(before, out=before)
            before, now = now, before
        steps = len(lengths) - 1
        # Successive differences overlap, which costs a third of their degrees of freedom.
        freedom = max(1, 2 * steps / 3)
        return PerFrame(total / self.frames, squares / 2 / steps / len(lengths), freedom, present)

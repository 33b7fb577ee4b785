"""How often zones ran, and how long each run took."""

from collections.abc import Sequence

import numpy as np

from proflens.analysis.grouping import Grouping
from proflens.analysis.quantiles import PERCENTS, Tally, rank_of
from proflens.analysis.selection import Selection
from proflens.model.arrays import Floats, Integers, constant
from proflens.model.sums_kernel import sum_by

STATISTICS = ("count", "mean", "median", "p95", "p99", "max")


class Durations:
    """Of the visible zones that pass the filters, grouped by their locations."""

    def __init__(self, selection: Selection, grouping: Grouping) -> None:
        self._selection = selection
        stacks, nodes = selection.profile.stacks, selection.profile.events.stack
        self._nodes = nodes if selection.passes is None else nodes * selection.passes
        self._group_of_node = grouping.of_visible_locations(selection)[stacks.location]
        by_node = sum_by(self._nodes, constant(1, len(nodes)), len(stacks))
        self.counts = sum_by(self._group_of_node, by_node, grouping.size)
        self.counts[0] = 0

    def statistics(self, groups: Integers) -> Sequence[Integers | Floats]:
        """A column for each of `STATISTICS`, with a row for each of `groups`."""
        durations, tick = (
            self._selection.clipped.duration,
            self._selection.profile.zone_tables().tick,
        )
        row_of_group = np.full(len(self.counts), -1, np.int32)
        row_of_group[groups] = np.arange(len(groups))
        row_of_group[0] = -1
        counts = self.counts[groups]
        tally = Tally(self._nodes, row_of_group[self._group_of_node], durations, counts, tick)
        ranks = np.array([rank_of(percent, counts) for percent in PERCENTS])
        return [counts, tally.sums() / np.maximum(counts, 1), *tally.at(ranks)]

"""The time on each path of zones inside a frame, and what is usual there."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import grouping_of
from proflens.analysis.quantiles import Runs, rank_of, rows_of_runs
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.sweep_kernel import parents_of
from proflens.analysis.zones.variation import USUAL_PERCENT, usual_of
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.stack_kernel import StackBuilder
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import Category
from proflens.model.zone_log import node_depths


class PathCosts(NamedTuple):
    """A column for each path. Path 0 is the frame itself, and parents precede their children."""

    total: Integers
    own: Integers
    calls: Integers

    def padded(self, length: int) -> "PathCosts":
        return PathCosts(*(np.pad(column, (0, length - len(column))) for column in self))


class Comparison(NamedTuple):
    parent: Indices
    name: Category
    actual: PathCosts
    usual: PathCosts
    longest: Integers
    """The longest single call."""
    first_seen: Integers
    """Orders the paths as the frame entered them, with those that it lacks last."""


class _Zones(NamedTuple):
    """The zones of some frames."""

    frame: Integers
    path: Indices
    costs: PathCosts
    """A hidden zone has only its own time, on its parent's path."""


class UsualFrame:
    """The usual cost of each path in some frames of a thread. Absence counts as 0."""

    def __init__(self, times: FrameTimes, thread: int, numbers: Integers) -> None:
        self._times, self._frames = times, times.threads[thread]
        selection = times.selection
        self._group_of_location = grouping_of(selection).of_visible_locations(selection)
        self._paths = StackBuilder()
        numbers = numbers[numbers < len(self._frames.row)]
        zones = self._zones_in(numbers)
        count = self._paths.count
        pairs, pair_of_zone = np.unique(zones.frame * count + zones.path, return_inverse=True)
        path = (pairs % count).astype(np.int32)
        present = np.bincount(path, minlength=count)
        ranks = (rank_of(USUAL_PERCENT, len(numbers)) - (len(numbers) - present))[None]
        each = np.arange(count, dtype=np.int32)
        sums = (sum_by(pair_of_zone.astype(np.int32), column, len(pairs)) for column in zones.costs)
        self._usual = PathCosts(*(Runs(path, each, s, present).at(ranks)[0] for s in sums))
        self.duration = self._usual.total.item(0)
        start = self._frames.start
        self.delay = usual_of(start[numbers] - times.lineup.start[numbers])
        """How long after the first thread this one starts a frame."""
        self.interval = usual_of(np.diff(start)[numbers[numbers > 0] - 1])
        """From the start of one frame to that of the next."""

    def compare(self, number: int) -> Comparison:
        zones = self._zones_in(np.array([number]))
        parent, label = self._paths.in_order_made()
        count = len(parent)
        longest, first_seen = np.zeros(count, np.int64), np.arange(count) + len(zones.path)
        np.maximum.at(longest, zones.path, zones.costs.total)
        np.minimum.at(first_seen, zones.path, np.arange(len(zones.path)))
        profile, locations = self._times.profile, self._times.selection.locations
        frame_node = profile.events.stack[self._frames.row[number]]
        label[0] = locations.name.codes[profile.stacks.location[frame_node]]
        return Comparison(
            parent,
            Category(label, locations.name.names),
            PathCosts(*(sum_by(zones.path, column, count) for column in zones.costs)),
            self._usual.padded(count),
            longest,
            first_seen,
        )

    def _zones_in(self, numbers: Integers) -> _Zones:
        times, profile = self._times, self._times.profile
        first = self._frames.row[numbers]
        lengths = self._frames.stop_row[numbers] - first
        rows = rows_of_runs(first, lengths)
        frame = np.repeat(np.arange(len(numbers)), lengths)
        nodes, depth_of_node = profile.events.stack[rows], node_depths(profile)
        depth = depth_of_node[nodes] - depth_of_node[profile.events.stack[first]][frame]
        label = self._group_of_location[profile.stacks.location[nodes]] * (depth > 0)
        path = self._paths.add_from_tree(
            parents_of(depth + np.int32(1)),
            np.append(np.int32(0), label),
            np.arange(1, len(rows) + 1, dtype=np.int32),
            constant(0, len(rows)),
        )
        is_shown = ((label != 0) | (depth == 0)).astype(np.int64)
        own = times.own[rows].astype(np.int64)
        return _Zones(frame, path, PathCosts(times.totals[rows] * is_shown, own, is_shown))

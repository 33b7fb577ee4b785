"""How long the runs of one zone took."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.quantiles import Spread, spread_of
from proflens.analysis.selection import Selection
from proflens.analysis.zones.landmarks import Spot
from proflens.analysis.zones.lanes import lanes_of, node_names
from proflens.model.arrays import Integers

_MOST_BINS = 48


class Histogram(NamedTuple):
    runs: int
    spread: Spread
    edges: Integers
    """Each bin is about as many times wider than the one before, as durations have long tails."""
    counts: Integers
    longest: Spot


def zone_histogram(selection: Selection, name: str) -> Histogram | None:
    """Of the zones of that name that pass the filters, if there are any."""
    profile, zones, lane = selection.profile, selection.profile.zone_tables(), lanes_of(selection)
    is_named = np.array([each == name for each in selection.locations.name.names])
    is_chosen = (is_named[node_names(selection)] & (lane.of_node >= 0))[profile.events.stack]
    if selection.passes is not None:
        is_chosen &= selection.passes
    rows = np.flatnonzero(is_chosen)
    if not len(rows):
        return None
    durations = selection.clipped.duration[rows]
    row, tick = rows.item(durations.argmax()), zones.tick
    thread = next(i for i, each in enumerate(zones.threads) if row < each.rows.stop)
    longest = Spot(
        thread,
        lane.of_node.item(profile.events.stack[row]),
        profile.starts().item(row),
        zones.duration.item(row),
    )
    durations.sort()
    # Whole ticks, or some bins could hold no duration at all.
    least, stop = durations.item(0) // tick, durations.item(-1) // tick + 1
    steps = np.geomspace(max(least, 1), stop, _MOST_BINS + 1)[1:-1].astype(np.int64)
    edges = np.unique([least, *np.clip(steps, least, stop).tolist(), stop]) * tick
    counts = np.diff(np.searchsorted(durations, edges))
    return Histogram(len(rows), spread_of(durations), edges, counts, longest)

"""Which allocations and samples of a recording fell in a range of its frames."""

from collections.abc import Iterator

import numpy as np

from proflens.analysis.moments import Period
from proflens.analysis.zones.framing import frames_of, lineups_of
from proflens.analysis.zones.windows import frame_numbers, period_of_frames
from proflens.model.arrays import Mask
from proflens.model.profile import ProfileData
from proflens.model.query import Query

NUMBERING = ("frames", "skip")
_HEAP_TICK = 1000


def on_clock_of(part: ProfileData, period: Period) -> Period:
    """An allocation's time is rounded down, which must not take it out of its frame."""
    if part.kind != "heap" or period.start == period.stop:
        return period
    return Period(period.start // _HEAP_TICK * _HEAP_TICK, period.stop)


def frame_periods(part: ProfileData, query: Query) -> Iterator[Period]:
    """For each process, from the start of its first selected frame to the end of its last."""
    zones = part.part("zones")
    lineups = lineups_of(zones, query)
    numbers = frame_numbers(zones, query, max(len(lineup.start) for lineup in lineups))
    return (on_clock_of(part, period_of_frames(lineup, numbers)) for lineup in lineups)


def in_frames(part: ProfileData, query: Query) -> Mask:
    events, starts = part.events, part.starts()
    first, stop = np.array([*frame_periods(part, query)]).T
    passes: Mask = (first[events.source] <= starts) & (starts < stop[events.source])
    if events.labels and any(b.low == b.high is not None for b in query.values_of("frames")):
        # The times of a run of waiting samples are estimates, but their zones are known.
        zones = part.part("zones")
        pairs = zip(zones.zone_tables().threads, frames_of(zones, query), strict=True)
        framed = {thread.name for thread, frames in pairs if len(frames.row)}
        threads = events.categories["thread"]
        has_frames = np.array([name in framed for name in threads.names])[threads.codes]
        is_outside = np.array([not path for path in events.labels.sets])[events.labels.codes]
        passes &= ~(has_frames & is_outside)
    return passes

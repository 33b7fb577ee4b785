"""Instants and periods of a profile, and the weight that is live in them."""

from typing import NamedTuple

import numpy as np

from proflens.model import limits
from proflens.model.amounts import Moment, Range, Share
from proflens.model.arrays import Counts, Integers, Mask
from proflens.model.errors import QueryError
from proflens.model.levels import in_one_scale, live_after_each, lives_of
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.tables import NEVER


class Period(NamedTuple):
    """Half-open, in nanoseconds."""

    start: int
    stop: int

    def holds(self, values: Counts) -> Mask:
        return (self.start <= values) & (values < self.stop)

    def edges(self, points: int) -> Integers:
        """The bounds of that many equal parts, or of fewer if it is too short."""
        if not isinstance(points, int | np.integer) or points < 1:
            raise QueryError(f"a chart needs at least 1 point, not {points}")
        limits.RESULT_ROWS.check(points)
        length = self.stop - self.start
        points = min(points, length)
        return np.array([self.start + length * i // points for i in range(points + 1)])


def peak_row(profile: ProfileData) -> int | None:
    """The event that first takes the whole profile to its highest live total."""
    if "peak row" not in profile.cache:
        weights, _ = in_one_scale(profile, profile.events.weights[profile.metrics[0].weight])
        live = live_after_each(lives_of(profile), weights)
        profile.cache["peak row"] = int(live.argmax()) if len(live) else None
    row: int | None = profile.cache["peak row"]
    return row


def time_of(profile: ProfileData, moment: Moment) -> int:
    """The end is just past the last event, so that a period up to it leaves nothing out."""
    if isinstance(moment, int):
        return moment
    if moment == "peak":
        row = peak_row(profile)
        return 0 if row is None else int(profile.starts()[row])
    share = moment.fraction if isinstance(moment, Share) else 1
    duration = profile.duration or 0
    return duration + 1 if share == 1 else round(duration * share)


def period_of(profile: ProfileData, bounds: Range[Moment]) -> Period:
    """Also serves for sizes and lifetimes, whose bounds are plain numbers."""
    low, high = bounds.low, bounds.high
    period = Period(
        0 if low is None else time_of(profile, low) + (not bounds.includes_low),
        NEVER if high is None else time_of(profile, high) + bounds.includes_high,
    )
    if period.start > period.stop:
        raise QueryError("a range must not end before it starts")
    return period


def window_of(profile: ProfileData, query: Query) -> Period:
    """The part of the profile between `--from` and `--until`."""
    end = time_of(profile, "end")
    start = max([0, *(time_of(profile, moment) for moment in query.values_of("from_"))])
    stop = min([end, *(time_of(profile, moment) for moment in query.values_of("until"))])
    if start >= stop:
        raise QueryError(
            f"no time is left between --from and --until; the profile lasts {end / 1e9:.3g} s"
        )
    return Period(start, stop)


def live_at(profile: ProfileData, moment: Moment) -> Mask:
    lives = lives_of(profile)
    if moment == "peak":
        last = peak_row(profile) or 0
        is_live = lives.end_order > last
    else:
        time = time_of(profile, moment)
        last = int(np.searchsorted(lives.start, time, side="right")) - 1
        is_live = lives.end > time
        if moment == "end" and len(profile.sources) > 1:
            # Each process has its own end.
            ends = [time if source.end is None else source.end for source in profile.sources]
            is_live = lives.end > np.array(ends)[profile.events.source]
    is_live[last + 1 :] = False
    return is_live

"""How long frames or zones took, as a rule's gauge."""

import math
from typing import Self

import numpy as np

from proflens.analysis.budgets.gauge import BLAMED_ROWS, Blamed, Gauge
from proflens.analysis.quantiles import PERCENTS, rank_of
from proflens.analysis.selection import Selection
from proflens.analysis.significance import LEAST_TIME_CHANGE, exceeds_count, one_sided_limit
from proflens.analysis.zones.causes import Investigator
from proflens.analysis.zones.frame_times import FrameTimes, framed_sources
from proflens.analysis.zones.framing import outermost_names
from proflens.model.arrays import Integers
from proflens.model.budget import DURATIONS
from proflens.model.errors import QueryError
from proflens.model.patterns import exactly
from proflens.model.profile import ProfileData
from proflens.model.query import Query


class _Durations(Gauge):
    unit = "nanoseconds"

    def _measure(self, durations: Integers) -> None:
        self._durations, self.is_empty = durations, len(durations) == 0
        self.metric = self.query.metric or ""
        self._percent = dict(zip(DURATIONS[1:], PERCENTS, strict=True)).get(self.metric)
        if self.is_empty or self._percent is None:
            self.value = float(durations.sum() / max(len(durations), 1))
        else:
            rank = rank_of(self._percent, len(durations))
            self.value = np.partition(durations, rank).item(rank)

    def exceeds(self, old: Self, limit: float, normalise: bool, tests: int) -> bool:
        before, after = old._durations, self._durations
        bar = max(limit, old.value * (1 + LEAST_TIME_CHANGE))
        if self.value <= bar:
            return False
        if old.is_empty:
            return True
        if self._percent is None:
            variance = after.var() / len(after) + before.var() / len(before)
            return bool(self.value - bar > math.sqrt(one_sided_limit(tests) * variance))
        # If nothing changed, as large a share of this run reaches the bar as of the old one did.
        reached = len(before) - rank_of(self._percent, len(before))
        count = int(np.count_nonzero(after > bar))
        return exceeds_count((reached, 1 / len(before)), (count, 1 / len(after)), tests)


class FrameDurations(_Durations):
    """Of the frames of every selected process."""

    def __init__(self, profile: ProfileData, query: Query) -> None:
        super().__init__(profile, query)
        query = query.measuring(None)
        sources = framed_sources(profile, query)
        self._times = [FrameTimes(profile, query)]
        for source in sources[1:]:
            own = query.where({"process": exactly(profile.sources[source].label)})
            self._times.append(FrameTimes(profile, own))
        if not framed_sources(profile, query.only("frame_zone", "frame_level")):
            raise QueryError(
                "there are no frames; name their zone with frame_zone, or pick zones with where. "
                f"The outermost are {outermost_names(profile) or 'none'}"
            )
        self._measure(np.concatenate([each.durations[each.numbers] for each in self._times]))

    def blamed(self, limit: float) -> list[Blamed]:
        rows = []
        for times in self._times:
            durations = times.durations[times.numbers]
            worst = times.numbers[_longest(durations, limit)]
            process = f" of {self.profile.sources[times.source].label}" * (len(self._times) > 1)
            for found in map(Investigator(times).finding, worst.tolist()):
                name = f"frame {found.index}{process}"
                rows.append(
                    Blamed(
                        name, None, None, found.duration, note=found.cause or "", start=found.start
                    )
                )
        return sorted(rows, key=lambda row: -row.value)[:BLAMED_ROWS]


class ZoneDurations(_Durations):
    """Of the zones that `where` picks, each with all that is inside it."""

    def __init__(self, profile: ProfileData, query: Query) -> None:
        super().__init__(profile, query)
        selection = Selection(profile, query.measuring("count"))
        self._rows = np.flatnonzero(selection.weights)
        self._measure(selection.clipped.duration[self._rows].astype(np.int64))

    def blamed(self, limit: float) -> list[Blamed]:
        profile, longest = self.profile, _longest(self._durations, limit)
        return [
            Blamed(
                profile.locations.name.text(profile.stacks.location[profile.events.stack[row]]),
                None,
                None,
                self._durations.item(at),
                start=profile.starts().item(row),
            )
            for at, row in zip(longest.tolist(), self._rows[longest].tolist(), strict=True)
        ]


def _longest(durations: Integers, limit: float) -> Integers:
    over = np.flatnonzero(durations > limit)
    if len(over) > BLAMED_ROWS:
        over = over[durations[over] >= np.partition(durations[over], -BLAMED_ROWS)[-BLAMED_ROWS]]
    return over[np.argsort(-durations[over], kind="stable")[:BLAMED_ROWS]]

"""The total of a metric, as a rule's gauge."""

from functools import cached_property
from typing import Self

import numpy as np

from proflens.analysis.budgets.gauge import BLAMED_ROWS, Blamed, Gauge
from proflens.analysis.diff import aligned_groupings
from proflens.analysis.filtering import SETTINGS
from proflens.analysis.grouping import grouping_of
from proflens.analysis.pairing import check_comparable
from proflens.analysis.rank import largest, own_costs
from proflens.analysis.selection import Selection
from proflens.analysis.significance import Judge
from proflens.model.errors import QueryError
from proflens.model.profile import Noise, ProfileData
from proflens.model.query import Query

# These pick code. The other filters pick the part of the run that a share is of.
_PICKING = ("where", "focus", "ignore", "stack", "ignore_stack", "zone", "label", "ignore_label")
# With a chance of 95%, this many samples' worth leaves at least one.
_FEWEST_SAMPLES = 3


class Amount(Gauge):
    def __init__(self, profile: ProfileData, query: Query) -> None:
        super().__init__(profile, query)
        self._selection = selection = Selection(profile, query)
        self.metric, self.unit = selection.metric.name, selection.metric.unit
        self._judges: dict[Amount, Judge] = {}
        if query.by:
            grouping_of(selection)  # Refuses a wrong one now, not on the day that the rule fails.
        total = selection.total()
        self.value, self.error = total.value.item(), total.errors()[0]
        self.is_empty = not self.value and not self._has_events()

    def whole(self) -> float:
        return self._whole

    @cached_property
    def _whole(self) -> float:
        if not self.query.without(*SETTINGS).filters:
            raise QueryError("a share needs a filter that picks part of the profile")
        picks = self.query.only(*_PICKING).filters
        query = self.query.without(*_PICKING) if picks else self.query._replace(filters=())
        whole: float = Selection(self.profile, query).total().value.item()
        return whole

    def check_resolves(self, limit: float) -> None:
        metric, step = self._selection.metric, self._selection.coarsest_step
        if metric.noise == Noise.SAMPLED and step > 1 and limit < _FEWEST_SAMPLES * step:
            raise QueryError(
                f"one sample stands for {step:,.0f} {self.unit}, which is too coarse for "
                "this limit; sample more densely, or raise the limit"
            )

    def blamed(self, limit: float) -> list[Blamed]:
        grouping = grouping_of(self._selection)
        own = own_costs(self._selection, grouping)
        rows = largest(own, np.flatnonzero(own), grouping.key, BLAMED_ROWS)
        return [Blamed(*key[:3], own.item(row)) for row, key in rows]

    def as_of(self, old: Self, normalise: bool) -> float:
        return old.value * self._length_beside(old, normalise)

    def knows_noise(self, old: Self) -> bool:
        return self._judge_since(old).noise != Noise.UNKNOWN

    def exceeds(self, old: Self, limit: float, normalise: bool, tests: int) -> bool:
        length = self._length_beside(old, normalise)
        return self._judge_since(old).has_grown(limit - old.value * length, length, tests)

    def blamed_since(self, old: Self, limit: float, normalise: bool) -> list[Blamed]:
        sides = old._selection, self._selection
        keys, groupings = aligned_groupings(*sides, exact_names=False)
        before, after = map(own_costs, sides, groupings)
        before = before * self._length_beside(old, normalise)
        growth = after - before
        rows = largest(growth, np.flatnonzero(growth > 0), keys, BLAMED_ROWS)
        return [Blamed(*key[:3], after.item(row), before.item(row)) for row, key in rows]

    def _length_beside(self, old: Self, normalise: bool) -> float:
        """How many times as long this run is, in frames or, if normalising, in all its cost."""
        check_comparable(old._selection, self._selection)
        if frames := self._judge_since(old).frames:
            if normalise:
                raise QueryError("zones are compared per frame, so normalise makes no sense")
            return frames[1] / frames[0]
        return self.whole() / old.whole() if normalise and self.whole() and old.whole() else 1

    def _judge_since(self, old: Self) -> Judge:
        """It keeps the frames that it has found."""
        return self._judges.setdefault(old, Judge(old._selection, self._selection))

    def _has_events(self) -> bool:
        """Nothing may be live at the end, where much was allocated."""
        metric = self._selection.metric
        widest = next((m for m in self.profile.metrics if m.weight == metric.weight), metric)
        passes = Selection(self.profile, self.query.measuring(widest.name)).passes
        return len(self.profile.events) > 0 if passes is None else bool(passes.any())

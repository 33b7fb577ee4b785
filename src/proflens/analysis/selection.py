"""Applies a query to a profile: which events count, and what they weigh."""

from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.filtering import (
    SETTINGS,
    check_usable,
    hidden_locations,
    passing_events,
    renamed_locations,
)
from proflens.analysis.moments import period_of
from proflens.analysis.paths_kernel import innermost_visible
from proflens.analysis.zones.frame_events import NUMBERING, in_frames
from proflens.analysis.zones.windows import WINDOWING, Clipped, Window, clipped, rows_in, windows_of
from proflens.model.amounts import Range
from proflens.model.arrays import Counts, Floats, Indices, Integers, Mask, sum_of
from proflens.model.errors import QueryError
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.query import Query
from proflens.model.sums_kernel import sum_where
from proflens.model.tables import Locations
from proflens.model.variance import joined


class Estimate(NamedTuple):
    """Amounts in a metric's unit."""

    value: NDArray[Any]
    """Integers where the amounts are exact counts."""
    variance: Floats | None
    """From sampling. None if it is not known."""

    def take(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], None if self.variance is None else self.variance[index])

    def errors(self) -> list[float | None]:
        """One standard error for each amount."""
        if self.variance is None:
            return [None] * len(self.value)
        errors: list[float | None] = np.sqrt(self.variance).tolist()
        return errors


class Summation(NamedTuple):
    """Weights are added up by each event's `index`, and `finish` is applied to the sums."""

    index: Indices  # type: ignore[assignment]
    length: int
    finish: Callable[[Integers], Integers]


class Selection:
    def __init__(self, profile: ProfileData, query: Query) -> None:
        self.profile = profile
        self.query = query
        self.metric = metric_of(profile, query)
        self.hidden = hidden_locations(profile.locations, query)
        apart = (*SETTINGS, *WINDOWING) if profile.zones else (*SETTINGS, *NUMBERING)
        self._filters = list(query.without(*apart).filters)
        for bounds in product(query.values_of("from_"), query.values_of("until")):
            period_of(profile, Range(*bounds))  # Refuses a window that runs backwards.
        if self.metric.only:
            self._filters.append(self.metric.only)
        check_usable(profile, [*query.filters, *self._filters])

    @cached_property
    def locations(self) -> Locations:
        """As rows are named. Filters see the profile's own."""
        return renamed_locations(self.profile, self.query)

    @cached_property
    def windows(self) -> list[Window] | None:
        """For zones, the part of each thread that counts. None if it all does."""
        return windows_of(self.profile, self.query) if self.profile.zones else None

    @cached_property
    def clipped(self) -> Clipped:
        """For zones, their times inside the windows."""
        if self.windows:
            return clipped(self.profile, self.windows)
        return Clipped(self.profile.events.weights["time"], self.profile.zone_tables().duration)

    @cached_property
    def passes(self) -> Mask | None:
        """Which events count. None if they all do."""
        masks = self._masks()
        first = next(masks, None)
        return None if first is None else reduce(np.logical_and, masks, first)

    @cached_property
    def weights(self) -> Counts:
        """Of every event; 0 for those that are filtered out."""
        return self._unfiltered if self.passes is None else self._unfiltered * self.passes

    @cached_property
    def _unfiltered(self) -> Counts:
        if self.windows and self.metric.unit == "nanoseconds":
            return self.clipped.own
        return self.profile.events.weights[self.metric.weight]

    @cached_property
    def innermost_of_node(self) -> Indices:
        stacks = self.profile.stacks
        if self.hidden is None:
            return stacks.location
        return innermost_visible(stacks.parent, stacks.location, self.hidden.view(np.uint8))

    @cached_property
    def innermost_of_event(self) -> Indices:
        return self.innermost_of_node.take(self.profile.events.stack)

    @cached_property
    def coarsest_step(self) -> float:
        """The most that one sample stands for, in the metric's unit."""
        metric, profile = self.metric, self.profile
        if profile.merged:
            return profile.merged.named_tallies()[metric.name].coarsest or 1
        return metric.quantum * (max(s.scale for s in profile.sources) if metric.scaled else 1)

    def measure(self, add_up: Callable[[Counts], Integers]) -> Estimate:
        """Runs a summation over the integer weights of each scale, and scales its results last."""
        return self._measure(self.weights, add_up)

    def total(self) -> Estimate:
        cache = {} if self.query.filters else self.profile.cache
        if self.metric not in cache:
            passes = self.passes
            cache[self.metric] = self._measure(
                self._unfiltered,
                lambda weights: np.array(
                    [
                        sum_of(weights)
                        if passes is None
                        else sum_where(weights, passes.view(np.uint8))
                    ]
                ),
            )
        total: Estimate = cache[self.metric]
        return total

    def _masks(self) -> Iterator[Mask]:
        profile = self.profile
        for chosen in self._filters:
            yield passing_events(profile, chosen, lambda: self.innermost_of_event)
        if self.windows:
            yield rows_in(profile, self.windows)
        if not profile.zones and self.query.only(*NUMBERING).filters:
            yield in_frames(profile, self.query)
        if self.hidden is not None and not self.metric.is_inherited:
            yield (~self.hidden)[profile.stacks.location].take(profile.events.stack)

    def _measure(self, weights: Counts, add_up: Callable[[Counts], Integers]) -> Estimate:
        sampling = [(each.scale, each.sample_rate or 0) for each in self.profile.sources]
        source = self.profile.events.source
        kinds = dict.fromkeys(sampling)
        is_sampled = self.metric.noise == Noise.SAMPLED
        value: Any = 0
        variance: Any = 0
        for scale, rate in kinds:
            is_alike = np.array([other == (scale, rate) for other in sampling])
            sums = add_up(weights if len(kinds) == 1 else weights * is_alike[source])
            scale = scale if self.metric.scaled else 1
            value = value + sums * scale
            # Each unit is picked with chance `rate`, so a count of samples is binomial.
            spread = float(scale) ** 2 * (1 - rate) * self.metric.quantum * is_sampled
            variance = variance + np.abs(sums) * spread
        if self.metric.variance:
            columns = (self.profile.events.weights[name] for name in self.metric.variance)
            passes = self.passes
            variance = joined(*(add_up(c if passes is None else c * passes) for c in columns))
        return Estimate(value, None if self.metric.noise == Noise.UNKNOWN else variance)


def metric_of(profile: ProfileData, query: Query) -> Metric:
    fitting = (m for m in profile.metrics if m.groupings and query.by in m.groupings)
    name = query.metric or ("live" if query.at else next(fitting, profile.metrics[0]).name)
    metric = next((metric for metric in profile.metrics if metric.name == name), None)
    if metric is None:
        names = ", ".join(metric.name for metric in profile.metrics)
        raise QueryError(f"this file has no metric {name!r}; use {names}")
    if query.at is None:
        return metric
    if name != "live":
        raise QueryError(f"--at goes with the metric live, not {name}; there is also --live-at")
    return metric._replace(only=query.at)

"""The sampler's call trees, of all three generations, as a profile."""

from dataclasses import replace

import numpy as np

from proflens.formats.counts import SHORTEST_PERIOD, with_likely_noise
from proflens.formats.truffle.document import LARGEST_SUM, UNKNOWN_NAME, Document, Listed
from proflens.formats.truffle.fields import MILLISECOND, Field, Role
from proflens.formats.truffle.tiers import STATES, split_by_tier
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, Mask, constant, number_rows
from proflens.model.errors import InputError
from proflens.model.problems import ProblemLog
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.samples import PERIODS, SAMPLES, UNKNOWN_TIER, in_time_order
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.sums_kernel import sum_by, sum_subtrees
from proflens.model.tables import Category, Events, Source

_USUAL_TIERS = 3


def profile_of(document: Document, problems: ProblemLog) -> ProfileData:
    trees = _Trees(document, problems)
    trees.check_sums()
    periods = trees.periods()
    sources = tuple(Source(f"context {n}", period or 1) for n, period in enumerate(periods))
    events, tier_totals = trees.added_up(trees.own_by_tier), trees.tier_totals()
    profile = ProfileData(
        "truffle",
        "samples",
        trees.locations,
        trees.stacks,
        events,
        sources or (Source("context 0"),),
        _metrics(periods, events.weights["samples"]),
        details={
            "tool": "cpusampler",
            "generation": trees.generation(tier_totals is not None),
            "version": document.values(Field.VERSION, [0])[0],
            "period": periods[0] if len(set(periods)) == 1 else periods,
            "contexts": len(periods),
            "sample_count": [None if n < 0 else n for n in trees.sample_counts.tolist()],
        },
        tier_totals=tier_totals,
    )
    timed = trees.timed()
    return profile if timed is None else _with_times(profile, *timed)


def _metrics(periods: list[float | None], hits: Integers) -> tuple[Metric, ...]:
    """The sampler always gives a period that it can keep, so other hits were converted."""
    if not all(periods):
        return (with_likely_noise(SAMPLES, hits),)
    if any(period and period < SHORTEST_PERIOD for period in periods):
        return (PERIODS._replace(noise=Noise.UNKNOWN, is_floor=False),)
    return SAMPLES, PERIODS


class _Trees:
    """Its columns have an entry for each row of the document."""

    def __init__(self, document: Document, problems: ProblemLog) -> None:
        self._document, self._problems = document, problems
        role, parent = document.role, document.parent
        self._is_node: Mask = role == Role.NODE
        is_thread, is_context = role == Role.THREAD, role == Role.CONTEXT
        # Generation A has no list of contexts: the document is the only one.
        has_period = document.values(Field.PERIOD, [0]) != [None]
        self._is_oldest = is_context[0] = has_period or 0 in parent[is_thread]
        self._contexts = np.flatnonzero(is_context)
        self._source = _number_of_last(is_context)
        self.sample_counts = document.column(Field.SAMPLE_COUNT, -1)[self._contexts]

        names = document.values(Field.THREAD, np.flatnonzero(is_thread).tolist())
        codes, self._threads = Category.of(str(name or UNKNOWN_NAME) for name in names)
        limits.THREADS.check(len(self._threads))
        self._thread = np.append(codes, np.int32(0))[_number_of_last(is_thread)]

        self.locations, location = document.locations(self._is_node)
        builder, rows = StackBuilder(len(document)), np.arange(len(document), dtype=np.int32)
        self._stack = builder.add_from_tree(parent, location, rows, constant(0, len(rows)))
        self.stacks = builder.stacks(self._stack)
        limits.STACK_DEPTH.check(int(depths(self.stacks.parent).max()))

        self._own = document.column(Field.SELF_HIT_COUNT) * self._is_node
        self._total = sum_subtrees(parent, self._own)
        if self._is_oldest:
            own = document.by_state(Field.SELF_INTERPRETED_HIT_COUNT, Field.SELF_COMPILED_HIT_COUNT)
            self._tiered = document.by_state(Field.INTERPRETED_HIT_COUNT, Field.COMPILED_HIT_COUNT)
            self._tiers = list(STATES)
        else:
            own = document.counts(Field.SELF_TIER_COUNT)
            self._tiered = document.counts(Field.TIER_COUNT)
            highest = max(each.tier.max(initial=_USUAL_TIERS - 1) for each in (own, self._tiered))
            self._tiers = list(map(str, range(highest + 1)))
        self._unknown = len(self._tiers)
        self._has_tiers = bool(own.value.any() or self._tiered.value.any() or not self._own.any())
        self.own_by_tier = split_by_tier(self._own, own, self._unknown, problems)

    def periods(self) -> list[float | None]:
        """Of each context, in nanoseconds."""
        periods: list[float | None] = []
        for period in self._document.values(Field.PERIOD, self._contexts.tolist()):
            if isinstance(period, str) or not 0 <= (period or 0) * self._most_time <= LARGEST_SUM:
                raise InputError(f"the period cannot be {period!r:.40} milliseconds")
            exact = round((period or 0) * MILLISECOND, 6)
            periods.append((int(exact) if exact == int(exact) else exact) or None)
        # Sums are taken once for each period.
        limits.THREADS.check(len(set(periods)))
        return periods

    @property
    def _most_time(self) -> int:
        return max(self._total.item(0), 1) * MILLISECOND

    def check_sums(self) -> None:
        written = self._document.column(Field.HIT_COUNT, -1)
        if wrong := np.count_nonzero((written >= 0) & (written != self._total)):
            message = f"hit_count is not the sum of the self counts in {wrong:,} nodes"
        elif not (self._is_oldest or self._document.damage) and np.any(
            (self.sample_counts >= 0) & (self.sample_counts != self._total[self._contexts])
        ):
            message = "sample_count is not the sum of the self counts"
        else:
            return
        self._problems.add("counts", f"{message}; the self counts are used")

    def tier_totals(self) -> Events | None:
        """Before GraalVM 25, `tier_count` repeats the self counts, so it must prove itself."""
        row, tier, value = self._tiered
        if not np.array_equal(sum_by(row, value, len(self._total)), self._total * self._is_node):
            return None
        # Taking a node's counts off its parent leaves just the top node's in any subtree's sum.
        parent = self._document.parent[row]
        taken_off = Listed(parent, tier, -value * self._is_node[parent])
        return self.added_up(self._tiered.and_then(taken_off))

    def generation(self, has_tier_totals: bool) -> str:
        if self._is_oldest:
            return "A"
        has_calls = np.any(self._total * self._is_node != self._own)
        if self._document.damage or not has_calls or not len(self._tiered.row):
            return "B or C"
        return "C" if has_tier_totals else "B"

    def added_up(self, parts: Listed) -> Events:
        """One event for each context, thread, stack and tier."""
        row, tier, value = parts
        columns = self._source[row], self._thread[row], self._stack[row], tier
        number, examples = number_rows(*columns)
        sums = sum_by(number, value, len(examples))
        examples = examples[sums != 0]
        return self._events(row[examples], tier[examples], sums[sums != 0])

    def timed(self) -> tuple[Events, int] | None:
        """One event for each sample, and the time of the first."""
        row, _, time = self._document.counts(Field.SELF_HIT_TIMES)
        if not len(row):
            return None
        is_complete = np.array_equal(np.bincount(row, minlength=len(self._own)), self._own)
        if not is_complete or time.max() > LARGEST_SUM // MILLISECOND:
            self._problems.add("hit-times", "the hit times do not fit the counts, and are left out")
            return None
        parts = self.own_by_tier
        is_only_tier = parts.value == self._own[parts.row]
        tier = np.full(len(self._own), self._unknown, np.int32)
        tier[parts.row[is_only_tier]] = parts.tier[is_only_tier]
        first = int(time.min())
        events = self._events(row, tier[row], np.ones(len(row), np.int64))
        events = replace(events, start=(time - first) * MILLISECOND)
        return in_time_order(events), first * MILLISECOND

    def _events(self, row: Indices, tier: Indices, samples: Integers) -> Events:
        categories = {"thread": Category(self._thread[row], self._threads)}
        if self._has_tiers:
            # Every table of events shares the one list of names.
            if UNKNOWN_TIER not in self._tiers and self._unknown in tier:
                self._tiers.append(UNKNOWN_TIER)
            categories["tier"] = Category(tier, self._tiers)
        return Events(
            self._stack[row], {"samples": samples}, self._source[row], categories=categories
        )


def _number_of_last(is_counted: Mask) -> Indices:
    """Rows are in the order they start, so a node belongs to the last thread before it."""
    return np.maximum(np.cumsum(is_counted, dtype=np.int32) - 1, 0)


def _with_times(profile: ProfileData, timed: Events, origin: int) -> ProfileData:
    assert timed.start is not None
    events, details = profile.events, dict(profile.details)
    scales = np.array([source.scale for source in profile.sources], np.float64)
    # The last sample lasts for a period too.
    duration = int(timed.start[-1]) + max(round(scales[timed.source[-1]]), 1)
    if PERIODS in profile.metrics:
        times = events.weights["samples"] * scales[events.source]
        busiest = np.bincount(events.categories["thread"].codes, times).max()
        details["coverage"] = min(float(busiest) / duration, 1.0)
    return replace(
        profile, timed_events=timed, duration=duration, clock_origin=origin, details=details
    )

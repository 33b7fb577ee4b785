"""What costs most: each group's own and inclusive cost."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.grouping import Grouping, Key, grouping_of
from proflens.analysis.idle import idle_locations
from proflens.analysis.selection import Estimate, Selection, Summation
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.tiers import Tiers, by_own_tier, by_total_tier, tier_names, tiers_of_rows
from proflens.analysis.zones.durations import STATISTICS, Durations
from proflens.model.arrays import Integers
from proflens.model.background import Background
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.sums_kernel import sum_by, sum_groups

Sort = Literal["self", "total"]
TopSort = Literal["self", "total", "count", "mean", "median", "p95", "p99", "max"]


class Row(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    self: float
    total: float
    self_error: float | None
    total_error: float | None


class ZoneRow(NamedTuple):
    """A `Row`, and then the durations of whole zones, which are None if there are none."""

    name: str
    file: str | None
    line: int | None
    column: int | None
    self: float
    total: float
    self_error: float | None
    total_error: float | None
    count: int  # type: ignore[assignment]
    mean: float | None
    median: int | None
    p95: int | None
    p99: int | None
    max: int | None


class TierRow(NamedTuple):
    """A `Row`, and how its costs divide among the tiers."""

    name: str
    file: str | None
    line: int | None
    column: int | None
    self: float
    total: float
    self_error: float | None
    total_error: float | None
    self_tiers: Tiers
    total_tiers: Tiers | None
    """Of the function itself, whatever it had called. None if the file does not say."""


class Rest(NamedTuple):
    """The rows past the limit."""

    rows: int
    self: float


@dataclass(frozen=True, repr=False)
class TopValues(Report):
    metric: str
    unit: str
    by: str
    sort: TopSort
    total: float
    error: float | None
    rows: tuple[Row | ZoneRow | TierRow, ...]
    rest: Rest
    tiers: tuple[str, ...]
    """Those of the rows, if they are `TierRow`s."""
    idle: float | None
    """How much of the total is known to be waiting, if it is a time."""
    totals_are_retained: bool
    """Whether a row's total includes the dependencies that only it keeps."""
    has_durations: bool
    """Whether the rows are `ZoneRow`s."""


def costs(selection: Selection, grouping: Grouping) -> Estimate:
    """Two rows: the own cost of each group, and its inclusive cost."""
    index, length, finish = summation(selection, grouping)
    return selection.measure(lambda weights: finish(sum_by(index, weights, length)))


def own_costs(selection: Selection, grouping: Grouping) -> NDArray[Any]:
    """The first row of `costs`, which is much quicker alone."""
    group = grouping.of_events(selection)
    return selection.measure(lambda weights: sum_by(group, weights, grouping.size)).value


def summation(selection: Selection, grouping: Grouping) -> Summation:
    """How weights become the two rows of `costs`."""
    stacks = selection.profile.stacks

    def by_location(weight_of_node: Integers) -> Integers:
        sums = sum_groups(
            stacks.location,
            selection.innermost_of_node,
            stacks.subtree_end,
            grouping.of_visible_locations(selection),
            weight_of_node,
            grouping.size,
        )
        sums[1, 0] = sums[0, 0]
        return sums

    if grouping.of_locations:
        return Summation(selection.profile.events.stack, len(stacks) + 1, by_location)
    return Summation(grouping.codes, grouping.size, lambda sums: np.tile(sums, (2, 1)))


def own_by_node(selection: Selection) -> NDArray[Any]:
    """The cost of the events that end at each node of the profile's stacks."""
    events, count = selection.profile.events, len(selection.profile.stacks)
    return selection.measure(lambda weights: sum_by(events.stack, weights, count)).value


def sort_row(sort: str) -> int:
    """Which row of `costs` to sort by."""
    if sort not in ("self", "total"):
        raise QueryError(f"these rows can be sorted by self or total, not {sort!r}")
    return int(sort == "total")


def check_limit(limit: int) -> None:
    if not isinstance(limit, int | np.integer) or limit < 0:
        raise QueryError(f"the number of rows must be 0 (all) or more, not {limit!r}")


def largest(
    values: NDArray[Any], among: Integers, key: Callable[[int], Key], limit: int
) -> list[tuple[int, Key]]:
    """Up to `limit` of the indices `among` with their keys: largest value first, ties by name."""
    check_limit(limit)
    if 0 < limit < len(among):
        among = among[values[among] >= np.partition(values[among], -limit)[-limit]]
    rows = [(index, key(index)) for index in among.tolist()]
    rows.sort(key=lambda row: row[1].order())
    order = np.argsort(-values[[index for index, _ in rows]], kind="stable")
    return [rows[position] for position in order[: limit or None].tolist()]


def rank(
    profile: ProfileData, query: Query, sort: TopSort, limit: int, retained: Mapping[str, int]
) -> TopValues:
    """`retained` replaces the inclusive cost of the groups that it names."""
    selection = Selection(profile, query)
    grouping = grouping_of(selection)
    heading = Background(partial(report_fields, profile, query))
    has_durations = profile.zones is not None and grouping.of_locations
    counting = Background(partial(Durations, selection, grouping)) if has_durations else None
    cost = costs(selection, grouping)
    durations = counting.result() if counting else None
    # A zone may take no time at all.
    present = np.flatnonzero(cost.value.any(axis=0) + (durations.counts if durations else 0))
    for group in present.tolist() if retained else ():
        cost.value[1, group] = retained.get(grouping.key(group).name, cost.value[1, group])
    if durations and sort in STATISTICS:
        order = np.zeros(grouping.size)
        order[present] = durations.statistics(present)[STATISTICS.index(sort)]
    else:
        order = cost.value[sort_row(sort)]
    chosen = largest(order, present, grouping.key, limit)
    groups = [group for group, _ in chosen]
    own, inclusive = cost.take((0, groups)), cost.take((1, groups))
    amounts = zip(
        own.value.tolist(), inclusive.value.tolist(), own.errors(), inclusive.errors(), strict=True
    )
    rows = [Row(*key, *amount) for (_, key), amount in zip(chosen, amounts, strict=True)]
    tiers = tuple(tier_names(selection)) if grouping.name != "tier" else ()
    described: Iterable[Row | ZoneRow | TierRow] = rows
    if durations:
        described = _with_durations(rows, durations, groups)
    elif tiers:
        described = _with_tiers(rows, selection, grouping, groups)
    total = selection.total()
    return TopValues(
        *heading.result(),
        metric=selection.metric.name,
        unit=selection.metric.unit,
        by=grouping.name,
        sort=sort,
        total=total.value.item(),
        error=total.errors()[0],
        rows=tuple(described),
        tiers=tiers,
        idle=_idle(selection),
        totals_are_retained=bool(retained),
        has_durations=has_durations,
        rest=Rest(len(present) - len(groups), np.delete(cost.value[0], groups).sum().item()),
    )


def _with_durations(rows: list[Row], durations: Durations, groups: list[int]) -> Iterator[ZoneRow]:
    columns = (column.tolist() for column in durations.statistics(np.array(groups, np.int64)))
    for row, count, *times in zip(rows, *columns, strict=True):
        yield ZoneRow._make((*row, count, *(times if count else [None] * len(times))))


def _with_tiers(
    rows: list[Row], selection: Selection, grouping: Grouping, groups: list[int]
) -> Iterator[TierRow]:
    names = tier_names(selection)
    own = tiers_of_rows(
        names, [costs(s, grouping).value[0, groups] for s in by_own_tier(selection)]
    )
    totals: Sequence[Tiers | None] = [None] * len(rows)
    if grouping.of_locations and (sides := by_total_tier(selection)):
        totals = tiers_of_rows(names, [costs(s, grouping).value[1, groups] for s in sides])
    return (TierRow(*row, a, b) for row, a, b in zip(rows, own, totals, strict=True))


def _idle(selection: Selection) -> float | None:
    profile = selection.profile
    if profile.kind == "heap" or selection.metric.unit not in ("nanoseconds", "samples"):
        return None
    if "state" not in profile.events.categories and not idle_locations(profile).any():
        return 0
    idle: float = Selection(profile, selection.query.where({"idle": True})).total().value.item()
    return idle

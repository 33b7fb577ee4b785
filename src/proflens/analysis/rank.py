"""What costs most: each group's own and inclusive cost."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.grouping import Grouping, Key, grouping_of
from proflens.analysis.selection import Estimate, Selection
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.sums_kernel import sum_by, sum_groups
from proflens.model.arrays import Counts, Integers
from proflens.model.background import Background
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query

Sort = Literal["self", "total"]


class Row(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    self: float
    total: float
    self_error: float | None
    total_error: float | None


class Rest(NamedTuple):
    """The rows past the limit."""

    rows: int
    self: float


@dataclass(frozen=True, repr=False)
class TopValues(Report):
    metric: str
    unit: str
    by: str
    sort: Sort
    total: float
    error: float | None
    rows: tuple[Row, ...]
    rest: Rest
    totals_are_retained: bool
    """Whether a row's total includes the dependencies that only it keeps."""


def costs(selection: Selection, grouping: Grouping) -> Estimate:
    """Two rows: the own cost of each group, and its inclusive cost."""
    profile = selection.profile
    stacks = profile.stacks

    def by_location(weights: Counts) -> Integers:
        sums = sum_groups(
            stacks.location,
            selection.innermost_of_node,
            stacks.subtree_end,
            grouping.of_visible_locations(selection),
            sum_by(profile.events.stack, weights, len(stacks) + 1),
            grouping.size,
        )
        sums[1, 0] = sums[0, 0]
        return sums

    def by_event(weights: Counts) -> Integers:
        return np.tile(sum_by(grouping.codes, weights, grouping.size), (2, 1))

    return selection.measure(by_location if grouping.of_locations else by_event)


def own_by_node(selection: Selection) -> NDArray[Any]:
    """The cost of the events that end at each node of the profile's stacks."""
    events, count = selection.profile.events, len(selection.profile.stacks)
    return selection.measure(lambda weights: sum_by(events.stack, weights, count)).value


def sort_row(sort: str) -> int:
    """Which row of `costs` to sort by."""
    if sort not in ("self", "total"):
        raise QueryError(f"rows can be sorted by self or total, not {sort!r}")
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
    profile: ProfileData, query: Query, sort: Sort, limit: int, retained: Mapping[str, int]
) -> TopValues:
    """`retained` replaces the inclusive cost of the groups that it names."""
    selection = Selection(profile, query)
    grouping = grouping_of(selection)
    heading = Background(partial(report_fields, profile, query))
    cost = costs(selection, grouping)
    present = np.flatnonzero(cost.value[1])
    for group in present.tolist() if retained else ():
        cost.value[1, group] = retained.get(grouping.key(group).name, cost.value[1, group])
    chosen = largest(cost.value[sort_row(sort)], present, grouping.key, limit)
    groups = [group for group, _ in chosen]
    own, inclusive = cost.take((0, groups)), cost.take((1, groups))
    amounts = zip(
        own.value.tolist(), inclusive.value.tolist(), own.errors(), inclusive.errors(), strict=True
    )
    total = selection.total()
    return TopValues(
        *heading.result(),
        metric=selection.metric.name,
        unit=selection.metric.unit,
        by=grouping.name,
        sort=sort,
        total=total.value.item(),
        error=total.errors()[0],
        rows=tuple(Row(*key, *amount) for (_, key), amount in zip(chosen, amounts, strict=True)),
        totals_are_retained=bool(retained),
        rest=Rest(len(present) - len(groups), np.delete(cost.value[0], groups).sum().item()),
    )

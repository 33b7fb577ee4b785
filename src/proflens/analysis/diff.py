"""What changed between two profiles of one kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.alignment import identities
from proflens.analysis.grouping import Key, grouping_of
from proflens.analysis.rank import Sort, costs, largest, sort_row
from proflens.analysis.selection import Estimate, Selection
from proflens.analysis.significance import is_significant, noise_between
from proflens.analysis.summary import Summary, summarise
from proflens.model.errors import QueryError
from proflens.model.problems import Problem
from proflens.model.profile import Noise
from proflens.model.query import Query


class Change(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    old: float
    new: float
    delta: float
    significant: bool
    total_old: float
    total_new: float
    total_delta: float
    total_significant: bool


class TotalChange(NamedTuple):
    old: float
    new: float
    delta: float
    significant: bool
    unit: str


@dataclass(frozen=True, repr=False)
class DiffValues:
    old_profile: Summary
    new_profile: Summary
    filters: tuple[str, ...]
    problems: tuple[Problem, ...]
    totals: Mapping[str, TotalChange]
    """The headline metrics of the whole profiles."""
    metric: str
    unit: str
    by: str
    sort: Sort
    noise: Noise
    old_total: float
    new_total: float
    delta: float
    significant: bool
    rows: tuple[Change, ...]
    changed_rows: int
    """How many rows differ in the cost they are sorted by, shown or not."""
    significant_rows: int


def compare(
    old: Selection, new: Selection, sort: Sort, limit: int, exact_names: bool
) -> DiffValues:
    if old.profile.kind != new.profile.kind:
        raise QueryError(
            f"a {old.profile.kind} profile cannot be compared with a {new.profile.kind} profile"
        )
    if old.profile.measures != new.profile.measures:
        sides = (f"{p.name} ({p.format}) counts {p.measures}" for p in (old.profile, new.profile))
        raise QueryError(f"the two reports cannot be compared: {', but '.join(sides)}")
    keys, before, after = _aligned_costs(old, new, exact_names)
    significant = is_significant(old, before, new, after)
    delta = after.value - before.value
    chosen = largest(np.abs(delta[sort_row(sort)]), np.arange(len(keys)), keys.__getitem__, limit)
    shown = [row for row, _ in chosen]
    columns = [
        column[own_or_total, shown].tolist()
        for own_or_total in (0, 1)
        for column in (before.value, after.value, delta, significant)
    ]
    total = _total_change(old, new)
    summaries = summarise(old.profile), summarise(new.profile)
    return DiffValues(
        *summaries,
        filters=tuple(dict.fromkeys(old.query.describe() + new.query.describe())),
        problems=tuple(
            problem._replace(message=f"{profile.name}: {problem.message}")
            for profile in (old.profile, new.profile)
            for problem in profile.problems
        ),
        totals={
            name: _total_change(*(Selection(side.profile, Query(name)) for side in (old, new)))
            for name in summaries[0].totals
            if name in summaries[1].totals
        },
        metric=old.metric.name,
        unit=old.metric.unit,
        by=grouping_of(old).name,
        sort=sort,
        noise=noise_between(old, new),
        old_total=total.old,
        new_total=total.new,
        delta=total.delta,
        significant=total.significant,
        rows=tuple(Change(*key, *row) for (_, key), *row in zip(chosen, *columns, strict=True)),
        changed_rows=int(np.count_nonzero(delta[sort_row(sort)])),
        significant_rows=int(np.count_nonzero(significant[sort_row(sort)])),
    )


def _total_change(old: Selection, new: Selection) -> TotalChange:
    before, after = old.total(), new.total()
    significant = is_significant(old, before, new, after)
    values = before.value.item(), after.value.item()
    return TotalChange(*values, values[1] - values[0], significant.item(), old.metric.unit)


def _aligned_costs(
    old: Selection, new: Selection, exact_names: bool
) -> tuple[list[Key], Estimate, Estimate]:
    """The rows of either run, and what each costs in the old one and in the new."""
    groupings = [grouping_of(side) for side in (old, new)]
    identify = identities(groupings[0].name, old.profile, new.profile, exact_names)
    row_of: dict[Key, int] = {}
    rows_of_groups = [np.zeros(grouping.size, np.int32) for grouping in groupings]
    for rows, grouping, identity in zip(rows_of_groups, groupings, identify, strict=True):
        used = np.flatnonzero(np.bincount(grouping.codes)).tolist()
        rows[used] = [row_of.setdefault(identity(grouping.key(g)), len(row_of)) for g in used]
    # Costs are summed straight into the shared rows, so that a stack still counts once in each.
    before, after = (
        costs(side, grouping._replace(size=len(row_of), codes=rows[grouping.codes]))
        for side, grouping, rows in zip((old, new), groupings, rows_of_groups, strict=True)
    )
    present = np.flatnonzero(before.value[1] + after.value[1])
    keys = list(row_of)
    columns = (slice(None), present)
    return [keys[row] for row in present.tolist()], before.take(columns), after.take(columns)

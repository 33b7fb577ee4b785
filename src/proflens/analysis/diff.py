"""What changed between two profiles of one kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import Grouping, Key, grouping_of
from proflens.analysis.pairing import check_comparable, paired_rows
from proflens.analysis.rank import Sort, costs, largest, sort_row, summation
from proflens.analysis.selection import Selection
from proflens.analysis.significance import Judge, sum_of_all
from proflens.analysis.summary import Summary, summarise
from proflens.analysis.zones.framing import FRAMING
from proflens.model.problems import Problem
from proflens.model.profile import Noise, problems_of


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
    normalised_delta: float
    """For each frame, or after scaling, if the runs are compared so; else `delta`."""
    total_normalised_delta: float


class TotalChange(NamedTuple):
    old: float
    new: float
    delta: float
    significant: bool
    unit: str
    old_frames: int | None = None
    new_frames: int | None = None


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
    scale: float
    """When normalising, what the new amounts are multiplied by to have the old total; else 1."""
    old_frames: int | None
    new_frames: int | None
    """If so, rows are ordered and judged by their cost for each frame."""
    old_total: float
    new_total: float
    delta: float
    significant: bool
    rows: tuple[Change, ...]
    changed_rows: int
    """How many rows differ in the cost they are sorted by, shown or not."""
    significant_rows: int


def compare(
    old: Selection, new: Selection, sort: Sort, limit: int, exact_names: bool, normalise: bool
) -> DiffValues:
    check_comparable(old, new)
    keys, groupings = aligned_groupings(old, new, exact_names)
    judge = Judge(old, new, normalise)
    before, after = costs(old, groupings[0]), costs(new, groupings[1])
    summations = summation(old, groupings[0]), summation(new, groupings[1])
    significant = judge.is_significant(before, after, summations)
    change = judge.change(before.value, after.value)
    present = np.flatnonzero(before.value[1] + after.value[1])
    chosen = largest(np.abs(change[sort_row(sort)]), present, keys.__getitem__, limit)
    shown = [row for row, _ in chosen]
    columns = [
        column[own_or_total, shown].tolist()
        for own_or_total in (0, 1)
        for column in (before.value, after.value, after.value - before.value, significant)
    ]
    columns += change[:, shown].tolist()
    total = total_change(old, new)
    summaries = summarise(old.profile), summarise(new.profile)
    return DiffValues(
        *summaries,
        filters=tuple(dict.fromkeys(old.query.describe() + new.query.describe())),
        problems=problems_of([old.profile, new.profile]),
        totals={
            name: total_change(*(_whole(side, name) for side in (old, new)))
            for name, whole in summaries[0].totals.items()
            if name in summaries[1].totals and summaries[1].totals[name].unit == whole.unit
        },
        metric=old.metric.name,
        unit=old.metric.unit,
        by=grouping_of(old).name,
        sort=sort,
        noise=judge.noise,
        scale=judge.scale,
        old_frames=total.old_frames,
        new_frames=total.new_frames,
        old_total=total.old,
        new_total=total.new,
        delta=total.delta,
        significant=total.significant,
        rows=tuple(Change(*key, *row) for (_, key), *row in zip(chosen, *columns, strict=True)),
        changed_rows=int(np.count_nonzero(change[sort_row(sort)])),
        significant_rows=int(np.count_nonzero(significant[sort_row(sort)])),
    )


def _whole(selection: Selection, metric: str) -> Selection:
    return Selection(selection.profile, selection.query.only(*FRAMING).measuring(metric))


def total_change(old: Selection, new: Selection) -> TotalChange:
    judge, before, after = Judge(old, new), old.total(), new.total()
    summations = sum_of_all(old), sum_of_all(new)
    significant = judge.is_significant(before, after, summations).item()
    values = before.value.item(), after.value.item()
    frames = judge.frames or (None, None)
    return TotalChange(*values, values[1] - values[0], significant, old.metric.unit, *frames)


def aligned_groupings(
    old: Selection, new: Selection, exact_names: bool
) -> tuple[list[Key], list[Grouping]]:
    """The rows of either run, and for each run the grouping whose groups they are."""
    groupings = [grouping_of(side) for side in (old, new)]
    keys, rows_of_groups = paired_rows(old.profile, new.profile, groupings, exact_names)
    # Costs are summed straight into the shared rows, so that a stack still counts once in each.
    return keys, [
        grouping._replace(size=len(keys), codes=rows[grouping.codes])
        for grouping, rows in zip(groupings, rows_of_groups, strict=True)
    ]

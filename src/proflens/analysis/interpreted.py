"""The functions that are hot, but that the compilers have not taken over."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import grouping_of
from proflens.analysis.rank import costs, largest
from proflens.analysis.selection import Selection
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.tiers import tier_names
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query

HOT_SHARE = 0.01


class HotRow(NamedTuple):
    name: str
    file: str | None
    line: int | None
    column: int | None
    interpreted: float
    compiled: float


@dataclass(frozen=True, repr=False)
class InterpretedValues(Report):
    metric: str
    unit: str
    total: float
    unknown: float
    """Of no known tier, and so not in the total."""
    interpreted: float
    rows: tuple[HotRow, ...]
    more_rows: int


def still_interpreted(profile: ProfileData, query: Query, limit: int) -> InterpretedValues:
    """Waiting is left out, as no compiler would shorten it."""
    busy = Selection(profile, query if query.values_of("idle") else query.where({"idle": False}))
    if not tier_names(busy):
        raise QueryError("this file does not say which samples were interpreted")
    grouping = grouping_of(busy)
    sides = [Selection(profile, busy.query.where({"tier": t})) for t in ("interpreted", "compiled")]
    interpreted, compiled = (costs(side, grouping).value[0] for side in sides)
    total = (interpreted + compiled).sum().item()
    hot = np.flatnonzero((interpreted > compiled) & (interpreted >= HOT_SHARE * total))
    chosen = largest(interpreted, hot, grouping.key, limit)
    return InterpretedValues(
        *report_fields(profile, query),
        metric=busy.metric.name,
        unit=busy.metric.unit,
        total=total,
        unknown=busy.total().value.item() - total,
        interpreted=interpreted.sum().item(),
        rows=tuple(HotRow(*key, interpreted.item(row), compiled.item(row)) for row, key in chosen),
        more_rows=len(hot) - len(chosen),
    )

"""How samples divide among the interpreter and the compilers."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from proflens.analysis.filtering import SETTINGS
from proflens.analysis.selection import Selection

Tiers = Mapping[str, float]
"""An amount for each tier of the profile."""


def tier_names(selection: Selection) -> Sequence[str]:
    tier = selection.profile.events.categories.get("tier")
    return tier.names if tier else ()


def by_own_tier(selection: Selection) -> list[Selection]:
    """For each tier, the samples whose innermost location was in it."""
    query = selection.query
    return [Selection(selection.profile, query.where({"tier": n})) for n in tier_names(selection)]


def by_total_tier(selection: Selection) -> list[Selection] | None:
    """For each tier, a selection whose inclusive costs are the time that locations spent in it."""
    totals = tier_totals_of(selection)
    return by_own_tier(totals) if totals else None


def tier_totals_of(selection: Selection) -> Selection | None:
    """A file has these only as sums for each thread, so other filters make them unknown."""
    profile = selection.profile
    if (
        profile.tier_totals is None
        or selection.query.without(*SETTINGS, "thread", "process").filters
    ):
        return None
    totals = dataclasses.replace(profile, events=profile.tier_totals, timed_events=None)
    return Selection(totals, selection.query)


def tiers_of_rows(names: Sequence[str], columns: Sequence[NDArray[Any]]) -> list[Tiers]:
    """From a column for each tier."""
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]

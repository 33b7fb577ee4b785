"""Columns for the share of a cost that each tier has."""

from collections.abc import Iterator, Sequence
from typing import Any

from proflens.analysis.tiers import Tiers
from proflens.report import units
from proflens.report.document import Column, Text
from proflens.report.machine import Data

_TITLES = {"interpreted": "Interp.", "compiled": "Comp.", "unknown": "T?"}


class TierColumns:
    """Of the rows' `self_tiers` or `total_tiers`. There are none if only one tier occurs."""

    def __init__(self, rows: Sequence[object], field: str) -> None:
        self._field = field
        found: list[Tiers] = [tiers for row in rows if (tiers := getattr(row, field, None))]
        used = [name for name in (found[0] if found else ()) if any(t[name] for t in found)]
        self._names = used if len(used) > 1 else []

    def columns(self, expendable: int) -> Iterator[Column]:
        return (Column(_TITLES.get(n, f"T{n}"), expendable=expendable) for n in self._names)

    def cells(self, row: object) -> Iterator[Text]:
        tiers: Tiers = getattr(row, self._field, {})
        return (Text(units.percent(tiers[n], sum(tiers.values())), "dim") for n in self._names)


def with_tier_columns(fields: Sequence[str], rows: Sequence[Any], names: Sequence[str]) -> Data:
    """For CSV: the last two fields, which hold the tiers, become a column for each."""
    titles = [f"{side}_tier_{name}" for side in ("self", "total") for name in names]
    return Data(
        [*fields[:-2], *titles],
        [
            [*row[:-2], *((tiers or {}).get(name) for tiers in row[-2:] for name in names)]
            for row in rows
        ],
    )

"""Gives the groups of two runs one numbering."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from proflens.analysis.alignment import identities
from proflens.analysis.grouping import Grouping
from proflens.analysis.keys import Keys
from proflens.analysis.selection import Selection
from proflens.model.arrays import Indices, number_rows, slices_of
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData


def default_metric(old: ProfileData, new: ProfileData) -> str | None:
    """Counts of samples that were taken at different periods say less than their times."""
    periods = {source.scale for side in (old, new) for source in side.sources}
    have_time = all(any(m.name == "time" for m in side.metrics) for side in (old, new))
    differ = len(periods) > 1 or any(s.merged and s.merged.mixes_periods() for s in (old, new))
    return "time" if old.kind == "samples" and differ and have_time else None


def comparable(data: ProfileData) -> ProfileData:
    """With the names that change by themselves merged, if that changes who owns what."""
    if data.for_diff is None:
        return data
    if "comparable" not in data.cache:
        data.cache["comparable"] = replace(data.for_diff(), name=data.name, problems=data.problems)
    merged: ProfileData = data.cache["comparable"]
    return merged


def check_comparable(old: Selection, new: Selection) -> None:
    _check_kinds(old.profile, new.profile)
    if (old.metric.name, old.metric.unit) != (new.metric.name, new.metric.unit):
        names = [
            m.name for m in old.profile.metrics if m[:2] in [n[:2] for n in new.profile.metrics]
        ]
        raise QueryError(
            f"{old.profile.name} measures {old.metric.name} ({old.metric.unit}), but "
            f"{new.profile.name} {new.metric.name} ({new.metric.unit})"
            + f"; use -m {' or '.join(names)}"
            * bool(names)
        )


def _check_kinds(old: ProfileData, new: ProfileData) -> None:
    if old.kind != new.kind:
        raise QueryError(f"a {old.kind} profile cannot be compared with a {new.kind} profile")
    if old.measures != new.measures:
        sides = (f"{p.name} ({p.format}) counts {p.measures}" for p in (old, new))
        raise QueryError(f"the two reports cannot be compared: {', but '.join(sides)}")


def paired_rows(
    old: ProfileData, new: ProfileData, groupings: Sequence[Grouping], exact_names: bool = False
) -> tuple[Keys, list[Indices]]:
    """The rows of either run, and for each run the row of each of its groups."""
    identify = identities(groupings[0].name, old, new, exact_names)
    used = [np.flatnonzero(np.bincount(grouping.codes)) for grouping in groupings]
    sides = zip(identify, groupings, used, strict=True)
    keys = Keys.joined([identity(each.key.take(groups)) for identity, each, groups in sides])
    number, examples = number_rows(keys.name.codes, keys.file.codes, keys.line, keys.column)
    # Rows are numbered as they are first met, which keeps the one for no location first.
    row_of_number, firsts = number_rows(examples)
    rows_of_groups = [np.zeros(grouping.size, np.int32) for grouping in groupings]
    for rows, groups, own in zip(rows_of_groups, used, slices_of([*map(len, used)]), strict=True):
        rows[groups] = row_of_number[number[own]]
    return keys.take(examples[firsts]), rows_of_groups

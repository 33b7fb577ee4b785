"""Gives the groups of two runs one numbering."""

from collections.abc import Sequence

import numpy as np

from proflens.analysis.alignment import identities
from proflens.analysis.grouping import Grouping, Key
from proflens.model.arrays import Indices
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData


def check_comparable(old: ProfileData, new: ProfileData) -> None:
    if old.kind != new.kind:
        raise QueryError(f"a {old.kind} profile cannot be compared with a {new.kind} profile")
    if old.measures != new.measures:
        sides = (f"{p.name} ({p.format}) counts {p.measures}" for p in (old, new))
        raise QueryError(f"the two reports cannot be compared: {', but '.join(sides)}")


def paired_rows(
    old: ProfileData, new: ProfileData, groupings: Sequence[Grouping], exact_names: bool = False
) -> tuple[list[Key], list[Indices]]:
    """The rows of either run, and for each run the row of each of its groups."""
    identify = identities(groupings[0].name, old, new, exact_names)
    row_of: dict[Key, int] = {}
    rows_of_groups = [np.zeros(grouping.size, np.int32) for grouping in groupings]
    for rows, grouping, identity in zip(rows_of_groups, groupings, identify, strict=True):
        used = np.flatnonzero(np.bincount(grouping.codes)).tolist()
        rows[used] = [row_of.setdefault(identity(grouping.key(g)), len(row_of)) for g in used]
    return list(row_of), rows_of_groups

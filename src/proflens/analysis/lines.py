"""The cost of each line of one source file."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.grouping import Grouping
from proflens.analysis.keys import Keys
from proflens.analysis.rank import costs
from proflens.analysis.selection import Selection
from proflens.model.tables import Category


class LineCost(NamedTuple):
    self: float
    total: float
    names: tuple[str, ...]
    """Of the functions that are on it."""


def line_costs(selection: Selection, file: str) -> dict[int, LineCost]:
    locations = selection.profile.locations
    line = locations.line * locations.file.is_any(file)
    lines, codes = np.unique(line, return_inverse=True)
    keys = Keys.named(Category.constant(file, len(lines)))
    by_line = Grouping("line", len(lines), keys, codes.astype(np.int32), True)
    own, total = costs(selection, by_line).value.tolist()
    names: list[dict[str, None]] = [{} for _ in lines]
    for row in np.flatnonzero(line).tolist():
        names[codes[row]][locations.name.text(row)] = None
    rows = zip(lines.tolist(), own, total, names, strict=True)
    return {number: LineCost(a, b, tuple(on_it)) for number, a, b, on_it in rows if number and b}

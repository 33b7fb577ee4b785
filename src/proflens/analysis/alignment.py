"""Pairs the rows of two runs, although lines may have moved in between."""

from collections import Counter, defaultdict
from collections.abc import Callable

from proflens.analysis.grouping import Grouping, Key
from proflens.model.tables import Locations

_Function = tuple[str, str | None]

# Each line in the old run is tried against this many alike lines in the new one.
_MOST_CANDIDATES = 16


def identities(
    by: Grouping, old: Locations, new: Locations
) -> tuple[Callable[[Key], Key], Callable[[Key], Key]]:
    """For each run, a function from a row's key to one that is equal for rows that match."""
    if by.name != "line":
        return _name_and_file, _name_and_file
    shifts = _line_shifts(old, new)

    def moved(key: Key) -> Key:
        return key._replace(line=key.line and key.line + shifts.get((key.name, key.file), 0))

    return moved, lambda key: key


def _name_and_file(key: Key) -> Key:
    return Key(key.name, key.file)


def _line_shifts(old: Locations, new: Locations) -> dict[_Function, int]:
    """How far each function moved: the distance that lines up the most of its column spans."""
    votes: dict[_Function, Counter[int]] = defaultdict(Counter)
    new_lines = _lines_by_span(new)
    for (function, span), lines in _lines_by_span(old).items():
        candidates = new_lines.get((function, span), [])[:_MOST_CANDIDATES]
        votes[function].update(after - before for before in lines for after in candidates)
    return {
        function: min(counts, key=lambda shift: (-counts[shift], abs(shift)))
        for function, counts in votes.items()
        if counts
    }


def _lines_by_span(locations: Locations) -> dict[tuple[_Function, tuple[int, int]], list[int]]:
    lines = defaultdict(list)
    for row in range(1, len(locations)):
        function = locations.name.text(row), locations.file.text(row) or None
        span = int(locations.column[row]), int(locations.end_column[row])
        lines[function, span].append(int(locations.line[row]))
    return lines

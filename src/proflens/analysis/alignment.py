"""Pairs the rows of two runs, although lines may have moved in between."""

from collections import Counter, defaultdict
from collections.abc import Callable

from proflens.analysis.grouping import Key
from proflens.model.profile import ProfileData
from proflens.model.tables import Locations

Identity = Callable[[Key], Key]
_Function = tuple[str, str | None]

# Each line in the old run is tried against this many alike lines in the new one.
_MOST_CANDIDATES = 16


def identities(
    by: str, old: ProfileData, new: ProfileData, exact_names: bool
) -> tuple[Identity, Identity]:
    """For each run, a function from a row's key to one that is equal for rows that match."""
    if exact_names:
        return lambda key: key, lambda key: key
    if by == "line":
        return _line_mover(old.locations, new.locations), lambda key: key
    if by == "process":
        # Process ids change by themselves, so processes are paired in order.
        pairs = zip(old.sources, new.sources, strict=False)
        renamed = {before.label: after.label for before, after in pairs}
        return lambda key: Key(renamed.get(key.name, key.name)), lambda key: key
    return _by_name(old, new), _by_name(new, new)


def _by_name(profile: ProfileData, newest: ProfileData) -> Identity:
    if profile.stable_names is None:
        return lambda key: Key(key.name, key.file)
    stable = profile.stable_names(profile.locations.name.names, newest.locations.name.names)
    return lambda key: Key(stable(key.name), key.file)


def _line_mover(old: Locations, new: Locations) -> Identity:
    """Pairs a function's lines by their column spans. The rest move as most of the function did."""
    paired: dict[tuple[_Function, int], int] = {}
    votes: dict[_Function, Counter[int]] = defaultdict(Counter)
    new_lines = _lines_by_span(new)
    for (function, span), lines in _lines_by_span(old).items():
        alike = new_lines.get((function, span), [])
        if len(alike) == len(lines):
            paired |= {(function, a): b for a, b in zip(sorted(lines), sorted(alike), strict=True)}
        votes[function].update(b - a for a in lines for b in alike[:_MOST_CANDIDATES])
    shifts = {
        function: min(counts, key=lambda shift: (-counts[shift], abs(shift)))
        for function, counts in votes.items()
        if counts
    }

    def moved(key: Key) -> Key:
        function, line = (key.name, key.file), key.line or 0
        line = paired.get((function, line), line + shifts.get(function, 0))
        return key._replace(line=key.line and line)

    return moved


def _lines_by_span(locations: Locations) -> dict[tuple[_Function, tuple[int, int]], list[int]]:
    lines = defaultdict(list)
    for row in range(1, len(locations)):
        function = locations.name.text(row), locations.file.text(row) or None
        span = int(locations.column[row]), int(locations.end_column[row])
        lines[function, span].append(int(locations.line[row]))
    return lines

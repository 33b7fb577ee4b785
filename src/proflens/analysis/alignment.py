"""Pairs the rows of two runs, although lines may have moved in between."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from proflens.analysis.grouping import Key
from proflens.model.profile import ProfileData
from proflens.model.tables import Locations

Identity = Callable[[Key], Key]
_Function = tuple[str, str | None]

# Each line in the old run is tried against this many alike lines in the new one.
_MOST_CANDIDATES = 16
_OBJECT_HASH = re.compile(r"(?<=\w)@[0-9a-f]{1,8}(?=$| \()")


def identities(
    by: str, old: ProfileData, new: ProfileData, exact_names: bool
) -> tuple[Identity, Identity]:
    """For each run, a function from a row's key to one that is equal for rows that match."""
    if exact_names:
        return lambda key: key, lambda key: key
    if by == "line":
        mover = _line_mover(old.locations, new.locations)
        return mover, lambda key: key._replace(name=_without_hash(key.name))
    if by == "process":
        # Process ids change by themselves, so processes are paired in order.
        pairs = zip(old.sources, new.sources, strict=False)
        renamed = {before.label: after.label for before, after in pairs}
        return lambda key: Key(renamed.get(key.name, key.name)), lambda key: key
    return _by_name(old, new), _by_name(new, new)


def _by_name(profile: ProfileData, newest: ProfileData) -> Identity:
    if profile.stable_names is None:
        return lambda key: Key(_without_hash(key.name), key.file)
    stable = profile.stable_names(profile.locations.name.names, newest.locations.name.names)
    return lambda key: Key(_without_hash(stable(key.name)), key.file)


def _without_hash(name: str) -> str:
    """Java names an object by its class and a hash that changes with every run."""
    return _OBJECT_HASH.sub("", name) if "@" in name else name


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
        key = key._replace(name=_without_hash(key.name))
        function, line = (key.name, key.file), key.line or 0
        line = paired.get((function, line), line + shifts.get(function, 0))
        return key._replace(line=key.line and line)

    return moved


def _lines_by_span(locations: Locations) -> dict[tuple[_Function, tuple[int, int]], list[int]]:
    lines = defaultdict(list)
    for row in range(1, len(locations)):
        function = _without_hash(locations.name.text(row)), locations.file.text(row) or None
        span = int(locations.column[row]), int(locations.end_column[row])
        lines[function, span].append(int(locations.line[row]))
    return lines

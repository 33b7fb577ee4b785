"""Pairs the rows of two runs, although lines may have moved in between."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from proflens.analysis.grouping import SPAN_MARK, Key
from proflens.model.profile import ProfileData
from proflens.model.tables import Locations

Identity = Callable[[Key], Key]
_Function = tuple[str, str | None]

# Each line in the old run is tried against this many alike lines in the new one.
_MOST_CANDIDATES = 16
_OBJECT_HASH = re.compile(r"(?<=\w)@[0-9a-f]{1,8}(?=$| \()")
_THREAD_IDS = re.compile(r"( \(\d+\))?( in pid \d+( \(#\d+\))?)?$")


def identities(
    by: str, old: ProfileData, new: ProfileData, exact_names: bool
) -> tuple[Identity, Identity]:
    """For each run, a function from a row's key to one that is equal for rows that match."""
    if exact_names:
        return lambda key: key, lambda key: key
    if by in ("line", "expression"):
        mover = _line_mover(old.locations, new.locations)
        return mover, lambda key: key._replace(name=_without_hash(key.name))
    if by == "process":
        # Process ids change by themselves, so processes are paired in order.
        pairs = zip(old.sources, new.sources, strict=False)
        renamed = {before.label: after.label for before, after in pairs}
        return lambda key: Key(renamed.get(key.name, key.name)), lambda key: key
    if by == "thread" and (old.parts or new.parts):
        return _without_numbers, _without_numbers
    if by == "function" and all(p.locations.function_line is not None for p in (old, new)):
        return _function_mover(old.locations, new.locations), lambda key: key
    return _by_name(old, new), _by_name(new, new)


def _without_numbers(key: Key) -> Key:
    """Python numbers threads and tasks as they come, so those of one name count as one."""
    return Key(re.sub(r"\d+", "*", _THREAD_IDS.sub("", key.name)))


def _function_mover(old: Locations, new: Locations) -> Identity:
    """Namesakes move as the nearest function with a name of its own did, or else pair in order."""
    before, after = _function_lines(old), _function_lines(new)
    shifts: dict[str | None, dict[int, int]] = defaultdict(dict)
    for function, lines in before.items():
        if len(lines) == len(after.get(function, ())) == 1 and not function[0].endswith(">"):
            shifts[function[1]][min(lines)] = min(after[function]) - min(lines)
    paired: dict[tuple[_Function, int], int] = {}
    for function, lines in before.items():
        free, left, known = set(after.get(function, ())), [], shifts[function[1]] or {0: 0}
        for line in sorted(lines):
            nearest = line if line in known else min((abs(at - line), at) for at in known)[1]
            if (moved := line + known[nearest]) in free:
                paired[function, line] = moved
                free.remove(moved)
            else:
                left.append(line)
        if len(left) == len(free):
            paired |= {(function, a): b for a, b in zip(left, sorted(free), strict=True)}
    return lambda key: key._replace(
        line=paired.get(((key.name, key.file), key.line or 0), key.line) or None
    )


def _function_lines(locations: Locations) -> dict[_Function, set[int]]:
    assert locations.function_line is not None
    lines = defaultdict(set)
    for row, line in enumerate(locations.function_line.tolist()):
        lines[locations.name.text(row), locations.file.text(row) or None].add(line)
    return lines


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
        function, line = (key.name.partition(SPAN_MARK)[0], key.file), key.line or 0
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

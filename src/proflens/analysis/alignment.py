"""Pairs the rows of two runs, although lines may have moved in between."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from proflens.analysis.grouping import SPAN_MARK
from proflens.analysis.keys import Keys
from proflens.model.arrays import constant
from proflens.model.profile import ProfileData
from proflens.model.tables import Category, Locations
from proflens.model.texts_kernel import containing, rewritten

Identity = Callable[[Keys], Keys]
_Function = tuple[str, str | None]

# Each line in the old run is tried against this many alike lines in the new one.
_MOST_CANDIDATES = 16
_OBJECT_HASH = re.compile(r"(?<=\w)@[0-9a-f]{1,8}(?=$| \()")
_THREAD_IDS = re.compile(r"( \(\d+\))?( in pid \d+( \(#\d+\))?)?$")


def identities(
    by: str, old: ProfileData, new: ProfileData, exact_names: bool
) -> tuple[Identity, Identity]:
    """For each run, a function from the rows' keys to ones that are equal for rows that match."""
    if exact_names:
        return _same, _same
    if by in ("line", "expression"):
        mover = _line_mover(old.locations, new.locations)
        return lambda keys: mover(_without_hashes(keys)), _without_hashes
    if by == "process":
        # Process ids change by themselves, so processes are paired in order.
        pairs = zip(old.sources, new.sources, strict=False)
        renamed = {before.label: after.label for before, after in pairs}
        return partial(_renamed, lambda names: [renamed.get(n, n) for n in names]), _same
    if by == "thread" and (old.parts or new.parts):
        return partial(_renamed, _without_numbers), partial(_renamed, _without_numbers)
    if by == "function" and all(p.locations.function_line is not None for p in (old, new)):
        return _function_mover(old.locations, new.locations), _same
    return _by_name(old, new), _by_name(new, new)


def _same(keys: Keys) -> Keys:
    return keys


def _renamed(rename: Callable[[Sequence[str]], Sequence[str]], keys: Keys) -> Keys:
    codes, names = keys.name.compact()
    return replace(keys, name=Category(codes, rename(names)))


def _moved(line_of: Callable[[str, str | None, int], int], keys: Keys) -> Keys:
    files = (file or None for file in keys.file.texts())
    lines = map(line_of, keys.name.texts(), files, keys.line.tolist())
    return replace(keys, line=np.fromiter(lines, np.int64, len(keys)).astype(np.int32))


def _without_numbers(names: Sequence[str]) -> list[str]:
    """Python numbers threads and tasks as they come, so those of one name count as one."""
    return [re.sub(r"\d+", "*", _THREAD_IDS.sub("", name)) for name in names]


def _function_mover(old: Locations, new: Locations) -> Identity:
    """Namesakes move as the nearest function with a name of its own did, or else pair in order."""
    before, after = _function_lines(old), _function_lines(new)
    shifts: dict[str | None, dict[int, int]] = defaultdict(dict)
    for function, lines in before.items():
        if len(lines) == len(after.get(function, ())) == 1 and not function[0].endswith(">"):
            shifts[function[1]][min(lines)] = min(after[function]) - min(lines)
    anchors = {file: sorted(known) for file, known in shifts.items()}
    paired: dict[tuple[_Function, int], int] = {}
    for function, lines in before.items():
        free, left, known = set(after.get(function, ())), [], shifts[function[1]] or {0: 0}
        for line in sorted(lines):
            around = anchors.get(function[1], [0])
            first = max(bisect_left(around, line) - 1, 0)
            nearest = min((abs(at - line), at) for at in around[first : first + 2])[1]
            if (moved := line + known[nearest]) in free:
                paired[function, line] = moved
                free.remove(moved)
            else:
                left.append(line)
        if len(left) == len(free):
            paired |= {(function, a): b for a, b in zip(left, sorted(free), strict=True)}
    return partial(_moved, lambda name, file, line: paired.get(((name, file), line), line))


def _function_lines(locations: Locations) -> dict[_Function, set[int]]:
    assert locations.function_line is not None
    lines = defaultdict(set)
    for row, line in enumerate(locations.function_line.tolist()):
        lines[locations.name.text(row), locations.file.text(row) or None].add(line)
    return lines


def _by_name(profile: ProfileData, newest: ProfileData) -> Identity:
    def identity(keys: Keys) -> Keys:
        if profile.stable_names is not None:
            names = profile.locations.name.names, newest.locations.name.names
            keys = _renamed(profile.stable_names(*names), keys)
        nowhere = constant(0, len(keys))
        return replace(_without_hashes(keys), line=nowhere, column=nowhere)

    return identity


def _without_hashes(keys: Keys) -> Keys:
    return _renamed(lambda names: rewritten(names, containing(names, "@"), _without_hash), keys)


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

    def moved(name: str, file: str | None, line: int) -> int:
        function = name.partition(SPAN_MARK)[0], file
        return line and paired.get((function, line), line + shifts.get(function, 0))

    return partial(_moved, moved)


def _lines_by_span(locations: Locations) -> dict[tuple[_Function, tuple[int, int]], list[int]]:
    lines = defaultdict(list)
    numbers = (each.tolist() for each in (locations.line, locations.column, locations.end_column))
    rows = zip(locations.name.texts(), locations.file.texts(), *numbers, strict=True)
    for name, file, line, column, end_column in islice(rows, 1, None):
        lines[(_without_hash(name), file or None), (column, end_column)].append(line)
    return lines

"""Damage met while reading a file."""

from typing import NamedTuple, SupportsInt


class Problem(NamedTuple):
    """One kind of damage. The message describes its first occurrence and what was lost."""

    code: str
    message: str
    offset: int | None = None
    """Of the first occurrence, in bytes of the uncompressed input."""
    occurrences: int = 1


class ProblemLog:
    """Collects damage by kind, so that a million faults make one line."""

    def __init__(self) -> None:
        self._first: dict[str, Problem] = {}
        self._counts: dict[str, int] = {}

    def add(
        self, code: str, message: str, offset: int | None = None, count: SupportsInt = 1
    ) -> None:
        if count and code not in self._first:
            self._first[code] = Problem(code, message, offset)
        self._counts[code] = self._counts.get(code, 0) + int(count)

    def summary(self) -> tuple[Problem, ...]:
        return tuple(_counted(first, self._counts[code]) for code, first in self._first.items())


def _counted(first: Problem, count: int) -> Problem:
    notes = [f"{count:,} times"] if count > 1 else []
    if first.offset is not None:
        notes.append(f"{'first ' if count > 1 else ''}at offset {first.offset}")
    message = f"{first.message} ({', '.join(notes)})" if notes else first.message
    return first._replace(message=message, occurrences=count)

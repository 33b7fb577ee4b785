"""Text patterns, and sequences of them that describe a call stack."""

import re
from collections.abc import Callable
from typing import NamedTuple

from proflens.model.errors import QueryError

MOST_STEPS = 32

_REGEX_PREFIX = "re:"
_LINES = re.compile(r"(?P<place>.*):(?=-?\d)(?P<first>\d{0,9})(?P<dash>-|\.\.)?(?P<last>\d{0,9})")
# A regular expression that only spells out a text, as those of `exactly` do.
_LITERAL = re.compile(r"\^?((?:[^\\^$.*+?()[\]{}|]|\\[^\w])*+)\$?")
# Ignoring case in a regular expression differs from folding it for these, as for a dotless i.
_FOLDS_OTHERWISE = re.compile(r"[^\0-\x7f]|[iI]")
_SEPARATOR = re.compile(r"(\s+>\s+|\.\.\.|…)")


class Pattern(NamedTuple):
    """Plain text matched anywhere, ignoring case, with `*` as wildcard; or `re:` and a regex."""

    text: str

    def matcher(self) -> Callable[[str], object]:
        """A function that is true of the texts that match."""
        if self.text.startswith(_REGEX_PREFIX):
            from proflens.model.regexes import searcher

            return searcher(self.text.removeprefix(_REGEX_PREFIX))
        parts = self.text.casefold().split("*")

        # A search for each part in turn, since a regex of many `.*` can take exponential time.
        def matches(text: str) -> bool:
            text, position = text.casefold(), 0
            for part in parts:
                position = text.find(part, position)
                if position < 0:
                    return False
                position += len(part)
            return True

        return matches

    def longest_part(self) -> str:
        """Text that every match holds, once its case is folded."""
        if not self.text.startswith(_REGEX_PREFIX):
            return max(self.text.casefold().split("*"), key=len)
        literal = _LITERAL.fullmatch(self.text.removeprefix(_REGEX_PREFIX))
        text = re.sub(r"(?s)\\(.)", r"\1", literal[1]) if literal else ""
        return max(_FOLDS_OTHERWISE.split(text), key=len).casefold()

    def with_lines(self) -> "tuple[Pattern, int, int] | None":
        """For `app.ml:12`, `app.ml:10-20` or `app.ml:10-`: the place, first and last line."""
        found = _LINES.fullmatch(self.text)
        if not found or f"{found['place']}:" == _REGEX_PREFIX:
            return None
        last = found["last"] if found["dash"] else found["first"]
        return Pattern(found["place"]), int(found["first"] or 1), int(last or 2**31 - 1)


class Sequence(NamedTuple):
    """Patterns that must match in order, outermost first."""

    steps: tuple[Pattern, ...]
    gaps: tuple[bool, ...]
    """Whether anything may come before each step, and last, after the final one."""

    @classmethod
    def anywhere(cls, pattern: Pattern) -> "Sequence":
        return cls((pattern,), (True, True))


def parse_pattern(value: object) -> Pattern:
    if not isinstance(value, str) or not value.removeprefix(_REGEX_PREFIX):
        raise QueryError(f"expected a pattern, not {value!r}")
    pattern = Pattern(value)
    pattern.matcher()
    if (lines := pattern.with_lines()) and lines[1] > lines[2]:
        raise QueryError(f"the lines of {value!r} run backwards")
    return pattern


def parse_sequence(value: object) -> Sequence:
    """Reads `a > b` (a calls b), `a ... b` (by way of anything), `^ a` (first) and `b $` (last)."""
    if not isinstance(value, str):
        raise QueryError(f"expected a pattern, not {value!r}")
    text = value.strip()
    starts_anywhere, ends_anywhere = not text.startswith("^"), not re.search(r"\s\$$", text)
    text = text.removeprefix("^") if ends_anywhere else text.removeprefix("^")[:-1]
    steps: list[Pattern] = []
    gaps = [starts_anywhere]
    for index, piece in enumerate(_SEPARATOR.split(text)):
        piece = piece.strip()
        if index % 2:
            gaps[-1] |= piece != ">"
        elif piece := piece.removeprefix("> ").removesuffix(" >").strip():
            steps.append(parse_pattern(piece))
            gaps.append(False)
    gaps[-1] |= ends_anywhere
    if not 1 <= len(steps) <= MOST_STEPS:
        raise QueryError(f"{value!r} must have from 1 to {MOST_STEPS} patterns")
    return Sequence(tuple(steps), tuple(gaps))


def exactly(name: str) -> str:
    """A pattern for this name and no other."""
    return "re:^" + re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name) + "$"

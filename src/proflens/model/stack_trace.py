"""One entry of a stack trace, as Truffle's sampler defines it."""

from enum import Flag, StrEnum
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from traceback import FrameSummary

_UNKNOWN = "<Unknown>"


class EntryTag(Flag):
    """What an entry stands for. It may be several at once."""

    ROOT = 1
    """A call of a function."""
    STATEMENT = 2
    EXPRESSION = 4


class ExecutionState(StrEnum):
    UNKNOWN = "unknown"
    INTERPRETED = "interpreted"
    COMPILED = "compiled"
    """On its own or into a caller: no file records which."""
    INLINED = "inlined"
    """Compiled into a caller's machine code."""
    COMPILATION_ROOT = "compilation root"
    """The function that the machine code was built for."""


_COMPILED = (ExecutionState.COMPILED, ExecutionState.INLINED, ExecutionState.COMPILATION_ROOT)


class SourceSection(NamedTuple):
    """A span of source text. Both ends are included, and what is unknown is None."""

    file: str | None = None
    """The path, or else the source's name."""
    start_line: int | None = None
    """From 1."""
    end_line: int | None = None
    start_column: int | None = None
    """As the profile's format counts them: from 1 for Truffle."""
    end_column: int | None = None
    first_character: int | None = None
    """From 0, counted from the start of the file."""
    last_character: int | None = None

    @property
    def span(self) -> str:
        """`lines:chars`, as in `7-11:209-241`, or as much of that as is known."""
        lines = _range(self.start_line, self.end_line)
        characters = _range(self.first_character, self.last_character)
        return f"{lines}:{characters}" if characters else lines

    def __str__(self) -> str:
        return _with_span(self.file or _UNKNOWN, self)


class StackTraceEntry(NamedTuple):
    """Entries are equal if their names and sections are, however the code was being run."""

    root_name: str
    """Of the function; for a statement or an expression, of the function that it is in."""
    source_section: SourceSection | None = None
    language: str | None = None
    tags: EntryTag = EntryTag.ROOT
    state: ExecutionState = ExecutionState.UNKNOWN
    tier: int | None = None
    """0 is the interpreter, and higher tiers are better compilers. None if it is unknown."""

    @property
    def is_interpreted(self) -> bool:
        return self.state == ExecutionState.INTERPRETED

    @property
    def is_compiled(self) -> bool:
        return self.state in _COMPILED

    @property
    def is_inlined(self) -> bool:
        return self.state == ExecutionState.INLINED

    def to_frame_summary(self) -> "FrameSummary":
        """An entry that is no root is named `name~lines:chars`. An unknown line is -1."""
        from traceback import FrameSummary

        section = self.source_section or SourceSection()
        return FrameSummary(
            section.file or _UNKNOWN,
            section.start_line or -1,
            self._label,
            lookup_line=False,
            end_lineno=section.end_line,
        )

    @property
    def _label(self) -> str:
        if EntryTag.ROOT in self.tags or self.source_section is None:
            return self.root_name
        return _with_span(self.root_name, self.source_section)

    def __str__(self) -> str:
        section = self.source_section or SourceSection()
        line = f":{section.start_line}" if section.start_line else ""
        notes = [f"{section.file or _UNKNOWN}{line}"]
        if self.state != ExecutionState.UNKNOWN:
            notes.append("compiled" if self.is_compiled else "interpreted")
        if self.is_inlined:
            notes.append("inlined")
        if self.tier:
            notes.append(f"tier {self.tier}")
        return f"{self._label} ({', '.join(notes)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StackTraceEntry) and self[:2] == other[:2]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self[:2])


def _range(first: int | None, last: int | None) -> str:
    if first is None:
        return ""
    return f"{first}-{last}" if last is not None and last > first else str(first)


def _with_span(text: str, section: SourceSection) -> str:
    return f"{text}~{section.span}" if section.span else text

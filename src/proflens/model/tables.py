"""The column tables that hold every kind of profile."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Counts, Indices, Integers, Mask, constant, slices_of
from proflens.model.texts_kernel import number_texts, which

NEVER = np.iinfo(np.int64).max
"""The time of something that had not happened when the profile ended."""

NO_STACK = "(no stack)"
NO_THREAD = "(no thread)"
NO_PROCESS = "(no process)"
UNKNOWN_FRAME = "(unknown)"


class Category(NamedTuple):
    """A text column: each row holds an index into `names`."""

    codes: NDArray[np.integer[Any]]
    names: Sequence[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Category":
        return cls(*number_texts(texts))

    @classmethod
    def joined(cls, parts: "Sequence[Category]") -> "Category":
        """End to end. Equal texts have one code."""
        codes, names = number_texts(chain.from_iterable(part.names for part in parts))
        spans = zip(parts, slices_of([len(part.names) for part in parts]), strict=True)
        return cls(np.concatenate([codes[own].take(part.codes) for part, own in spans]), names)

    @classmethod
    def constant(cls, name: str, length: int) -> "Category":
        return cls(constant(0, length), [name])

    def is_any(self, *names: str) -> Mask:
        """Which rows hold one of these texts."""
        return which(names.__contains__, self.names).take(self.codes)

    def text(self, row: int) -> str:
        return self.names[self.codes.item(row)]

    def texts(self) -> list[str]:
        """Of every row."""
        return list(map(self.names.__getitem__, self.codes.tolist()))

    def take(self, rows: NDArray[np.integer[Any]]) -> "Category":
        return Category(self.codes[rows], self.names)

    def compact(self) -> "Category":
        """Without the texts that no row holds."""
        is_used = np.zeros(len(self.names), np.bool_)
        is_used[self.codes] = True
        if is_used.all():
            return self
        codes = np.cumsum(is_used, dtype=np.int32).take(self.codes) - np.int32(1)
        return Category(codes, Category(np.flatnonzero(is_used), self.names).texts())


class Tag(IntEnum):
    """What a location's line and column span; or what kind of program unit it is."""

    FUNCTION = 0
    STATEMENT = 1
    LINE = 2
    """A call of a function, and how far it had got."""
    CLASS = 3
    LIBRARY = 4
    PACKAGE = 5
    OTHER = 6
    FILE = 7
    FOLDER = 8
    EXPRESSION = 9
    """Like `LINE`, but with the span of what it was evaluating."""


@dataclass(frozen=True, eq=False)
class Locations:
    """Places in a program. Row 0 is the location of the empty stack, and has no file or owner."""

    name: Category
    file: Category
    line: Indices
    """From 1; 0 if unknown."""
    column: Indices
    """As the format counts them."""
    end_column: Indices
    tag: Indices
    is_library: Mask
    """Standard library, dependency or tracer: what `--mine` hides."""
    owners: Mapping[str, Category] = field(default_factory=dict)
    """Larger units, by grouping name: module, class, library, package, language."""
    unit_names: Sequence[str] | None = None
    """Unqualified names. Only where stacks are units inside each other, rather than calls."""
    search_text: Category | None = None
    """What patterns are matched against, if not the name and the file."""

    end_line: Indices | None = None
    function_line: Indices | None = None
    """Where the function starts, which tells namesakes apart."""
    characters: tuple[Indices, Indices] | None = None
    """The first and last offset in the file, from 0; -1 if unknown."""

    @classmethod
    def named(cls, names: Sequence[str]) -> "Locations":
        """Locations that are only a name."""
        zero, is_library = constant(0, len(names)), np.zeros(len(names), np.bool_)
        no_file = Category.constant("", len(names))
        return cls(Category.of(names), no_file, zero, zero, zero, zero, is_library)

    def __len__(self) -> int:
        return len(self.line)


@dataclass(frozen=True, eq=False)
class Stacks:
    """A prefix tree of call stacks, in depth-first order. Node 0 is the empty stack."""

    parent: Indices
    """Always a smaller index, except that node 0 is its own parent."""
    location: Indices
    subtree_end: Indices
    """The descendants of node `n` are the nodes after it and before `subtree_end[n]`."""

    def __len__(self) -> int:
        return len(self.parent)


class LabelSets(NamedTuple):
    """Each event's labels: an index into `sets`, which keep the order they were given in."""

    codes: Indices
    sets: Sequence[tuple[str, ...]]


class Milestone(NamedTuple):
    """Something that happens to only a few events: which ones, and when."""

    rows: Indices
    times: Integers

    def is_reached(self, length: int) -> Mask:
        is_reached = np.zeros(length, np.bool_)
        is_reached[self.rows] = True
        return is_reached

    def among(self, rows: Integers, length: int) -> "Milestone":
        """In a table of only these rows."""
        new_row = np.full(length, -1, np.int32)
        new_row[rows] = np.arange(len(rows))
        is_kept = new_row[self.rows] >= 0
        return Milestone(new_row[self.rows[is_kept]], self.times[is_kept])

    def as_column(self, length: int) -> Integers:
        times = np.full(length, NEVER)
        times[self.rows] = self.times
        return times


@dataclass(frozen=True, eq=False)
class Events:
    """Things that cost, sorted by start; zones by thread first. Times are nanoseconds from 0."""

    stack: Indices
    weights: Mapping[str, Counts]
    source: Indices
    start: Integers | None = None
    end: Integers | None = None
    end_order: Indices | None = None
    """How many events had started when this one ended; `len(events) + 1` if it never did.

    Many events share a clock tick, and the peak depends on their order within it.
    """
    labels: LabelSets | None = None
    categories: Mapping[str, Category] = field(default_factory=dict)
    """By grouping name: thread, heap, tier, type."""
    quantities: Mapping[str, Counts] = field(default_factory=dict)
    """The kind's own numbers. Heap: `size`, in bytes."""
    milestones: Mapping[str, Milestone] = field(default_factory=dict)
    """Heap: `promoted`."""

    def __len__(self) -> int:
        return len(self.stack)

    def take(self, rows: Integers) -> "Events":
        """These rows, which must rise if events have ends."""
        end_order = None
        if self.end_order is not None:
            has_ended = self.end_order[rows] <= len(self)
            end_order = (np.searchsorted(rows, self.end_order[rows]) + ~has_ended).astype(np.int32)
        return Events(
            self.stack[rows],
            {name: column[rows] for name, column in self.weights.items()},
            self.source[rows],
            None if self.start is None else self.start[rows],
            None if self.end is None else self.end[rows],
            end_order,
            self.labels and LabelSets(self.labels.codes[rows], self.labels.sets),
            {name: column.take(rows) for name, column in self.categories.items()},
            {name: column[rows] for name, column in self.quantities.items()},
            {name: each.among(rows, len(self)) for name, each in self.milestones.items()},
        )


class Resident(NamedTuple):
    """A process's resident memory in bytes, at each time that it changed."""

    time: Integers
    size: Integers


class Source(NamedTuple):
    """A file or process that events came from."""

    label: str
    scale: float = 1
    """Units (bytes, nanoseconds) for each unit of weight."""
    sample_rate: float | None = None
    """The chance that a unit was sampled, where that is known."""
    start: int = 0
    end: int | None = None
    """When a process joined a recording, and when it was last heard of."""
    resident: Resident | None = None
    program: str = ""

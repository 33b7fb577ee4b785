"""What zone profiles hold beside their events, and the log that they are made from."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Counts, Floats, Indices, Integers, Mask

UNNAMED = 1
"""The name code of a zone or variable that was given no name, not even an empty one."""
FIRST_NAME = 2
LATEST_TIME = 1 << 62
"""146 years, which leaves room for a sum of two times."""


class Step(IntEnum):
    """What a row of a log is. From `INT` on, it is a variable of that type."""

    ENTER = 0
    LEAVE = 1
    CHECKPOINT = 2
    INT = 3
    UINT = 4
    FLOAT = 5
    DOUBLE = 6


class Log(NamedTuple):
    """What happened on one thread, in order. Times are nanoseconds, and never fall."""

    step: NDArray[np.uint8]
    time: Integers
    name: Indices
    """Zones and variables are numbered apart, each from `FIRST_NAME`."""
    bits: Integers
    """A variable's value as it is stored, so that a NaN can be written back unchanged."""

    @classmethod
    def empty(cls, length: int) -> "Log":
        kinds: tuple[Any, ...] = (np.uint8, np.int64, np.int32, np.int64)
        return cls._make(np.empty(length, kind) for kind in kinds)

    def take(self, rows: slice | Mask | Integers | Indices) -> "Log":
        return Log(self.step[rows], self.time[rows], self.name[rows], self.bits[rows])

    def is_variable(self) -> Mask:
        """One whose name was lost is of no use to anyone."""
        is_variable: Mask = (self.step >= Step.INT) & (self.name != UNNAMED)
        return is_variable

    def by_name(self, is_kept: Mask) -> list[Integers]:
        """The kept rows of each name, in order."""
        rows = np.flatnonzero(is_kept)
        rows = rows[np.argsort(self.name[rows], kind="stable")]
        bounds = np.flatnonzero(np.diff(self.name[rows], prepend=-1, append=-1)).tolist()
        return [rows[first:stop] for first, stop in pairwise(bounds)]

    def values(self) -> Floats:
        """Of the variables; other rows give anything."""
        word = self.bits.astype(np.uint32)
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN.
            single = word.view(np.float32).astype(np.float64)
        return np.select(
            [self.step == Step.INT, self.step == Step.UINT, self.step == Step.FLOAT],
            [word.view(np.int32), word, single],
            self.bits.view(np.float64),
        )


class Marks(NamedTuple):
    """A thread's variables and checkpoints, and where among its zones each one fell."""

    log: Log
    entered: Indices
    """How many of the thread's zones had been entered."""
    depth: Indices
    """How many were open."""


class Thread(NamedTuple):
    name: str
    rows: slice
    """Its events: zones in the order they were entered, so that those inside one follow it."""
    open_rows: Indices
    """The zones that were never left, outermost first. They end at `last_time`."""
    last_time: int
    marks: Marks
    source: int = 0
    """Its process."""


class Zones(NamedTuple):
    duration: Counts
    """Of each event, in nanoseconds."""
    tick: int
    """Every time is a multiple of this."""
    threads: tuple[Thread, ...]
    zone_names: Sequence[bytes]
    """By location, as the file spells them."""
    variable_names: Sequence[bytes]


def text_of(name: bytes) -> str:
    return name.decode(errors="replace")

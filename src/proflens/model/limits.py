"""Limits that stop a hostile or broken file from exhausting the machine."""

import os
from typing import NamedTuple

from proflens.model.errors import LimitError, QueryError

# Rows of the tables are numbered with 32 bits.
_MOST_ROWS = 2_000_000_000


class Limit(NamedTuple):
    variable: str
    default: int
    counts: str
    ceiling: int = _MOST_ROWS

    @property
    def value(self) -> int:
        text = os.environ.get(self.variable) or str(self.default)
        try:
            return min(int(text), self.ceiling)
        except ValueError:
            raise QueryError(f"{self.variable} must be a whole number, not {text!r}") from None

    def error(self) -> LimitError:
        return LimitError(
            f"more than {self.value:,} {self.counts}; set {self.variable} to raise the limit"
        )

    def check(self, count: int) -> None:
        if count > self.value:
            raise self.error()


INPUT_BYTES = Limit("PROFLENS_MAX_INPUT_BYTES", 16 << 30, "bytes of input", ceiling=1 << 60)
COMPRESSION = Limit("PROFLENS_MAX_COMPRESSION", 400, "bytes for each compressed byte")
EVENTS = Limit("PROFLENS_MAX_EVENTS", 200_000_000, "events")
THREADS = Limit("PROFLENS_MAX_THREADS", 4096, "threads")
TRACKS = Limit("PROFLENS_MAX_TRACKS", 500_000, "threads and tasks with zones in a recording")
NAMES = Limit("PROFLENS_MAX_NAMES", 50_000_000, "distinct names")
STACK_DEPTH = Limit("PROFLENS_MAX_STACK_DEPTH", 4_000_000, "locations in one stack")
STACK_NODES = Limit("PROFLENS_MAX_STACK_NODES", 200_000_000, "stack nodes")
UNIT_DEPTH = Limit("PROFLENS_MAX_UNIT_DEPTH", 200, "program units inside each other")
EXPANSION = Limit("PROFLENS_MAX_EXPANSION", 1000, "stack locations for each byte of input")
NODES_PER_BYTE = Limit("PROFLENS_MAX_NODES_PER_BYTE", 20, "stack nodes for each byte of input")
RESULT_ROWS = Limit("PROFLENS_MAX_RESULT_ROWS", 5_000_000, "rows or points in one result")
PATTERN_SECONDS = Limit("PROFLENS_MAX_PATTERN_SECONDS", 2, "seconds for one regular expression")
PATTERN_SIZE = Limit(
    "PROFLENS_MAX_PATTERN_SIZE", 500_000, "characters in a regular expression's repeats"
)
LIVE_EVENTS = Limit(
    "PROFLENS_MAX_LIVE_EVENTS", 1_000_000, "zones and variables that despiker holds"
)
"""Going over it is no error: frames that are neither slow nor recent are dropped."""

MOST_METRICS = 1000

# A small file may hold a few very deep stacks, so its expansion is judged as if it had this size.
_SMALLEST_JUDGED_SIZE = 32 << 10
# And a small archive may hold a recorder's whole buffer, which is mostly zeros.
_SMALLEST_JUDGED_ARCHIVE = 1 << 20
_SMALLEST_JUDGED_FOR_NODES = 2 << 20


def check_unpacked(unpacked_bytes: int, compressed_bytes: int) -> None:
    INPUT_BYTES.check(unpacked_bytes)
    COMPRESSION.check(unpacked_bytes // max(compressed_bytes, _SMALLEST_JUDGED_ARCHIVE))


def most_expanded(input_bytes: int) -> int:
    return EXPANSION.value * max(input_bytes, _SMALLEST_JUDGED_SIZE)


def check_expansion(locations: int, nodes: int, input_bytes: int) -> None:
    """Refuses compressed stacks that unpack to far more than any real program's do."""
    EXPANSION.check(locations // max(input_bytes, _SMALLEST_JUDGED_SIZE))
    NODES_PER_BYTE.check(nodes // max(input_bytes, _SMALLEST_JUDGED_FOR_NODES))
    STACK_NODES.check(nodes)

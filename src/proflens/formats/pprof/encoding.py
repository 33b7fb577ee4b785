"""Encodes a field for many messages at once, as columns to be joined."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.formats.pieces import Pieces, joined, joined_size
from proflens.formats.pprof.wire_kernel import write_varints
from proflens.model.arrays import Integers

Numbers = NDArray[np.integer[Any]] | Sequence[int] | int


def varints(values: Numbers) -> Pieces:
    return Pieces.end_to_end(*write_varints(np.atleast_1d(np.asarray(values, np.int64))))


def number(field: int, values: Numbers) -> list[Pieces]:
    return [varints(field << 3), varints(values)]


def message(field: int, *parts: Sequence[Pieces]) -> list[Pieces]:
    """Or any other field that has a length."""
    columns = [column for part in parts for column in part]
    return [varints(field << 3 | 2), varints(joined_size(columns)), *columns]


def encoded(columns: Sequence[Pieces]) -> bytes:
    return joined(columns).data.tobytes()


class Strings:
    """The table that all texts are indices into."""

    def __init__(self) -> None:
        self._index: dict[str, int] = defaultdict(count(1).__next__, {"": 0})

    def index(self, text: str) -> int:
        return self._index[text]

    def indices(self, texts: Iterable[str]) -> Integers:
        return np.fromiter(map(self._index.__getitem__, texts), np.int64)

    def pieces(self) -> Pieces:
        return Pieces.of([*map(str.encode, self._index, repeat("utf-8"), repeat("replace"))])

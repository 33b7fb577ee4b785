"""Columns of byte strings, from which writers put their records together."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.formats.pieces_kernel import copy_paths, copy_rows, sum_paths, write_decimals
from proflens.model.arrays import Indices, Integers
from proflens.model.tables import Stacks

_BATCH_BYTES = 1 << 20


class Pieces(NamedTuple):
    """Each row is a run of `data`. A column of one row stands for that in every row."""

    data: NDArray[np.uint8]
    start: Integers
    size: Integers

    @classmethod
    def of(cls, texts: Sequence[bytes]) -> "Pieces":
        sizes = np.fromiter(map(len, texts), np.int64, len(texts))
        return cls.end_to_end(np.frombuffer(b"".join(texts), np.uint8), sizes)

    @classmethod
    def end_to_end(cls, data: NDArray[np.uint8], size: Integers) -> "Pieces":
        return cls(data, np.cumsum(size) - size, size)

    @classmethod
    def of_numbers(cls, numbers: Integers, decimals: int = 0) -> "Pieces":
        """From 0 up, in units of the last of the decimals."""
        return cls(*write_decimals(numbers, decimals))

    def take(self, rows: NDArray[np.integer[Any]] | slice) -> "Pieces":
        return Pieces(self.data, self.start[rows], self.size[rows])


def joined(columns: Sequence[Pieces]) -> Pieces:
    """Row by row. The rows of the result are end to end in its data."""
    size = joined_size(columns)
    whole = Pieces.end_to_end(np.empty(size.sum(), np.uint8), size)
    position = whole.start.copy()
    for column in columns:
        starts, sizes = (np.broadcast_to(part, size.shape) for part in column[1:])
        copy_rows(column.data, starts, sizes, whole.data, position)
    return whole


def joined_size(columns: Sequence[Pieces]) -> Integers:
    return sum((column.size for column in columns), np.zeros(1, np.int64))


class Paths:
    """Stacks, each spelt as the pieces of its locations."""

    def __init__(self, stacks: Stacks, of_location: Pieces) -> None:
        self._tree, self._pieces = (stacks.parent, stacks.location), of_location
        self.size = sum_paths(*self._tree, of_location.size)

    def batches(self, nodes: Indices, outermost_first: bool) -> Iterator[tuple[slice, Pieces]]:
        """A few rows at a time, so that their memory is used again."""
        size = self.size[nodes]
        firsts = np.flatnonzero(np.diff(np.cumsum(size) // _BATCH_BYTES, prepend=-1))
        for bounds in pairwise([*firsts.tolist(), len(size)]):
            rows = slice(*bounds)
            data = np.empty(size[rows].sum(), np.uint8)
            copy_paths(*self._pieces, *self._tree, nodes[rows], data, outermost_first)
            yield rows, Pieces.end_to_end(data, size[rows])

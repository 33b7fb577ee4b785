"""Columns of byte strings, from which writers put their records together."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.formats.pieces_kernel import copy_paths, copy_rows, sum_paths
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
    """Some stacks, each spelt as the pieces of its locations."""

    def __init__(self, stacks: Stacks, nodes: Indices, of_location: Pieces) -> None:
        self._stacks, self._nodes, self._pieces = stacks, nodes, of_location
        self.size = sum_paths(stacks.parent, stacks.location, of_location.size)[nodes]

    def batches(self, outermost_first: bool) -> Iterator[tuple[slice, Pieces]]:
        """A few rows at a time, so that their memory is used again."""
        firsts = np.flatnonzero(np.diff(np.cumsum(self.size) // _BATCH_BYTES, prepend=-1))
        tree = self._stacks.parent, self._stacks.location
        for bounds in pairwise([*firsts.tolist(), len(self.size)]):
            rows = slice(*bounds)
            data = np.empty(self.size[rows].sum(), np.uint8)
            copy_paths(*self._pieces, *tree, self._nodes[rows], data, outermost_first)
            yield rows, Pieces.end_to_end(data, self.size[rows])

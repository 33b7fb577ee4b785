"""Touches fresh memory on another core, just before a kernel writes to it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from numpy.typing import NDArray

from proflens.model.background import Background

_FEWEST_ROWS = 1 << 16
_MOST_ROWS = 1 << 20
_PAGE_BYTES = 4096


class Warmer:
    """The first touch of a page can cost more than all the decoding that fills it."""

    def __init__(self) -> None:
        self._ready = 0
        self._ahead = 0
        self._touching: list[Background[None]] = []

    def is_due(self, used: int, more: int) -> bool:
        """Whether `claim` must be called before more rows are written."""
        return used + more > self._ready and used >= _FEWEST_ROWS

    def claim(self, columns: Sequence[NDArray[Any]], rows: int) -> None:
        """Makes the first `rows` of the columns safe to write, and starts on those after them."""
        for touching in self._touching:
            touching.result()
        self._ready = max(self._ahead, rows)
        self._ahead = self._ready + min(rows, _MOST_ROWS)
        parts = (column[self._ready : self._ahead] for column in columns)
        self._touching = [Background(partial(_touch, part)) for part in parts]


def _touch(part: NDArray[Any]) -> None:
    part[:: _PAGE_BYTES // part.itemsize] = 0

"""Numbers the distinct rows of columns that arrive a part at a time. Compiled."""

from collections.abc import Mapping
from typing import Any

import cython
import numpy as np
from cython.cimports.proflens.model.views import I64s, InI32s
from numpy.typing import NDArray

from proflens.model.arrays import Indices, Integers
from proflens.model.names_kernel import NameTable

_BATCH = 1 << 14


class RowTable:
    """Rows are numbered in the order that they are first met. A column that is left out is 0."""

    def __init__(self) -> None:
        self._table = NameTable()
        self._slots: dict[str, int] = {}

    def __len__(self) -> int:
        return self._table.count

    def number(self, columns: Mapping[str, NDArray[Any]]) -> Indices:
        slots = [self._slots.setdefault(name, len(self._slots)) for name in columns]
        codes = np.empty(len(next(iter(columns.values()))), np.int32)
        cells = np.zeros((min(len(codes), _BATCH), len(self._slots)), "<i4")
        for first in range(0, len(codes), _BATCH):
            batch = codes[first : first + _BATCH]
            for slot, column in zip(slots, columns.values(), strict=True):
                cells[: len(batch), slot] = column[first : first + _BATCH]
            flat, width = cells.reshape(-1), len(self._slots)
            starts, stops = np.arange(len(batch)) * 4 * width, _stops(flat, width, len(batch))
            batch[:] = self._table.codes_of(flat.view(np.uint8), starts, stops)
        return codes

    def columns(self) -> dict[str, Indices]:
        width = max(len(self._slots), 1)
        cells = np.array(self._table.names(), f"S{4 * width}").view("<i4").reshape(-1, width)
        return {name: cells[:, slot].astype(np.int32) for name, slot in self._slots.items()}


def _stops(cells: InI32s, width: cython.Py_ssize_t, rows: cython.Py_ssize_t) -> Integers:
    """In bytes. Without its last zeros, a row stays the same when a column is added."""
    row: cython.Py_ssize_t
    end: cython.Py_ssize_t
    stops = np.empty(rows, np.int64)
    stop: I64s = stops
    for row in range(rows):
        end = (row + 1) * width
        while end > row * width and cells[end - 1] == 0:
            end -= 1
        stop[row] = 4 * end
    return stops

"""Numbers the distinct rows of columns that arrive a part at a time. Compiled."""

from collections.abc import Mapping
from typing import Any

import cython
import numpy as np
from cython.cimports.proflens.model.names_kernel import NameTable
from cython.cimports.proflens.model.views import I32s, InBytes
from cython.cimports.proflens.wire.cursor import Cursor, cursor_over
from numpy.typing import NDArray

from proflens.model.arrays import Indices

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
            _look_up(self._table, cells.reshape(-1).view(np.uint8), cells.strides[0], batch)
        return codes

    def columns(self) -> dict[str, Indices]:
        width = max(len(self._slots), 1)
        cells = np.array(self._table.names(), f"S{4 * width}").view("<i4").reshape(-1, width)
        return {name: cells[:, slot].astype(np.int32) for name, slot in self._slots.items()}


def _look_up(table: NameTable, cells: InBytes, width: cython.Py_ssize_t, codes: I32s) -> None:
    row: cython.Py_ssize_t
    size: cython.Py_ssize_t
    cursor: Cursor = cursor_over(cells)
    for row in range(len(codes)):
        # Without its last zeros, a row stays the same when a column is added.
        size = width
        while size and cells[row * width + size - 1] == 0:
            size -= 1
        codes[row] = table.look_up(cython.address(cursor), row * width, size)

"""Names for the column types, and helpers for columns that grow or never vary."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Integers = NDArray[np.int64]
Counts = NDArray[np.signedinteger[Any]]
"""32 bits where every value fits, which saves memory and so time; else 64."""
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_Scalar = TypeVar("_Scalar", bound=np.generic)
_WORD_BITS = 64


def constant(value: int, length: int) -> Indices:
    """A column with one value in every row, which takes no memory."""
    return np.ndarray((length,), np.int32, np.int32(value).tobytes(), strides=(0,))


def sum_of(column: Counts) -> int:
    if len(column) and column.strides == (0,):
        return int(column[0]) * len(column)
    return int(column.sum(dtype=np.int64))


def with_room(column: NDArray[_Scalar], used: int, needed: int) -> NDArray[_Scalar]:
    """`column` if it has `needed` rows, else a longer one with the same first `used` rows."""
    current: NDArray[_Scalar] = np.asarray(column)
    if needed <= len(current):
        return current
    # Pages that are never written cost nothing, so generous steps only save copies.
    longer = np.empty(max(needed, 4 * len(current)), current.dtype)
    longer[:used] = current[:used]
    return longer


def number_rows(*columns: NDArray[Any]) -> tuple[Indices, Indices]:
    """Numbers the distinct rows in sorted order: each row's number, and a row for each number."""
    words, bits = _packed(columns)
    is_new = np.zeros(count := len(columns[0]), np.bool_)
    if bits + (shift := count.bit_length()) < _WORD_BITS:
        # With its row in each value, the far quicker unstable sort gives the stable order.
        ordered = np.sort(words[0] << shift | np.arange(count))
        order = (ordered & (1 << shift) - 1).astype(np.int32)
        words = [ordered >> shift]
    else:
        order = np.lexsort(words[::-1]).astype(np.int32)
        words = [word[order] for word in words]
    is_new[:1] = True
    for word in words:
        is_new[1:] |= word[1:] != word[:-1]
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.cumsum(is_new) - 1
    return numbers, order[is_new]


def _packed(columns: Sequence[NDArray[Any]]) -> tuple[list[NDArray[Any]], int]:
    """As few columns as sort the same way, and the bits that they need in all."""
    words: list[NDArray[Any]] = []
    total = room = 0
    for column in columns if len(columns[0]) else ():
        is_whole = column.dtype.kind in "biu" and np.can_cast(column.dtype, np.int64)
        least = int(column.min()) if is_whole else 0
        bits = (int(column.max()) - least).bit_length() if is_whole else _WORD_BITS
        total += bits
        if bits >= _WORD_BITS:
            words.append(column)
            room = 0
        elif bits > room:
            words.append(np.subtract(column, least, dtype=np.int64))
            room = _WORD_BITS - 1 - bits
        elif bits:
            words[-1] <<= bits
            words[-1] |= np.subtract(column, least, dtype=np.int64)
            room -= bits
    return words or [np.zeros(len(columns[0]), np.int64)], total


def slices_of(lengths: Sequence[int]) -> list[slice]:
    """The rows of parts that are joined end to end."""
    return [slice(*bounds) for bounds in pairwise(np.cumsum([0, *lengths]).tolist())]

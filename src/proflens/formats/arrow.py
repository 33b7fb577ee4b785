"""Wraps columns as Arrow arrays, which share their memory where the layouts agree.

Arrays are made from buffers, since `pyarrow.array` imports pandas if it is installed.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from proflens.model.arrays import Mask
from proflens.model.columns import Column, Columns, Nullable
from proflens.model.tables import Category
from proflens.model.texts_kernel import rewritten, which

# Leaving out the texts that are not used takes a pass over the rows.
_FEW_NAMES = 10_000


def arrow_table(columns: Columns) -> pa.Table:
    return pa.Table.from_arrays(list(map(arrow_array, columns.values())), list(columns))


def arrow_array(column: Column) -> pa.Array:
    values, missing = column if isinstance(column, Nullable) else (column, None)
    if not isinstance(values, Category):
        return _numbers(values, None if missing is None else values != missing)
    # Data frames refuse a dictionary that holds a text twice.
    if len(values.names) > _FEW_NAMES:
        values = values.compact()
    distinct = Category.of(_encodable(values.names))
    codes = values.codes
    if len(distinct.names) < len(values.names):
        codes = distinct.codes.take(codes)
    elif codes.dtype.kind == "u":
        fits = len(distinct.names) <= np.iinfo(codes.dtype).max // 2
        codes = codes.view(f"i{codes.itemsize}") if fits else codes.astype(np.int32)
    is_known = codes != distinct.names.index(missing) if missing in distinct.names else None
    texts = byte_strings(list(map(str.encode, distinct.names)), pa.large_string())
    return pa.DictionaryArray.from_arrays(_numbers(codes, is_known), texts, safe=False)


def _encodable(texts: Sequence[str]) -> list[str]:
    return rewritten(
        texts, ~which(str.isascii, texts), lambda t: t.encode(errors="replace").decode()
    )


def byte_strings(texts: Sequence[bytes], kind: pa.DataType) -> pa.Array:
    offsets = np.cumsum(np.fromiter(chain([0], map(len, texts)), np.int64, len(texts) + 1))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))]
    return pa.Array.from_buffers(kind, len(texts), buffers)


def _numbers(values: NDArray[Any], is_known: Mask | None) -> pa.Array:
    known = None if is_known is None or is_known.all() else _bits(is_known)
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [known, data])


def _bits(mask: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))

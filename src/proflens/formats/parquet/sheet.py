"""Lays many tables out as the one that a Parquet file holds: each below the last."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from proflens.formats.arrow import arrow_array, byte_strings
from proflens.formats.parquet.header import (
    CHECKSUM_KEY,
    HEADER_KEY,
    TEXT_COLUMN,
    VERSION,
    VERSION_KEY,
    Span,
)
from proflens.model.columns import Columns, Nullable, unused_name
from proflens.model.tables import Category

_GROUP_ROWS, _BATCH_ROWS = 1 << 18, 1 << 14
_TEXT = pa.dictionary(pa.int32(), pa.large_string())
_OWN = "_proflens"
_MOST_SLOTS = 12
_SLOTS = [f"_{number}" for number in range(_MOST_SLOTS)]


class _Section:
    def __init__(self, kind: str, table: str, first: int, rows: int) -> None:
        self.kind, self.table, self.first, self.rows = kind, table, first, rows
        self.arrays: dict[str, pa.Array] = {}


class Sheet:
    """Takes the tables that people use, and then what else it takes to restore the profile.

    That goes into columns whose names start with `_`, beside any table of the same length.
    """

    def __init__(self, tables: Sequence[tuple[str, str, Columns]]) -> None:
        self.rows = 0
        self._sections: list[_Section] = []
        self._types: dict[str, pa.DataType] = {"kind": _TEXT, "table_name": _TEXT}
        self._names: dict[tuple[str, object], str] = {}
        # By identity. The object is kept, so that no other can take its address.
        self._placed: dict[int, tuple[object, Span]] = {}
        for kind, table, columns in tables:
            self._add_table(kind, table, columns)

    def numbers(self, values: NDArray[Any]) -> Span:
        _, span = self._placed.get(id(values), (None, None))
        if span and self._types[span.column or ""] == pa.int64():
            return span
        if not len(values) or values.min() == values.max():
            return Span(0, len(values), None, int(values[0]) if len(values) else 0)
        section, column = self._room(len(values), _SLOTS)
        self._types[column] = pa.int64()
        section.arrays[column] = arrow_array(values)
        self._placed[id(values)] = values, (span := Span(section.first, len(values), column))
        return span

    def texts(self, texts: Sequence[str] | Sequence[bytes]) -> Span:
        if id(texts) not in self._placed:
            section, column = self._room(len(texts), [TEXT_COLUMN])
            encoded: Sequence[Any] = texts
            if texts and isinstance(texts[0], str):
                encoded = list(map(str.encode, encoded, repeat("utf-8"), repeat("surrogatepass")))
            self._types[column] = pa.large_binary()
            section.arrays[column] = byte_strings(encoded, pa.large_binary())
            self._placed[id(texts)] = texts, Span(section.first, len(texts), column)
        return self._placed[id(texts)][1]

    def written(self, header: bytes) -> bytes:
        schema, sink = pa.schema(self._types), pa.BufferOutputStream()
        integers = [name for name, kind in self._types.items() if kind == pa.int64()]
        with pq.ParquetWriter(
            sink,
            schema,
            compression="zstd",
            use_dictionary=[name for name in self._types if name not in (*integers, TEXT_COLUMN)],
            column_encoding=dict.fromkeys(integers, "DELTA_BINARY_PACKED"),
            write_statistics=["kind", "table_name", "start_time"],
            write_page_checksum=True,
            write_batch_size=_BATCH_ROWS,
        ) as writer:
            for group in self._groups(schema):
                writer.write_table(group, _GROUP_ROWS)
            checksum = zlib.crc32(header)
            writer.add_key_value_metadata(
                {VERSION_KEY: str(VERSION), HEADER_KEY: header, CHECKSUM_KEY: str(checksum)}
            )
        return bytes(sink.getvalue())

    def _add_table(self, kind: str, table: str, columns: Columns) -> None:
        arrays = list(map(arrow_array, columns.values()))
        section = self._new_section(kind, table, len(arrays[0]))
        for (name, column), array in zip(columns.items(), arrays, strict=True):
            name = self._column_for(name, array.type)
            section.arrays[name] = array
            values, fill = column if isinstance(column, Nullable) else (column, None)
            if isinstance(values, np.ndarray) and not isinstance(fill, str):
                self._placed[id(values)] = values, Span(section.first, section.rows, name, fill)

    def _column_for(self, name: str, kind: pa.DataType) -> str:
        """Tables share a column if its name and its sort of value are the same."""
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        kind = _TEXT if pa.types.is_dictionary(kind) else kind
        key = name, "number" if is_number else kind
        if key not in self._names:
            taken = {*map(str.lower, self._types), *_SLOTS, TEXT_COLUMN}
            self._names[key] = unused_name(name, taken)
        name = self._names[key]
        if self._types.get(name) != pa.float64():
            self._types[name] = pa.int64() if pa.types.is_integer(kind) else kind
        return name

    def _new_section(self, kind: str, table: str, rows: int) -> _Section:
        self._sections.append(_Section(kind, table, self.rows, rows))
        self.rows += rows
        return self._sections[-1]

    def _room(self, rows: int, columns: Sequence[str]) -> tuple[_Section, str]:
        for section in self._sections:
            if section.rows == rows and (free := [c for c in columns if c not in section.arrays]):
                return section, free[0]
        return self._new_section(_OWN, _OWN, rows), columns[0]

    def _groups(self, schema: pa.Schema) -> Iterator[pa.Table]:
        """A table has row groups of its own, so that a reader can pass over the others."""
        waiting: list[pa.Table] = []
        longest = min(self.rows, _GROUP_ROWS)
        nulls = {kind: pa.nulls(longest, kind) for kind in set(self._types.values())}
        for section in self._sections:
            for first in range(0, section.rows, _GROUP_ROWS):
                rows = min(_GROUP_ROWS, section.rows - first)
                arrays = {name: array.slice(first, rows) for name, array in section.arrays.items()}
                arrays["kind"] = arrow_array(Category.constant(section.kind, rows))
                arrays["table_name"] = arrow_array(Category.constant(section.table, rows))
                columns = [
                    arrays[name].cast(kind, safe=False) if name in arrays else nulls[kind][:rows]
                    for name, kind in self._types.items()
                ]
                waiting.append(pa.Table.from_arrays(columns, schema=schema))
                # Each group has an entry for every column in the footer, so small ones are joined.
                if section.table != _OWN or sum(map(len, waiting)) > _GROUP_ROWS // 4:
                    yield pa.concat_tables(waiting)
                    waiting = []
        if waiting:
            yield pa.concat_tables(waiting)

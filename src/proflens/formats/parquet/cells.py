"""Reads a file's header and columns, and gives out nothing beyond the bounds asked for."""

import json
import zlib
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from proflens.formats.parquet import header
from proflens.formats.parquet.header import TEXT_COLUMN, Span
from proflens.formats.parquet.pages import chunks_in, unpacked_size
from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, Mask
from proflens.model.errors import InputError
from proflens.model.tables import NEVER, Category
from proflens.model.zones import LATEST_TIME

_MAGIC = b"PAR1"
_MOST_32 = (1 << 31) - 1
_LONGEST_REASON = 120
_CELL_BYTES = 8
_OBJECT_BYTES = 64


def damaged(what: object) -> InputError:
    return InputError(
        f"this Parquet file is damaged: {' '.join(str(what).split())[:_LONGEST_REASON]}"
    )


def require(holds: object, what: str) -> None:
    if not holds:
        raise damaged(f"its {what} are not valid")


class Cells:
    def __init__(self, data: memoryview) -> None:
        if data[: len(_MAGIC)] != _MAGIC:
            raise InputError("this is not a Parquet file")
        if data[-len(_MAGIC) :] != _MAGIC:
            raise InputError("this Parquet file is cut short, and its index was at the end")
        metadata = pq.read_metadata(pa.BufferReader(data))
        self._places = {metadata.schema.column(n).path: n for n in range(metadata.num_columns)}
        # Otherwise Arrow would spell a text out in each row that refers to it.
        self._file = pq.ParquetFile(
            pa.BufferReader(data),
            metadata=metadata,
            read_dictionary=[TEXT_COLUMN] if TEXT_COLUMN in self._places else None,
            page_checksum_verification=True,
        )
        self._data, self._unpacked = data, 0
        self._last_read: dict[str, tuple[range, pa.ChunkedArray]] = {}
        self.header = _header(metadata.metadata or {})
        lengths = [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)]
        if sum(lengths) != self.header.rows:
            raise InputError("rows of this Parquet file were added or removed since it was written")
        require(min(lengths, default=0) >= 0, "row groups")
        self._chunks = chunks_in(data)
        require([*map(len, self._chunks)] == [metadata.num_columns] * len(lengths), "row groups")
        self._bounds = np.cumsum([0, *lengths])
        self._texts: dict[Span, list[str]] = {}

    def integers(
        self, span: Span, what: str, rows: int | None = None, least: int = 0, most: int = NEVER
    ) -> Integers:
        return self._checked(span, what, rows, least, most, np.int64)

    def times(self, span: Span, what: str, rows: int | None = None) -> Integers:
        return self.integers(span, what, rows, 0, LATEST_TIME)

    def indices(self, span: Span, what: str, rows: int | None, stop: int = _MOST_32) -> Indices:
        return self._checked(span, what, rows, 0, min(stop - 1, _MOST_32), np.int32)

    def positions(self, span: Span, rows: int) -> Indices:
        return self._checked(span, "positions", rows, -_MOST_32 - 1, _MOST_32, np.int32)

    def flags(self, span: Span, what: str, rows: int) -> Mask:
        return self._checked(span, what, rows, 0, 1, np.bool_)

    def amounts(self, span: Span, what: str, rows: int, is_signed: bool = False) -> Counts:
        """Any sum of them fits in 64 bits."""
        values = self.integers(span, what, rows, -NEVER * is_signed)
        highest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if highest <= _MOST_32:
            return values.astype(np.int32)
        require(np.abs(values).sum(dtype=np.float64) < NEVER, what)
        return values

    def category(self, stored: header.Category, what: str, rows: int) -> Category:
        names = self.texts(stored.names)
        return Category(self.indices(stored.codes, what, rows, len(names)), names)

    def texts(self, span: Span) -> list[str]:
        if span not in self._texts:
            self._texts[span] = [text.decode(errors="surrogatepass") for text in self.bytes(span)]
        return self._texts[span]

    def bytes(self, span: Span) -> list[bytes]:
        limits.NAMES.check(span.rows)
        if not span.rows:
            return []
        require(span.column == TEXT_COLUMN, "names")
        column, texts = self._column(span, "BYTE_ARRAY"), list[bytes]()
        require(pa.types.is_dictionary(column.type) and not column.null_count, "names")
        require(column.type.value_type in (pa.large_binary(), pa.binary()), "names")
        for chunk in column.chunks:
            chunk.validate(full=True)
            self._count(chunk.dictionary.nbytes + _OBJECT_BYTES * len(chunk.dictionary))
            own = list(map(chunk.dictionary.to_pylist().__getitem__, chunk.indices.to_pylist()))
            self._count(sum(map(len, own)) + _OBJECT_BYTES * len(own))
            texts += own
        return texts

    def _checked(
        self, span: Span, what: str, rows: int | None, least: int, most: int, kind: type[Any]
    ) -> NDArray[Any]:
        require(rows in (None, span.rows), what)
        limits.EVENTS.check(span.rows)
        self._count(span.rows * np.dtype(kind).itemsize)
        if span.column is None or not span.rows:
            require(not span.rows or (span.fill is not None and least <= span.fill <= most), what)
            return np.full(span.rows, span.fill if span.rows else 0, kind)
        column, values, first = self._column(span, "INT64"), np.empty(span.rows, kind), 0
        require(
            column.type == pa.int64() and (span.fill is not None or not column.null_count), what
        )
        for chunk in filter(len, column.chunks):
            known, data = chunk.buffers()
            own = slice(chunk.offset, chunk.offset + len(chunk))
            piece = np.frombuffer(data, np.int64, own.stop)[own]
            if chunk.null_count:
                is_known = np.unpackbits(np.frombuffer(known, np.uint8), bitorder="little")[own]
                piece = np.where(is_known, piece, span.fill or 0)
            require(least <= piece.min() and piece.max() <= most, what)
            values[first : first + len(piece)] = piece
            first += len(piece)
        return values

    def _column(self, span: Span, stored_as: str) -> pa.ChunkedArray:
        name, stop, metadata = span.column or "", span.first + span.rows, self._file.metadata
        require(stop <= self.header.rows and name in self._places, "columns")
        stored = metadata.schema.column(self._places[name])
        require(stored.physical_type == stored_as and not stored.max_repetition_level, "columns")
        first_group = int(np.searchsorted(self._bounds, span.first, "right")) - 1
        groups = range(first_group, int(np.searchsorted(self._bounds, stop)))
        known, whole = self._last_read.get(name, (None, None))
        if known != groups or whole is None:
            for group in groups:
                chunk = self._chunks[group][self._places[name]]
                require(chunk.cells == metadata.row_group(group).num_rows, "columns")
                self._count(max(unpacked_size(self._data, chunk), _CELL_BYTES * chunk.cells))
            whole = self._file.reader.read_row_groups(groups, [self._places[name]], False).column(0)
            if len(groups) == 1:  # Many short spans can share one.
                self._last_read[name] = groups, whole
        column = whole.slice(span.first - self._bounds[first_group], span.rows)
        require(len(column) == span.rows, "columns")
        return column

    def _count(self, size: int) -> None:
        """Before so many more bytes are unpacked."""
        self._unpacked += size
        limits.check_unpacked(self._unpacked, len(self._data))


def _header(metadata: dict[bytes, bytes]) -> header.Header:
    if header.VERSION_KEY not in metadata:
        raise InputError(
            "this Parquet file holds no profile; proflens opens only those that "
            "`proflens export --to parquet` wrote, and that no other program has saved since"
        )
    version, text = int(metadata[header.VERSION_KEY]), metadata.get(header.HEADER_KEY, b"")
    if version > header.VERSION:
        raise InputError(
            f"a later proflens wrote this Parquet file, in version {version} of the layout, and "
            f"this one reads up to version {header.VERSION}; upgrade proflens"
        )
    require(
        version > 0 and metadata.get(header.CHECKSUM_KEY) == b"%d" % zlib.crc32(text), "metadata"
    )
    return msgspec.convert(json.loads(text), header.Header)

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
from proflens.formats.parquet.header import Span
from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, Mask
from proflens.model.errors import InputError
from proflens.model.tables import NEVER, Category
from proflens.model.zones import LATEST_TIME

_MAGIC = b"PAR1"
_MOST_32 = (1 << 31) - 1
_LONGEST_REASON = 120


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
        self._file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        metadata = self._file.metadata
        self.header = _header(metadata.metadata or {})
        lengths = [metadata.row_group(n).num_rows for n in range(metadata.num_row_groups)]
        if sum(lengths) != self.header.rows:
            raise InputError("rows of this Parquet file were added or removed since it was written")
        require(min(lengths, default=0) >= 0, "row groups")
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
        column = self._column(span)
        require(column.type in (pa.large_binary(), pa.binary()) and not column.null_count, "names")
        texts: list[bytes] = column.to_pylist()
        return texts

    def _checked(
        self, span: Span, what: str, rows: int | None, least: int, most: int, kind: type[Any]
    ) -> NDArray[Any]:
        require(rows in (None, span.rows), what)
        limits.EVENTS.check(span.rows)
        if span.column is None or not span.rows:
            require(not span.rows or (span.fill is not None and least <= span.fill <= most), what)
            return np.full(span.rows, span.fill if span.rows else 0, kind)
        column, values, first = self._column(span), np.empty(span.rows, kind), 0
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

    def _column(self, span: Span) -> pa.ChunkedArray:
        stop = span.first + span.rows
        require(
            stop <= self.header.rows and span.column in self._file.schema_arrow.names, "columns"
        )
        first_group = int(np.searchsorted(self._bounds, span.first, "right")) - 1
        groups = range(first_group, int(np.searchsorted(self._bounds, stop)))
        limits.EVENTS.check(int(self._bounds[groups.stop] - self._bounds[first_group]))
        table = self._file.read_row_groups(groups, [span.column], use_threads=False)
        column = table.column(0).slice(span.first - self._bounds[first_group], span.rows)
        require(len(column) == span.rows, "columns")
        return column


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

"""How large a column's pages are once unpacked.

Arrow believes each page's own header, whatever the file's index says, and offers no way to read
those headers first. Asking it about a column of a damaged index aborts the process.
"""

from typing import NamedTuple

from proflens.formats.parquet.thrift import Reader, Structure

# The numbers of the fields, from the file's index down to a page's header.
_ROW_GROUPS, _COLUMNS, _ABOUT_COLUMN = 4, 1, 3
_CELLS, _CHUNK_SIZE, _DATA_OFFSET, _DICTIONARY_OFFSET = 5, 7, 9, 11
_UNPACKED_SIZE, _STORED_SIZE = 2, 3
_TRAILER_BYTES = 8
# A header is slow to read, so its bytes count for more.
_HEADER_WEIGHT = 256


class Chunk(NamedTuple):
    """One column of one group of rows."""

    cells: int
    start: int
    size: int


def chunks_in(data: memoryview) -> list[list[Chunk]]:
    """By group of rows, and then by column."""
    size = int.from_bytes(data[-_TRAILER_BYTES:][:4], "little")
    index = Reader(data[:-_TRAILER_BYTES][-size:]).structure()
    try:
        groups = (group[_COLUMNS] for group in index[_ROW_GROUPS])
        return [[_chunk(column[_ABOUT_COLUMN]) for column in columns] for columns in groups]
    except (LookupError, TypeError, AttributeError):
        raise ValueError("its index is malformed") from None


def _chunk(about: Structure) -> Chunk:
    start = _count(about, _DATA_OFFSET)
    if _DICTIONARY_OFFSET in about:
        start = min(start, _count(about, _DICTIONARY_OFFSET) or start)
    return Chunk(_count(about, _CELLS), start, _count(about, _CHUNK_SIZE))


def unpacked_size(data: memoryview, chunk: Chunk) -> int:
    """Raises ValueError unless the pages fill the chunk exactly."""
    pages, total = Reader(data[chunk.start : chunk.start + chunk.size]), 0
    while pages.position < chunk.size:
        first, page = pages.position, pages.structure()
        unpacked, stored = _count(page, _UNPACKED_SIZE), _count(page, _STORED_SIZE)
        total += max(unpacked, stored) + _HEADER_WEIGHT * (pages.position - first)
        pages.position += stored
    if pages.position != chunk.size:
        raise ValueError("a page goes on beyond its column")
    return total


def _count(structure: Structure, field: int) -> int:
    value = structure.get(field)
    if not isinstance(value, int) or value < 0:
        raise ValueError("a size or an offset is missing")
    return value

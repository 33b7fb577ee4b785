"""How large a column's pages are once unpacked.

Arrow believes each page's own header, whatever the file's index says, and offers no way to read
those headers first. They are structures in Thrift's compact protocol.
"""

from pyarrow.parquet import ColumnChunkMetaData

_UNPACKED_SIZE, _STORED_SIZE = 2, 3
_FLAGS, _NUMBERS, _BYTES, _STRUCTURE = (1, 2), (4, 5, 6), 8, 12
_DEEPEST, _LAST_FIELD = 4, 100
_LONGEST_NUMBER = 70
# A header is slow to read, so its bytes count for more.
_HEADER_WEIGHT = 256


def unpacked_size(data: memoryview, chunk: ColumnChunkMetaData) -> int:
    """Raises ValueError unless the pages fill the chunk exactly."""
    start = min(chunk.data_page_offset, chunk.dictionary_page_offset or chunk.data_page_offset)
    if start < 0 or chunk.total_compressed_size < 0:
        raise ValueError("a column is outside the file")
    pages, total = _Reader(data[start : start + chunk.total_compressed_size]), 0
    while pages.position < chunk.total_compressed_size:
        first, numbers = pages.position, pages.structure()
        sizes = [numbers.get(field, -1) for field in (_UNPACKED_SIZE, _STORED_SIZE)]
        if min(sizes) < 0:
            raise ValueError("a page has no size")
        total += max(sizes) + _HEADER_WEIGHT * (pages.position - first)
        pages.position += sizes[1]
    if pages.position != chunk.total_compressed_size:
        raise ValueError("a page goes on beyond its column")
    return total


class _Reader:
    def __init__(self, data: memoryview) -> None:
        self._data, self.position = data, 0

    def structure(self, depth: int = 0) -> dict[int, int]:
        """Its own numbers, by field."""
        numbers: dict[int, int] = {}
        field = 0
        while head := self._byte():
            step, kind = divmod(head, 16)
            # Writers give fields in order, each as a step from the last.
            field += step
            if not step or field > _LAST_FIELD:
                raise ValueError("a page's header is malformed")
            if kind in _NUMBERS:
                numbers[field] = self._signed()
            elif kind == _BYTES:
                size = self._unsigned()
                self.position += size
            elif kind == _STRUCTURE and depth < _DEEPEST:
                self.structure(depth + 1)
            elif kind not in _FLAGS:
                raise ValueError("a page's header is malformed")
        return numbers

    def _signed(self) -> int:
        value = self._unsigned()
        return value >> 1 ^ -(value & 1)

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, _LONGEST_NUMBER, 7):
            value |= ((byte := self._byte()) & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a page's header is malformed")

    def _byte(self) -> int:
        if self.position >= len(self._data):
            raise ValueError("a page's header is cut short")
        self.position += 1
        return self._data[self.position - 1]

"""Reads the structures of Thrift's compact protocol, without their schema."""

from typing import Any

Structure = dict[int, Any]
"""Its numbers, lists and structures, by field."""

_FLAGS, _BYTE, _NUMBERS, _BYTES, _LIST, _STRUCTURE = (1, 2), 3, (4, 5, 6), 8, 9, 12
_DEEPEST, _LAST_FIELD = 8, 100
_LONGEST_NUMBER = 70
_LONG_LIST = 15


class Reader:
    """Raises ValueError for what Arrow does not write."""

    def __init__(self, data: memoryview) -> None:
        self._data, self.position = data, 0

    def structure(self, depth: int = 0) -> Structure:
        values: Structure = {}
        field = 0
        while head := self._byte():
            step, kind = divmod(head, 16)
            # Writers give fields in order, each as a step from the last.
            field += step
            if not step or field > _LAST_FIELD:
                raise ValueError("a header has its fields out of order")
            if kind not in _FLAGS:
                values[field] = self._value(kind, depth + 1)
        return values

    def _value(self, kind: int, depth: int) -> object:
        if kind in _NUMBERS:
            value = self._unsigned()
            return value >> 1 ^ -(value & 1)
        if kind == _BYTES:
            size = self._unsigned()
            self.position += size
            return None
        if kind == _BYTE:
            return self._byte()
        if kind == _STRUCTURE and depth < _DEEPEST:
            return self.structure(depth)
        if kind == _LIST and depth < _DEEPEST:
            count, kind = divmod(self._byte(), 16)
            count = self._unsigned() if count == _LONG_LIST else count
            return [self._value(kind, depth + 1) for _ in range(count)]
        raise ValueError("a header is malformed")

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, _LONGEST_NUMBER, 7):
            value |= ((byte := self._byte()) & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError("a header has a number without end")

    def _byte(self) -> int:
        if self.position >= len(self._data):
            raise ValueError("a header is cut short")
        self.position += 1
        return self._data[self.position - 1]

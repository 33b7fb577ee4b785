"""JSON files that are long lists of records: what is whole in them, and their columns."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from proflens.formats import json_input, json_kernel
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.errors import InputError
from proflens.model.names_kernel import NameTable
from proflens.model.problems import ProblemLog
from proflens.model.tables import Category

_Shape = TypeVar("_Shape")

NOTHING = msgspec.Raw(b"null")

_ESCAPE = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f]..))", re.IGNORECASE)


def decode_whole(
    data: memoryview, shape: type[_Shape], what: str, depth: int, problems: ProblemLog
) -> _Shape:
    """Of a cut or spoilt file, the whole records: values inside at most `depth` brackets."""
    try:
        return json_input.decode(data, shape, what)
    except json_input.MalformedError:
        pass
    # A lone surrogate stands for a byte that was not text, and msgspec refuses it.
    for escape in _ESCAPE.finditer(data):
        if escape[1]:
            data[escape.start(1) : escape.end(1)] = b"fffd"
    stop = len(data)
    while True:
        whole, closers = json_kernel.mend(np.frombuffer(data[:stop], np.uint8), depth)
        try:
            document = json_input.decode(memoryview(b"".join([data[:whole], closers])), shape, what)
            break
        except json_input.MalformedError as error:
            if stop < len(data) or error.offset is None:
                raise
            stop = min(error.offset, stop - 1)
    is_lost = bool(bytes(data[whole:]).strip(b", \t\r\n"))
    if is_lost and (stop < len(data) or not closers):
        problems.add("damaged", "the JSON is malformed, and the rest was left out", whole)
    # A bare list may be left open, so that a program can add to it until it dies.
    elif is_lost or closers not in (b"", b"]"):
        problems.add("truncated", "the JSON is cut short; its whole records were read", whole)
    return document


def bytes_of(raw: msgspec.Raw | memoryview) -> NDArray[np.uint8]:
    return np.frombuffer(raw, np.uint8)


def leniently(raw: msgspec.Raw | bytes, shape: type[_Shape], what: str) -> _Shape:
    """Bytes that are not UTF-8 become replacement characters."""
    return json_input.decode(str(raw, "utf-8", "replace"), shape, what)


def text_of(value: object) -> str:
    """A name or an id, which need not be a string."""
    return "" if value is None else str(value)


class Values(NamedTuple):
    """A column of any JSON: each row holds an index into `distinct`. What is absent is None."""

    codes: Indices
    distinct: list[Any]

    def is_any(self, *wanted: object) -> Mask:
        return np.array([value in wanted for value in self.distinct], np.bool_)[self.codes]

    def text(self, row: int) -> str:
        return text_of(self.distinct[self.codes.item(row)])

    def as_category(self) -> Category:
        texts = Category.of(map(text_of, self.distinct))
        return Category(texts.codes[self.codes], texts.names)


class Records:
    """Some fields of an array of objects. For `modes`, see `json_kernel.fields`."""

    def __init__(self, array: msgspec.Raw | memoryview, modes: Mapping[str, int]) -> None:
        self.data, self._keys, self._texts = bytes_of(array), list(modes), NameTable()
        self._texts.code_of(b"null")
        keys = NameTable()
        for key in modes:
            keys.code_of(f'"{key}"'.encode())
        mode_of_key = np.array([*modes.values()], np.int64)
        self._cells = json_kernel.fields(self.data, keys, mode_of_key, self._texts)
        limits.EVENTS.check(len(self))

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, key: str) -> Integers:
        return self._cells[:, self._keys.index(key)]

    def values(self, key: str, shape: Any = Any) -> Values:
        return _decoded(np.maximum(self[key], 0), self._texts.names(), shape, key)

    def members(self, key: str, rows: Integers) -> tuple[Integers, Values, Values]:
        """Of the objects in these rows of a column of positions: the row, the key and the value."""
        table = NameTable()
        which, keys, values = json_kernel.members(self.data, self[key][rows], table).T
        texts = table.names()
        return rows[which], _decoded(keys, texts, Any, key), _decoded(values, texts, Any, key)


def _decoded(codes: Integers, texts: list[bytes], shape: Any, key: str) -> Values:
    is_used = np.zeros(len(texts), np.bool_)
    is_used[codes] = True
    array = b"[%b]" % b",".join(texts[code] for code in np.flatnonzero(is_used).tolist())
    distinct = leniently(array, list[shape], f'a valid "{key}"')
    return Values((np.cumsum(is_used, dtype=np.int32) - 1)[codes], distinct)


def check_total(amounts: Integers) -> None:
    if np.abs(amounts).sum(dtype=np.float64) >= 1 << 62:
        raise InputError("its times or weights are too large to add up")

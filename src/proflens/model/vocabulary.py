"""Texts that many profiles have in common, each decoded and examined only once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count, islice, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Indices, Integers, with_room
from proflens.model.names_kernel import NameTable


class Vocabulary:
    """Numbers distinct texts. `texts` only ever grows, so it can be the names of many columns."""

    def __init__(self, first: str) -> None:
        self.texts = [first]
        self._code_of_text: dict[str, int] = defaultdict(count(1).__next__, {first: 0})
        self._spellings = NameTable()
        self._code_of_spelling = np.zeros(0, np.int32)

    def codes(self, texts: Sequence[str]) -> Indices:
        codes = np.fromiter(map(self._code_of_text.__getitem__, texts), np.int32, len(texts))
        added = islice(reversed(self._code_of_text), len(self._code_of_text) - len(self.texts))
        self.texts.extend(reversed(list(added)))
        return codes

    def codes_in(self, data: memoryview, start: Integers, stop: Integers) -> Indices:
        """Of these pieces of UTF-8."""
        spelling = self._spellings.codes_of(np.frombuffer(data, np.uint8), start, stop)
        if (known := len(self._code_of_spelling)) < self._spellings.count:
            self._code_of_spelling = np.append(
                self._code_of_spelling, np.full(max(known, self._spellings.count), -1, np.int32)
            )
        new = np.flatnonzero(self._code_of_spelling.take(spelling) < 0)
        if len(new):
            pieces = map(data.__getitem__, map(slice, start[new].tolist(), stop[new].tolist()))
            texts = list(map(str, pieces, repeat("utf-8"), repeat("replace")))
            self._code_of_spelling[spelling[new]] = self.codes(texts)
        return self._code_of_spelling.take(spelling)


class Examiner:
    """Gives a value for each text of a list. If that was the last one too, only its end is new."""

    def __init__(self, examine: Callable[[Sequence[str]], NDArray[Any]]) -> None:
        self._examine = examine
        self._texts: Sequence[str] | None = None
        self._values, self._count = np.zeros(0), 0

    def __call__(self, texts: Sequence[str]) -> NDArray[Any]:
        if texts is not self._texts:
            self._values = self._examine(texts)
        elif len(texts) > self._count:
            self._values = with_room(self._values, self._count, len(texts))
            self._values[self._count : len(texts)] = self._examine(texts[self._count :])
        self._texts, self._count = texts, len(texts)
        return self._values[: self._count]


def decoded(data: memoryview, start: int, stop: int) -> str:
    return str(data[start:stop], "utf-8", "replace")

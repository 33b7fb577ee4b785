"""The messages of a pprof file, all those of one type at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.formats.pprof import wire_kernel
from proflens.formats.pprof.schema import Profile
from proflens.formats.pprof.stacks_kernel import find_rows
from proflens.model import limits
from proflens.model.arrays import Indices, Integers
from proflens.model.problems import ProblemLog

_NO_FAULT = -1
_COPIED = limits.EXPANSION._replace(counts="bytes of names for each byte of input")


class Messages:
    def __init__(self, data: Any, start: Integers, stop: Integers, problems: ProblemLog) -> None:
        self.data, self.start, self.stop, self._problems = data, start, stop, problems

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: NDArray[Any] | slice) -> "Messages":
        return Messages(self.data, self.start[rows], self.stop[rows], self._problems)

    def scalars(self, *fields: int) -> list[Integers]:
        values = self._read(wire_kernel.read_scalars, max(fields))
        return [values[field - 1] for field in fields]

    def repeated(self, field: int) -> tuple[Integers, Integers]:
        """How many numbers there are up to the end of each message, and all of them."""
        ends, values = self._read(wire_kernel.read_repeated, field)
        return ends, values

    def inner(self, field: int) -> tuple[Integers, "Messages"]:
        """How many there are up to the end of each message, and all of them."""
        ends, (_, start, stop) = self._read(wire_kernel.find_fields, field)
        return ends, Messages(self.data, start, stop, self._problems)

    def _read(self, kernel: Any, argument: int) -> Any:
        fault = np.full(len(self), _NO_FAULT, np.int64)
        result = kernel(self.data, self.start, self.stop, fault, argument)
        if len(offsets := fault[fault != _NO_FAULT]):
            message = "a record is malformed, and the rest of it is lost"
            self._problems.add("damaged", message, int(offsets[0]))
        return result


class File:
    """The outermost message."""

    def __init__(self, data: Any) -> None:
        self.problems = ProblemLog()
        start, stop, fault = (np.array([each], np.int64) for each in (0, len(data), _NO_FAULT))
        _, (number, start, stop) = wire_kernel.find_fields(data, start, stop, fault, 0)
        self._number = np.minimum(number, 255).astype(np.uint8)
        self._fields = Messages(data, start, stop, self.problems)
        if (offset := int(fault[0])) != _NO_FAULT:
            field, wire_type = divmod(data[offset], 8)
            if 0 < field <= Profile.DOC_URL and wire_type in (0, 2):
                self.problems.add("truncated", "the file ends inside a record", offset)
            else:
                self.problems.add("damaged", "a record is malformed; the rest is lost", offset)
        table = self.all(Profile.STRING)
        # The last one stands for those that are missing.
        self.strings = [*wire_kernel.read_texts(data, table.start, table.stop), ""]
        self.is_empty = np.append(table.start == table.stop, True)

    def all(self, field: int) -> Messages:
        return self._fields.take((self._number == field).nonzero()[0])

    def numbers(self, field: int) -> Integers:
        found = self.all(field)
        return wire_kernel.read_packed(found.data, found.start, found.stop)

    def number(self, field: int) -> int:
        return sum(self.numbers(field)[-1:].tolist())

    def text(self, field: int) -> str:
        return "".join(self.texts(self.numbers(field)[-1:]))

    def texts(self, indices: Integers) -> list[str]:
        if not len(indices):
            return []
        texts = [self.strings[row] for row in self.string_rows(indices).tolist()]
        # Labels and addresses copy their texts, and any number of them can refer to one.
        _COPIED.check(sum(map(len, texts)) // max(len(self._fields.data), 1))
        return texts

    def string_rows(self, indices: Integers) -> Integers:
        is_missing = (indices < 0) | (indices >= max(len(self.strings) - 1, 1))
        if not np.count_nonzero(is_missing):
            return indices
        self.problems.add("missing-names", "the table of strings lacks some of the names")
        return np.where(is_missing, len(self.strings) - 1, indices)


class Table:
    """Messages that others refer to by id. A last row of zeros stands for any that is missing."""

    def __init__(self, messages: Messages) -> None:
        (ids,) = messages.scalars(1)
        order = np.argsort(ids, kind="stable")
        self._ids, self.messages = ids[order], messages.take(order)

    def __len__(self) -> int:
        return len(self._ids)

    def columns(self, *fields: int) -> list[Integers]:
        return [np.append(column, 0) for column in self.messages.scalars(*fields)]

    def rows(self, ids: Integers) -> Indices:
        return find_rows(self._ids, ids)

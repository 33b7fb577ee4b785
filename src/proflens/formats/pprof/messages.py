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
from proflens.model.vocabulary import Vocabulary, decoded

_NO_FAULT = -1
_MISSING_NAMES = "missing-names", "the table of strings lacks some of the names"
_COPIED = limits.EXPANSION._replace(counts="bytes of names for each byte of input")


class Messages:
    def __init__(self, data: Any, start: Integers, stop: Integers, problems: ProblemLog) -> None:
        self.data, self.start, self.stop, self._problems = data, start, stop, problems

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: NDArray[Any] | slice) -> "Messages":
        return Messages(self.data, self.start[rows], self.stop[rows], self._problems)

    def scalars(self, *fields: int) -> list[Integers]:
        values = self.all_scalars(max(fields))
        return [values[field - 1] for field in fields]

    def all_scalars(self, last_field: int) -> Integers:
        """Row `n - 1` has field `n`."""
        values: Integers = self._read(wire_kernel.read_scalars, last_field)
        return values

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


class _Texts(dict[int, str]):
    """The table of strings, each decoded when it is first asked for."""

    def __init__(self, table: Messages, problems: ProblemLog) -> None:
        self._table, self._problems = table, problems

    def __missing__(self, index: int) -> str:
        table, text = self._table, ""
        if 0 <= index < len(table.start):
            text = decoded(table.data, table.start.item(index), table.stop.item(index))
        elif index:
            self._problems.add(*_MISSING_NAMES)
        self[index] = text
        return text


class File:
    """The outermost message."""

    def __init__(self, data: Any) -> None:
        self.problems = ProblemLog()
        start, stop, fault = (np.array([each], np.int64) for each in (0, len(data), _NO_FAULT))
        _, (number, start, stop) = wire_kernel.find_fields(data, start, stop, fault, 0)
        self._number = np.minimum(number, 255).astype(np.uint8)
        self._found: dict[int, Messages] = {}
        self._fields = Messages(data, start, stop, self.problems)
        if (offset := int(fault[0])) != _NO_FAULT:
            field, wire_type = divmod(data[offset], 8)
            if 0 < field <= Profile.DOC_URL and wire_type in (0, 2):
                self.problems.add("truncated", "the file ends inside a record", offset)
            else:
                self.problems.add("damaged", "a record is malformed; the rest is lost", offset)
        table = self.all(Profile.STRING)
        # The last one stands for those that are missing.
        self._start, self._stop = np.append(table.start, 0), np.append(table.stop, 0)
        self.is_empty = self._start == self._stop
        self._texts = _Texts(table, self.problems)

    def all(self, field: int) -> Messages:
        if field not in self._found:
            self._found[field] = self._fields.take((self._number == field).nonzero()[0])
        return self._found[field]

    def numbers(self, field: int) -> Integers:
        found = self.all(field)
        return wire_kernel.read_packed(found.data, found.start, found.stop)

    def number(self, field: int) -> int:
        return sum(self.numbers(field)[-1:].tolist())

    def text(self, field: int) -> str:
        return "".join(self.texts(self.numbers(field)[-1:])) if len(self.all(field)) else ""

    def texts(self, indices: Integers) -> list[str]:
        texts = list(map(self._texts.__getitem__, indices.tolist()))
        # Labels and addresses copy their texts, and any number of them can refer to one.
        if copies := sum(map(len, texts)) // max(len(self._fields.data), 1):
            _COPIED.check(copies)
        return texts

    def codes(self, rows: Integers, vocabulary: Vocabulary) -> Indices:
        """Of these rows of the table of strings."""
        is_used = np.zeros(len(self._start), np.bool_)
        is_used[rows] = True
        used, code_of = is_used.nonzero()[0], np.empty(len(is_used), np.int32)
        code_of[used] = vocabulary.codes_in(self._fields.data, self._start[used], self._stop[used])
        return code_of[rows]

    def string_rows(self, indices: Integers) -> Integers:
        last = len(self._start) - 1
        is_missing = indices.view(np.uint64) >= max(last, 1)
        if not np.count_nonzero(is_missing):
            return indices
        self.problems.add(*_MISSING_NAMES)
        return np.where(is_missing, last, indices)


class Table:
    """Messages that others refer to by id. A last row of zeros stands for any that is missing."""

    def __init__(self, messages: Messages, last_field: int) -> None:
        values = messages.all_scalars(last_field)
        order = np.argsort(values[0], kind="stable")
        self._values = np.zeros((last_field, len(order) + 1), np.int64)
        self._values[:, :-1] = values.take(order, axis=1)
        self._ids, self.messages = self._values[0, :-1], messages.take(order)

    def __len__(self) -> int:
        return len(self._ids)

    def columns(self, *fields: int) -> list[Integers]:
        return [self._values[field - 1] for field in fields]

    def rows(self, ids: Integers) -> Indices:
        return find_rows(self._ids, ids)

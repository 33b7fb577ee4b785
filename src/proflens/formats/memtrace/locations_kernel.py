"""Decodes location events: which source locations each code stands for. Compiled."""

from typing import Any

import cython
from cython.cimports.proflens.model.views import InBytes
from cython.cimports.proflens.wire.cursor import (
    Cursor,
    cursor_over,
    read_i64,
    read_text,
    read_u8,
    read_u16,
    read_u32,
)

from proflens.model.problems import ProblemLog

UNKNOWN = "<unknown>"

_LOCATION_EVENT = cython.declare(cython.int, 1)
_SPELLED_OUT = cython.declare(cython.int, 31)


@cython.final
@cython.cclass
class LocationDecoder:
    numbers = cython.declare(dict[tuple[str, str, int, int, int], int], visibility="readonly")
    """Function, file, line and columns, to the location's row. Rows start at 1."""
    _rows_of_code: dict[int, tuple[int, ...]]
    _files_of_domain: dict[int, list[Any]]
    _problems: ProblemLog

    def __init__(self, problems: ProblemLog) -> None:
        self.numbers = {}
        self._rows_of_code = {}
        self._files_of_domain = {}
        self._problems = problems

    def rows_of(self, code: int, offset: int) -> tuple[int, ...]:
        """The locations of a code, outermost first. Inlining gives several, no debug info none."""
        rows = self._rows_of_code.get(code)
        if rows is None:
            self._problems.add(
                "unknown-location",
                f"a stack uses a location that the trace never defines; it is shown as {UNKNOWN}",
                offset,
            )
            rows = self._rows_of_code[code] = (self._number((UNKNOWN, UNKNOWN, 0, 0, 0)),)
        return rows

    def read(self, body: InBytes, position: int, domain: int, offset: int) -> int:
        """Reads location events from `position`. Gives their end, or that of the last whole one."""
        cursor: Cursor = cursor_over(body)
        at = cython.address(cursor)
        cursor.position = position
        files = self._files_of_domain.setdefault(domain, [])
        while read_u32(at) >> 25 == _LOCATION_EVENT:
            code = read_i64(at)
            places = [self._read_place(at, files, offset + position) for _ in range(read_u8(at))]
            if cursor.overrun:
                break
            self._rows_of_code[code] = tuple([self._number(place) for place in places])
            position = cursor.position
        return position

    @cython.cfunc
    def _read_place(
        self, at: cython.pointer[Cursor], files: list[Any], offset: int
    ) -> tuple[str, str, int, int, int]:
        bits: cython.longlong = read_u32(at)
        bits |= read_u16(at) << 32
        slot: cython.int = bits >> 38 & 31
        if slot == _SPELLED_OUT:
            # Version 1 relies on a new file taking over the functions of the one it pushes out.
            functions = files.pop()[1] if len(files) == _SPELLED_OUT else []
            files.insert(0, (read_text(at), functions))
            file = files[0][0]
        else:
            file, functions = self._recall(files, slot, (UNKNOWN, []), offset)
        slot = bits >> 43 & 31
        if slot == _SPELLED_OUT:
            function = read_text(at)
            functions.insert(0, function)
            del functions[_SPELLED_OUT:]
        else:
            function = self._recall(functions, slot, UNKNOWN, offset)
        return function, file, bits & 0xFFFFF, bits >> 20 & 0xFF, bits >> 28 & 0x3FF

    @cython.cfunc
    def _recall(self, table: list[Any], slot: cython.int, missing: Any, offset: int) -> Any:
        if slot >= len(table):
            self._problems.add(
                "name-tables",
                "the trace's name tables are out of step, as memtrace 0.2.3 and earlier leave them "
                "after a very long expression: sizes and times are right, but function and file "
                "names may be wrong",
                offset,
            )
            return missing
        table.insert(0, table.pop(slot))
        return table[0]

    @cython.cfunc
    def _number(self, place: tuple[str, str, int, int, int]) -> int:
        return self.numbers.setdefault(place, len(self.numbers) + 1)

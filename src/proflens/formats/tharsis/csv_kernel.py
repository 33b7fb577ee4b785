"""Turns the rows of the library's CSV into events. Compiled."""

import re
from collections.abc import Iterable
from typing import Any

import cython

from proflens.formats.tharsis.events_kernel import EventReader
from proflens.wire.tharsis import TICK, Kind

FORMULA = re.compile(r"'*\s*[-=+@]")
"""A spreadsheet would run these names, so they are written with one more ' in front."""

_KINDS = frozenset(kind.name for kind in Kind)


def add_rows(reader: EventReader, rows: Iterable[list[str]]) -> None:
    """Of those that are not blank or a heading. Each is held until the next shows it is whole."""
    fields: list[str]
    kind: str
    held_kind: str = ""
    time: str = ""
    value: str = ""
    is_held: cython.bint = False
    add = reader.add
    for fields in rows:
        kind = fields[0].strip() if fields else ""
        if kind not in _KINDS:
            if not is_held or not "".join(fields).strip():
                continue
            # The library does not quote a newline in a name. A cut row is no such thing.
            if held_kind == "Info" and len(fields) == 1 and not _is_cut(kind):
                value += f"\n{fields[0]}"
                continue
        if is_held:
            _add_row(add, held_kind, time, value)
        is_held, held_kind = True, kind
        time = fields[1].strip() if len(fields) > 1 else ""
        value = fields[2] if len(fields) > 2 else ""
    if is_held:
        _add_row(add, held_kind, time, value)


def _is_cut(kind: str) -> bool:
    return any(known.startswith(kind) for known in _KINDS)


@cython.cfunc
def _add_row(add: Any, kind: str, time: str, value: str) -> None:
    if not time.isdecimal():
        raise ValueError("its time is not a whole number")
    if kind == "Variable":
        type_name, _, number = value.strip().partition(":")
        add(kind, int(time) * TICK, number, type_name)
    else:
        is_guarded = value.startswith("'") and FORMULA.match(value)
        add(kind, int(time) * TICK, value[1:] if is_guarded else value)

"""Flattens a report's JSON, which nests as deeply as the calls, piece by piece. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.names_kernel import NameTable
from cython.cimports.proflens.model.views import I32s, I64s, InBytes, U8s
from cython.cimports.proflens.wire.cursor import Cursor, cursor_over, peek_word, read_u8, skip

from proflens.formats.truffle.fields import Field, Role
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, with_room

_PROFILE = cython.declare(cython.int, Field.PROFILE)
_CHILDREN = cython.declare(cython.int, Field.CHILDREN)
_HIT_TIMES = cython.declare(cython.int, Field.SELF_HIT_TIMES)
_SECTION = cython.declare(cython.int, Field.SOURCE_SECTION)
_LAST_FIELD = cython.declare(cython.int, max(Field))
_DOCUMENT = cython.declare(cython.int, Role.DOCUMENT)
_NODE = cython.declare(cython.int, Role.NODE)
_LARGEST_COUNT = cython.declare(cython.longlong, 1 << 59)
_MOST_TIERS = cython.declare(cython.int, 16)
_KEYS = [field.name.lower().encode() for field in Field]


@cython.final
@cython.cclass
class Scanner:
    """Gives each object a row, in the order they start, and logs the value of each known key.

    It starts inside the document, which is row 0.
    """

    is_finished = cython.declare(cython.bint, visibility="readonly")
    is_malformed = cython.declare(cython.bint, visibility="readonly")
    has_profile = cython.declare(cython.bint, visibility="readonly")
    open_row = cython.declare(cython.int, visibility="readonly")
    looked_ahead = cython.declare(cython.Py_ssize_t, visibility="readonly")
    _in_list: cython.int  # the role of the items, or 0 between an object's members
    _keys: NameTable
    _texts: NameTable
    _sections: NameTable
    _rows: cython.Py_ssize_t
    _parent: I32s
    _role: U8s
    _entries: cython.Py_ssize_t
    _entry_row: I32s
    _entry_field: U8s
    _entry_tier: U8s
    _entry_value: I64s

    def __init__(self) -> None:
        self._keys, self._texts, self._sections = NameTable(1), NameTable(1), NameTable(1)
        for key in _KEYS:
            self._keys.code_of(key)
        self._rows = 1
        self._parent, self._role = np.zeros(64, np.int32), np.zeros(64, np.uint8)
        self._entry_row, self._entry_value = np.empty(64, np.int32), np.empty(64, np.int64)
        self._entry_field, self._entry_tier = np.empty(64, np.uint8), np.empty(64, np.uint8)

    def scan(self, data: InBytes, position: cython.Py_ssize_t) -> int:
        """Returns where it stopped: after the document, or before a cut or malformed member."""
        entries: cython.Py_ssize_t
        is_valid: cython.bint
        cursor: Cursor = cursor_over(data)
        at = cython.address(cursor)
        skip(at, position)
        while not self.is_finished:
            _skip_gaps(at)
            position, entries = cursor.position, self._entries
            is_valid = self._item(at) if self._in_list else self._member(at)
            if cursor.overrun or not is_valid:
                self._entries = entries
                self.is_malformed = not cursor.overrun
                self.looked_ahead = max(cursor.position - position - 1, 0)
                return position
        self.looked_ahead = 0
        return cursor.position

    def rows(self) -> tuple[Indices, Indices]:
        """The parent and the role of each."""
        role = np.asarray(self._role)[: self._rows]
        return np.asarray(self._parent)[: self._rows], role.astype(np.int32)

    def entries(self, field: int) -> tuple[Indices, Indices, Integers]:
        """The row, the index (in a list by tier) and the value of each mention of a key."""
        chosen = np.flatnonzero(np.asarray(self._entry_field)[: self._entries] == int(field))
        return (
            np.asarray(self._entry_row)[chosen],
            np.asarray(self._entry_tier)[chosen].astype(np.int32),
            np.asarray(self._entry_value)[chosen],
        )

    def texts(self) -> list[bytes]:
        """The JSON that a value from `ROOT_NAME` on stands for. Code 0 is not used."""
        return self._texts.names()

    def sections(self) -> list[bytes]:
        return self._sections.names()

    @cython.cfunc
    def _item(self, at: cython.pointer[Cursor]) -> cython.bint:
        byte: cython.longlong = read_u8(at)
        if byte == 0x7B:
            if self._rows == self._parent.shape[0]:
                limits.STACK_NODES.check(self._rows)
                self._parent = with_room(self._parent, self._rows, self._rows + 1)
                self._role = with_room(self._role, self._rows, self._rows + 1)
            self._parent[self._rows] = self.open_row
            self._role[self._rows] = self._in_list
            self.open_row = cython.cast(cython.int, self._rows)
            self._rows += 1
        elif byte != 0x5D:
            return False
        self._in_list = 0
        return True

    @cython.cfunc
    def _member(self, at: cython.pointer[Cursor]) -> cython.bint:
        role: cython.int = self._role[self.open_row]
        byte: cython.longlong = read_u8(at)
        start: cython.Py_ssize_t = at.position
        if byte == 0x7D:
            self.is_finished = role == _DOCUMENT
            self._in_list = role
            self.open_row = self._parent[self.open_row]
            return True
        if byte != 0x22 or not _skip_string(at):
            return False
        field: cython.int = self._keys.look_up(at, start, at.position - 1 - start)
        _skip_gaps(at)
        if read_u8(at) != 0x3A:
            return False
        _skip_gaps(at)
        if field > _LAST_FIELD or _next(at) == 0x6E:  # null
            return _skip_value(at)
        if field <= _CHILDREN:
            if field != role + 1 and not (role == _DOCUMENT and field == _PROFILE):
                return _skip_value(at)
            if read_u8(at) != 0x5B:
                return False
            self.has_profile = True
            self._in_list = min(field, _NODE)
            return True
        if field <= _HIT_TIMES:
            return self._counts(at, field)
        if field < _SECTION:
            return self._log(field, 0, _read_count(at))
        start = at.position
        if not _skip_value(at) or at.overrun:
            return False
        if field == _SECTION:
            return self._log(field, 0, self._sections.look_up(at, start, at.position - start))
        return self._log(field, 0, self._texts.look_up(at, start, at.position - start))

    @cython.cfunc
    def _counts(self, at: cython.pointer[Cursor], field: cython.int) -> cython.bint:
        count: cython.longlong
        tier: cython.int = 0
        if read_u8(at) != 0x5B:
            return False
        _skip_gaps(at)
        while _next(at) != 0x5D:
            count = _read_count(at)
            if tier == _MOST_TIERS:
                return False
            if (count or field == _HIT_TIMES) and not self._log(field, tier, count):
                return False
            tier += field != _HIT_TIMES
            _skip_gaps(at)
        skip(at, 1)
        return True

    @cython.cfunc
    def _log(self, field: cython.int, tier: cython.int, value: cython.longlong) -> cython.bint:
        used: cython.Py_ssize_t = self._entries
        if used == self._entry_row.shape[0]:
            limits.EVENTS.check(used)
            self._entry_row = with_room(self._entry_row, used, used + 1)
            self._entry_field = with_room(self._entry_field, used, used + 1)
            self._entry_tier = with_room(self._entry_tier, used, used + 1)
            self._entry_value = with_room(self._entry_value, used, used + 1)
        self._entry_row[used] = self.open_row
        self._entry_field[used] = field
        self._entry_tier[used] = tier
        self._entry_value[used] = value
        self._entries += 1
        return value >= 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _next(at: cython.pointer[Cursor]) -> cython.int:
    """The next byte, without using it up. At the end it is 0, and an overrun."""
    if at.position == at.end:
        at.overrun = True
    return cython.cast(cython.int, peek_word(at) & 0xFF)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _skip_gaps(at: cython.pointer[Cursor]) -> cython.void:
    while _next(at) in (0x20, 0x2C, 0x0A, 0x0D, 0x09):
        skip(at, 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_count(at: cython.pointer[Cursor]) -> cython.longlong:
    """-1 unless it is a whole number from 0 up."""
    start: cython.Py_ssize_t = at.position
    value: cython.longlong = 0
    while 0x30 <= _next(at) <= 0x39:
        value = 10 * value + read_u8(at) - 0x30
        if value > _LARGEST_COUNT:
            return -1
    if at.position > start and peek_word(at) & 0xFFFF == 0x302E:  # .0
        skip(at, 2)
    elif _next(at) == 0x2E and at.position + 1 == at.end:
        at.overrun = True
    if at.position == start or _next(at) not in (0x2C, 0x5D, 0x7D, 0x20, 0x0A, 0x0D, 0x09):
        return -1
    return value


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _skip_string(at: cython.pointer[Cursor]) -> cython.bint:
    """From after its opening quote."""
    byte: cython.longlong = read_u8(at)
    while byte != 0x22:
        if byte < 0x20:
            return False
        if byte == 0x5C:
            skip(at, 1)
        byte = read_u8(at)
    return True


@cython.cfunc
@cython.exceptval(check=False)
def _skip_value(at: cython.pointer[Cursor]) -> cython.bint:
    """Only matches quotes and brackets. What is kept as text is checked when it is decoded."""
    byte: cython.int
    start: cython.Py_ssize_t = at.position
    depth: cython.Py_ssize_t = 0
    while True:
        byte = _next(at)
        if byte == 0:
            return False
        if depth == 0 and (byte <= 0x20 or byte in (0x2C, 0x5D, 0x7D)):
            return at.position > start
        skip(at, 1)
        if byte == 0x22 and not _skip_string(at):
            return False
        depth += (byte in (0x5B, 0x7B)) - (byte in (0x5D, 0x7D))

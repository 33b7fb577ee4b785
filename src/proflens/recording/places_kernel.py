"""Turns a frame's instruction into a function, a file and a position, without the GIL. Compiled."""

import opcode
import os

import cython
from cython.cimports.cpython.object import PyObject
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.proflens.recording import interpreter
from cython.cimports.proflens.recording.interpreter import (
    AsciiObject,
    BytesObjectPointer,
    CodeObject,
    CodeObjectPointer,
    CompactTextObject,
    Destructor,
    Frame,
    Head,
    HeadPointer,
    SizedHead,
    SizedHeadPointer,
    code_of,
)
from cython.cimports.proflens.recording.places_kernel import (
    FLAG_BITS,
    IS_HIDDEN,
    IS_RETURNING,
    DeathCounts,
    Place,
)
from cython.cimports.proflens.recording.system import Address, fetch
from cython.cimports.proflens.recording.table import Table, discard, look_up, remember
from cython.cimports.proflens.wire.buffer import (
    Buffer,
    Bytes,
    digest,
    mixed,
    put,
    put_int,
    release,
    reserve,
)
from cython.cimports.proflens.wire.cursor import Cursor, read_u8, read_uint

IS_SUPPORTED = bool(interpreter.IS_SUPPORTED)

_LONGEST_TEXT = cython.declare(cython.Py_ssize_t, 4000)
_LARGEST_TABLE = cython.declare(cython.Py_ssize_t, 1 << 28)
_RETURN_VALUE = cython.declare(cython.int, opcode.opmap["RETURN_VALUE"])
_RETURN_CONST = cython.declare(cython.int, opcode.opmap.get("RETURN_CONST", -1))
_OWN_FOLDER = cython.declare(bytes, os.fsencode(os.path.dirname(__file__) + os.sep))
_own_folder = cython.declare(Bytes, _OWN_FOLDER)
_own_folder_size = cython.declare(cython.Py_ssize_t, len(_OWN_FOLDER))

# A code object's address is used again once it is freed, so what is remembered by address goes
# with a count of the deaths near it.
_deaths = cython.declare(DeathCounts)
_free_code = cython.declare(Destructor, cython.NULL)


class Places:
    """Numbers places from 1, and adds each new one to `records`."""

    records: Buffer
    _sites: Table
    _numbers: Table
    _record: Buffer
    _scratch: Buffer

    def __init__(self, is_own: bool) -> None:
        """Unless `is_own`, frames are another thread's, and may be gone or half written."""
        global _free_code
        self._is_own, self.count = is_own, 0
        if _free_code == cython.NULL:
            _free_code = interpreter.PyCode_Type.tp_dealloc
            interpreter.PyCode_Type.tp_dealloc = _on_code_freed

    def __dealloc__(self) -> None:
        release(cython.address(self.records))
        release(cython.address(self._record))
        release(cython.address(self._scratch))
        discard(cython.address(self._sites))
        discard(cython.address(self._numbers))

    def site_of(self, frame: cython.pointer[Frame]) -> cython.longlong:
        """`frame` is a copy."""
        code: Address = code_of(frame)
        instruction: cython.Py_ssize_t = cython.cast(cython.Py_ssize_t, frame.instruction)
        deaths: cython.ulonglong = _deaths_near(code)[0]
        key: cython.ulonglong = mixed(mixed(cython.cast(cython.size_t, code), instruction), deaths)
        site: cython.longlong = look_up(cython.address(self._sites), key)
        if site == 0:
            site = self._resolve(code, instruction)
            if site == 0 or deaths != _deaths_near(code)[0]:
                return 0
            remember(cython.address(self._sites), key, site)
        return site

    def read(self, copy: Address, source: Address, size: cython.Py_ssize_t) -> cython.bint:
        if not self._is_own:
            return fetch(copy, source, size)
        memcpy(copy, source, size)
        return True

    def _resolve(self, address: Address, instruction: cython.Py_ssize_t) -> cython.longlong:
        code = cython.declare(CodeObject)
        place = cython.declare(Place)
        operation: cython.uchar = 0
        head: cython.pointer[Head] = cython.cast(HeadPointer, cython.address(code))
        if address == cython.NULL or not self.read(head, address, cython.sizeof(Head)):
            return 0
        if head.ob_type != cython.address(interpreter.PyCode_Type):
            return 0
        # Freed memory starts with a pointer or with zero, where the count of references was.
        if not interpreter.looks_alive(head) or not self.read(head, address, cython.sizeof(code)):
            return 0
        first: Bytes = cython.cast(Bytes, cython.cast(CodeObjectPointer, address).co_code_adaptive)
        offset: cython.Py_ssize_t = (instruction - cython.cast(cython.Py_ssize_t, first)) // 2
        if not -1 <= offset < cython.cast(SizedHeadPointer, head).ob_size:
            return 0
        # Until then the frame is being set up, which is the caller's doing.
        if offset < code._co_firsttraceable:
            return IS_HIDDEN
        place.first_line = code.co_firstlineno
        self._record.size = 0
        put(cython.address(self._record), cython.address(place), cython.sizeof(Place))
        place.name_size = self._put_text(code.co_qualname)
        place.file_size = self._put_text(code.co_filename)
        if not (
            min(place.name_size, place.file_size) >= 0
            and not self._record.failed
            and self._find_position(code.co_linetable, offset, cython.address(place))
            and self.read(cython.address(operation), cython.cast(Address, first + 2 * offset), 1)
        ):
            return 0
        memcpy(self._record.data, cython.address(place), cython.sizeof(Place))
        file: Bytes = self._record.data + self._record.size - place.file_size
        flags: cython.int = IS_RETURNING if operation in (_RETURN_VALUE, _RETURN_CONST) else 0
        if place.file_size > _own_folder_size and not memcmp(file, _own_folder, _own_folder_size):
            return IS_HIDDEN | flags
        return cython.cast(cython.longlong, self._number()) << FLAG_BITS | flags

    def _number(self) -> cython.int:
        key: cython.ulonglong = digest(self._record.data, self._record.size)
        number: cython.longlong = look_up(cython.address(self._numbers), key)
        if number == 0:
            put(cython.address(self.records), self._record.data, self._record.size)
            number = self.count = self.count + 1
            remember(cython.address(self._numbers), key, number)
        return cython.cast(cython.int, number)

    def _read_scratch(self, source: Address, size: cython.Py_ssize_t) -> cython.bint:
        return reserve(cython.address(self._scratch), size + 1) and self.read(
            self._scratch.data, source, size
        )

    def _find_position(
        self, table: Address, offset: cython.Py_ssize_t, place: cython.pointer[Place]
    ) -> cython.bint:
        """Reads CPython's location table. Columns become bytes from 1, with the end included."""
        head = cython.declare(SizedHead)
        cursor = cython.declare(Cursor)
        at: cython.pointer[Cursor] = cython.address(cursor)
        if not (
            self.read(cython.address(head), table, cython.sizeof(SizedHead))
            and cython.cast(HeadPointer, cython.address(head)).ob_type
            == cython.address(interpreter.PyBytes_Type)
            and 0 <= head.ob_size < _LARGEST_TABLE
            and self._read_scratch(cython.cast(BytesObjectPointer, table).ob_sval, head.ob_size)
        ):
            return False
        memset(at, 0, cython.sizeof(Cursor))
        cursor.data, cursor.end = self._scratch.data, head.ob_size
        line: cython.longlong = place.first_line
        more_lines: cython.longlong = 0
        column: cython.longlong = 0
        end_column: cython.longlong = 0
        while offset >= 0 and cursor.position < cursor.end:
            entry: cython.longlong = read_u8(at)
            form: cython.longlong = entry >> 3 & 15
            offset -= (entry & 7) + 1
            more_lines = column = end_column = 0
            if form < 10:
                entry = read_u8(at)
                column = 8 * form + (entry >> 4 & 7) + 1
                end_column = column - 1 + (entry & 15)
            elif form < 13:
                line += form - 10
                column = read_u8(at) + 1
                end_column = read_u8(at)
            elif form < 15:
                entry = _read_varint(at)
                line += -(entry >> 1) if entry & 1 else entry >> 1
                if form == 14:
                    more_lines = _read_varint(at)
                    column = _read_varint(at)
                    end_column = _read_varint(at) - 1
        place.line, place.end_line = max(line, 0), max(line + more_lines, 0)
        place.column, place.end_column = column, max(end_column, 0)
        return True

    def _put_text(self, address: Address) -> cython.int:
        """Adds a string to the record as UTF-8. Gives its size, or -1."""
        text = cython.declare(AsciiObject)
        cursor = cython.declare(Cursor)
        before: cython.Py_ssize_t = self._record.size
        if not self.read(cython.address(text), address, cython.sizeof(AsciiObject)):
            return -1
        width: cython.Py_ssize_t = text.state.kind
        if text.length < 0 or width not in (1, 2, 4):
            return -1
        memset(cython.address(cursor), 0, cython.sizeof(Cursor))
        cursor.end = width * min(text.length, _LONGEST_TEXT)
        start: Bytes = cython.cast(Bytes, address)
        start += (
            cython.sizeof(AsciiObject) if text.state.ascii else cython.sizeof(CompactTextObject)
        )
        # An instance of a subclass points to its characters.
        if not text.state.compact:
            start = cython.cast(Bytes, address) + cython.sizeof(CompactTextObject)
            if not self.read(
                cython.address(start), cython.cast(Address, start), cython.sizeof(Address)
            ):
                return -1
        if not self._read_scratch(cython.cast(Address, start), cursor.end):
            return -1
        cursor.data = self._scratch.data
        while cursor.position < cursor.end:
            _put_utf8(cython.address(self._record), read_uint(cython.address(cursor), width))
        return cython.cast(cython.int, self._record.size - before)


def _read_varint(cursor: cython.pointer[Cursor]) -> cython.longlong:
    shift: cython.int
    number: cython.longlong = 0
    for shift in range(0, 36, 6):
        byte: cython.longlong = read_u8(cursor)
        number |= (byte & 63) << shift
        if not byte & 64:
            break
    return number


def _put_utf8(out: cython.pointer[Buffer], character: cython.longlong) -> cython.void:
    """Python's own encoder needs the GIL."""
    if character == 0 or 0xD800 <= character < 0xE000 or character > 0x10FFFF:
        character = 0xFFFD
    more: cython.int = (character > 0x7F) + (character > 0x7FF) + (character > 0xFFFF)
    put_int(out, (0xFF80 >> more if more else 0) | character >> 6 * more, 1)
    while more:
        more -= 1
        put_int(out, 0x80 | character >> 6 * more & 63, 1)


def _deaths_near(code: Address) -> cython.p_ulonglong:
    return cython.address(_deaths[cython.cast(cython.size_t, code) >> 4 & 4095])


def _on_code_freed(code: cython.pointer[PyObject]) -> cython.void:
    # Before and after, as another thread may read the object in between.
    _deaths_near(code)[0] += 1
    _free_code(code)
    _deaths_near(code)[0] += 1

"""The text of a Memthol dump's files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from proflens.model.errors import InputError

_SECONDS = rb"\d{1,10}(?:\.\d{0,9})?"
_BRACKETS = rb"\[((?:[^\]`]*`[^`]*`)*[^\]`]*)\]"
_BYTE_ORDER_MARK = rb"(?:\xef\xbb\xbf)?"


def _tokens(*tokens: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\s*".join(tokens))


_INIT = _tokens(
    _BYTE_ORDER_MARK,
    *(b"start", b":", b"(%s)" % _SECONDS),
    *(b"word_size", b":", rb"([1-9]\d?)"),
    rb"(?:callstacks\s*:\s*(main\s+to\s+site|site\s+to\s+main)\s*)?",
)
_OPEN_NEW = _tokens(_BYTE_ORDER_MARK, b"(%s)" % _SECONDS, b"new", rb"\{", b"")
_OPEN_DEAD = _tokens(rb"\}", b"dead", rb"\{", b"")
_CLOSE = _tokens(rb"\}", rb"\Z")
_ALLOCATION = _tokens(
    *(rb"(\d{1,18})", b":", rb"([A-Za-z]+|_)", rb"(\d{1,12})", _BRACKETS, _BRACKETS),
    rb"(%s)(?:\s*_|\s+(%s)(?=[\s}]))" % (_SECONDS, _SECONDS),
    b"",
)
_DEATH = _tokens(rb"(\d{1,18})", b":", rb"(%s)(?=[\s}])" % _SECONDS, b"")
_ENTRY = re.compile(rb"`[^`]*`[^`]*")
_SPAN = _tokens(
    b"", b":", rb"(\d{1,9})", b":", rb"(\d{1,9})", b"-", rb"(\d{1,9})", b"#", rb"(\d{1,9})", b""
)


class Init(NamedTuple):
    start: int
    word_bytes: int
    site_first: bool


class Allocation(NamedTuple):
    offset: int
    uid: int
    kind: str
    words: int
    stack: bytes
    """Unparsed, as many allocations share one. See `split_stack`."""
    labels: tuple[str, ...]
    born: int
    died: int | None


class Death(NamedTuple):
    offset: int
    uid: int
    time: int


class Malformed(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


def parse_init(data: bytes) -> Init:
    found = _INIT.fullmatch(data)
    if not found:
        raise InputError("init.memthol must be UTF-8 text like 'start: 0.0 word_size: 8'")
    return Init(_nanoseconds(found[1]), int(found[2]), (found[3] or b"").startswith(b"site"))


def parse_batch(data: bytes) -> Iterator[int | Allocation | Death]:
    """The batch's time, then its records. Raises `Malformed` after the last whole one."""
    found = _expect(_OPEN_NEW, data, 0)
    yield _nanoseconds(found[1])
    position = found.end()
    while record := _ALLOCATION.match(data, position):
        uid, kind, words, stack, labels, born, died = record.groups()
        yield Allocation(
            position,
            int(uid),
            kind.decode(),
            int(words),
            stack,
            tuple(labels.decode(errors="replace").split("`")[1::2]),
            _nanoseconds(born),
            _nanoseconds(died) if died else None,
        )
        position = record.end()
    position = _expect(_OPEN_DEAD, data, position).end()
    while record := _DEATH.match(data, position):
        yield Death(position, int(record[1]), _nanoseconds(record[2]))
        position = record.end()
    _expect(_CLOSE, data, position)


def split_stack(stack: bytes) -> list[bytes] | None:
    """Each entry of a stack, for `parse_entry`. None if something else comes first."""
    entries = _ENTRY.findall(stack)
    return None if stack.partition(b"`")[0].strip() else entries


def parse_entry(entry: bytes) -> tuple[str, int, int, int, int] | None:
    """File, line, column, end column and times repeated."""
    _, file, span = entry.split(b"`")
    found = _SPAN.fullmatch(span)
    if not found:
        return None
    line, column, end_column, repeats = map(int, found.groups())
    return file.decode(errors="replace"), line, column, end_column, repeats


def _expect(pattern: re.Pattern[bytes], data: bytes, position: int) -> re.Match[bytes]:
    found = pattern.match(data, position)
    if not found:
        raise Malformed(position)
    return found


def _nanoseconds(seconds: bytes) -> int:
    whole, _, fraction = seconds.partition(b".")
    return min(int(whole + fraction.ljust(9, b"0")), 1 << 62)

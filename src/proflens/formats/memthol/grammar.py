"""The text of a Memthol dump's files."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from proflens.formats.memthol.stacks_kernel import StackReader
from proflens.model.errors import InputError

_SECONDS = rb"\d{1,10}(?:\.\d{0,9})?"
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
_BEFORE_STACK = _tokens(rb"(\d{1,18})", b":", rb"([A-Za-z]+|_)", rb"(\d{1,12})", rb"\[")
_AFTER_STACK = _tokens(
    b"",
    rb"\[((?:\s*`[^`]*`)*)",
    rb"\]",
    rb"(%s)(?:\s*_|\s+(%s)(?=[\s}]))" % (_SECONDS, _SECONDS),
    b"",
)
_DEATH = _tokens(rb"(\d{1,18})", b":", rb"(%s)(?=[\s}])" % _SECONDS, b"")


class Init(NamedTuple):
    start: int
    word_bytes: int
    site_first: bool


class Allocation(NamedTuple):
    offset: int
    uid: int
    kind: str
    words: int
    stack: int
    """Its number in the `StackReader`."""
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


def parse_batch(data: bytes, stacks: StackReader) -> Iterator[int | Allocation | Death]:
    """The batch's time, then its records. Raises `Malformed` after the last whole one."""
    found = _expect(_OPEN_NEW, data, 0)
    yield _nanoseconds(found[1])
    position = found.end()
    while record := _BEFORE_STACK.match(data, position):
        uid, kind, words = record.groups()
        stack = stacks.read(data, record.end())
        if not stack or not (record := _AFTER_STACK.match(data, stack[1])):
            raise Malformed(position)
        labels, born, died = record.groups()
        yield Allocation(
            position,
            int(uid),
            kind.decode(),
            int(words),
            stack[0],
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


def _expect(pattern: re.Pattern[bytes], data: bytes, position: int) -> re.Match[bytes]:
    found = pattern.match(data, position)
    if not found:
        raise Malformed(position)
    return found


def _nanoseconds(seconds: bytes) -> int:
    whole, _, fraction = seconds.partition(b".")
    return min(int(whole + fraction.ljust(9, b"0")), 1 << 62)

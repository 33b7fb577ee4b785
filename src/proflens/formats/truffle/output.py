"""Finds the reports in what a program printed, and keeps nothing else of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from proflens.formats.signatures import MEMORY_TRACER_HEADING, TRUFFLE_MEMBER
from proflens.formats.stream import LOOK_BACK_BYTES, SIGN_BYTES, Stream
from proflens.formats.truffle.document import Document
from proflens.formats.truffle.scan_kernel import Scanner
from proflens.model.problems import Problem, ProblemLog

_REVERSED_TOKEN = re.compile(rb'"(?:[^"\n]++|"(?=\\))*+"?|[][{}]')
_REVERSED_LIST_KEY = re.compile(rb'\s*:\s*"(stxetnoc|eliforp|selpmas|nerdlihc)"')
_LONGEST_LINE = 64 << 20


class Table(NamedTuple):
    """The heading of a table of the memory tracer. Its rows are the next lines of the output."""

    total: int
    offset: int


class Output:
    def __init__(self, stream: Stream) -> None:
        self._pieces = iter(stream)
        self._window = b""
        self._position = 0
        self._dropped = stream.skipped_bytes
        # Where the next match of each sign starts, so that neither is searched for twice.
        self._clear_until = dict.fromkeys((TRUFFLE_MEMBER, MEMORY_TRACER_HEADING), 0)

    @property
    def offset(self) -> int:
        return self._dropped + self._position

    def reports(self) -> Iterator[Document | Table]:
        """Stops after a damaged document, as what follows may be pieces of it."""
        while sign := self._next_sign():
            if sign.re is MEMORY_TRACER_HEADING:
                self._position = sign.end()
                yield Table(int(sign[1]), self._dropped + sign.start())
            elif document := self._document_around(sign):
                yield document
                if document.damage:
                    return

    def lines(self) -> Iterator[str]:
        """The whole lines from here on. Each is used up once the next is asked for."""
        while len(self._window) - self._position < _LONGEST_LINE:
            if (end := self._window.find(b"\n", self._position)) >= 0:
                yield self._window[self._position : end].decode(errors="replace").rstrip()
                self._position = end + 1
            elif not self._read_more():
                return

    def rest_of_window(self) -> bytes:
        return self._window[self._position : self._position + SIGN_BYTES]

    def _next_sign(self) -> re.Match[bytes] | None:
        while True:
            if signs := [sign for sign in map(self._search, self._clear_until) if sign]:
                return min(signs, key=lambda sign: sign.start())
            self._position = max(self._position, len(self._window) - LOOK_BACK_BYTES)
            if not self._read_more():
                return None

    def _search(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        start = max(self._position, self._clear_until[pattern] - self._dropped)
        sign = pattern.search(self._window, start)
        clear = sign.start() if sign else len(self._window) - SIGN_BYTES
        self._clear_until[pattern] = self._dropped + clear
        return sign

    def _read_more(self) -> bool:
        """At least doubles what is waiting, so that a long value is scanned in linear time."""
        waiting = self._window[self._position :]
        pieces, wanted = [], max(len(waiting), 1)
        while wanted > 0 and (piece := next(self._pieces, b"")):
            pieces.append(piece)
            wanted -= len(piece)
        self._dropped += self._position
        self._window, self._position = b"".join([waiting, *pieces]), 0
        return bool(pieces)

    def _document_around(self, sign: re.Match[bytes]) -> Document | None:
        distance = _distance_to_start(self._window[self._position : sign.start()][::-1])
        after_sign = self._dropped + sign.end()
        if distance:
            self._position = sign.start() - distance
            start, scanner = self.offset, Scanner()
            self._position = scanner.scan(self._window, self._position + 1)
            while not (scanner.is_finished or scanner.is_malformed) and self._read_more():
                self._position = scanner.scan(self._window, 0)
            if scanner.has_profile:
                document = Document(scanner, start, self._damage(scanner))
                if document.damage or document.tool in ("cpusampler", "cputracer"):
                    return document
            # Scanning an unclosed value again for each sign in it would take quadratic time.
            self._position += scanner.looked_ahead
        self._position = max(self._position, after_sign - self._dropped)
        return None

    def _damage(self, scanner: Scanner) -> Problem | None:
        if scanner.is_finished:
            return None
        if scanner.is_malformed:
            text = self.rest_of_window()[:40].decode(errors="replace")
            return Problem("damaged", f"the JSON is malformed at {text!r}", self.offset)
        return Problem("truncated", "the JSON is cut short", self.offset)


def _distance_to_start(before: bytes) -> int:
    """How far a document starts before one of its members, given the bytes before it, reversed.

    Going backwards, the quotes and braces of the program's own output come too late to mislead.
    """
    distance = depth = 0
    opener = b"{"
    for token in _REVERSED_TOKEN.finditer(before):
        if token[0] in b"]}":
            depth += 1
        elif token[0] in b"[{" and depth:
            depth -= 1
        elif token[0] == opener == b"{":
            distance, opener = token.end(), b"["
        elif token[0] == opener and _REVERSED_LIST_KEY.match(before, token.end()):
            opener = b"{"
        elif token[0] in b"[{":
            break
    return distance


def note_unread(report: Document | Table | None, problems: ProblemLog) -> None:
    if isinstance(report, Document) and (report.damage or not report.is_empty):
        tool = "sampler" if report.is_sampler else "CPU tracer"
    elif isinstance(report, Table) and report.total:
        tool = "memory tracer"
    else:
        return
    message = f"another report, of the {tool}, is left out; put it in a file of its own to read it"
    problems.add("second-report", message, report.offset)

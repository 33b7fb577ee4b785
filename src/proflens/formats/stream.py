"""An input's bytes, a piece at a time, with any compression undone."""

import copy
import io
import sys
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain
from typing import IO, Any, TypeVar

from proflens.model import limits
from proflens.model.problems import ProblemLog

Progress = Callable[[int, int], None]
"""Called with the bytes read so far, and the bytes in all or 0 if that is unknown."""

PIECE_BYTES = 1 << 20
SIGN_BYTES = 128
"""The longest text that gives a buried report away."""
LOOK_BACK_BYTES = 1 << 20
"""How far before that text the report may start."""

_Found = TypeVar("_Found")
_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # a frame; pzstd starts with a skippable one
_TYPICAL_COMPRESSION = 4


class Stream:
    def __init__(self, file: IO[bytes], size: int = 0, progress: Progress | None = None) -> None:
        self.problems = ProblemLog()
        self.expected_bytes = size
        """A guess at the uncompressed size, or 0."""
        self.skipped_bytes = 0
        """Of a program's own output, before a buried report."""
        self._file_bytes = 0
        self._pieces = self._read_pieces(file, size, progress)
        magic = self.peek(4)
        if is_compressed(magic):
            self._pieces = self._decompress(self.as_file(), magic)
            self.expected_bytes *= _TYPICAL_COMPRESSION

    def __iter__(self) -> Iterator[bytes]:
        return self._pieces

    def peek(self, size: int) -> bytes:
        """The next `size` bytes, or all that are left, without using them up."""
        head = b""
        while len(head) < size and (piece := next(self._pieces, b"")):
            head += piece
        if head:
            self._pieces = chain([head], self._pieces)
        return head[:size]

    def end_at(self, find: Callable[[bytes], _Found | None]) -> Callable[[], _Found | None]:
        """Makes the stream end just before the first piece in which `find` finds something.

        The function returned skips to that place and gives what was found. The stream then goes on
        from `LOOK_BACK_BYTES` earlier, without the problems that were logged in between.
        """
        rest, problems = self._pieces, copy.deepcopy(self.problems)
        recent: deque[bytes] = deque()
        found, skipped = None, 0

        def until_found() -> Iterator[bytes]:
            nonlocal found, skipped
            held, seam = 0, b""
            for piece in rest:
                recent.append(piece)
                seam = seam[-SIGN_BYTES:] + piece
                if found := find(seam):
                    return
                held += len(piece)
                while held - len(recent[0]) >= LOOK_BACK_BYTES:
                    held -= len(recent[0])
                    skipped += len(recent.popleft())
                yield piece

        def skip_to_found() -> _Found | None:
            deque(before, maxlen=0)
            if found:
                self._pieces, self.problems = chain(recent, rest), problems
                self.skipped_bytes += skipped
            return found

        self._pieces = before = until_found()
        return skip_to_found

    def read_all(self) -> memoryview:
        data = bytearray()
        for piece in self:
            data += piece
        return memoryview(data)

    def as_file(self) -> IO[bytes]:
        return file_of(self._pieces)

    def _read_pieces(
        self, file: IO[bytes], size: int, progress: Progress | None
    ) -> Iterator[bytes]:
        while piece := file.read(PIECE_BYTES):
            self._file_bytes += len(piece)
            limits.INPUT_BYTES.check(self._file_bytes)
            if progress:
                progress(self._file_bytes, size)
            yield piece

    def _decompress(self, file: IO[bytes], magic: bytes) -> Iterator[bytes]:
        unpacked, fault = _open_compressed(file, magic)
        offset = 0
        try:
            with unpacked:
                while piece := unpacked.read1(PIECE_BYTES):
                    offset += len(piece)
                    limits.check_unpacked(offset, self._file_bytes)
                    yield piece
        except EOFError:
            self.problems.add("compression", "the compressed data is cut short", offset)
        except fault as error:
            message = f"the compressed data is damaged, so what was read may be wrong: {error}"
            self.problems.add("compression", message, offset)


def is_compressed(head: bytes) -> bool:
    return head.startswith((_GZIP, *_ZSTD))


def file_of(pieces: Iterator[bytes]) -> IO[bytes]:
    return io.BufferedReader(_PiecesFile(pieces), PIECE_BYTES)


def _open_compressed(
    file: IO[bytes], magic: bytes
) -> tuple[io.BufferedIOBase, tuple[type[Exception], ...]]:
    """The uncompressed file, and what it raises for damage."""
    if magic.startswith(_GZIP):
        import gzip
        import zlib

        return gzip.GzipFile(fileobj=file), (gzip.BadGzipFile, zlib.error)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdFile(file), (zstd.ZstdError,)


class _PiecesFile(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._piece = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._piece.readinto(buffer):
            return count
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)

"""The inputs that can grow: a pipe, a file, and the streams of several threads."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from proflens.api.live.decoding import Decoder, Decoding, decoder_for
from proflens.api.live.pipe import Pipe
from proflens.formats.loading import load
from proflens.formats.registry import HEAD_BYTES
from proflens.formats.stream import PIECE_BYTES, file_of
from proflens.model import limits
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

SETTLING_SECONDS = 10
"""A file that has not been touched for so long is taken to be finished."""
_UNFINISHED = ("truncated", "open-zones", "buffer-full", "unfinished")
_PIPE_PATIENCE_SECONDS = 0.05


class Feed(Protocol):
    is_pipe: bool
    """If so, `advance` itself waits a moment for data, and a failure is the end."""
    has_ended: bool
    """If so, it is not read again."""

    @property
    def is_whole(self) -> bool:
        """Whether no more is expected. A file may still be added to, or replaced."""
        return self.has_ended

    def advance(self) -> bool:
        """Reads what has arrived, and says whether there was any."""

    def snapshot(self) -> ProfileData | None:
        """None while there is nothing to show."""


class Stamp(NamedTuple):
    """It changes whenever its file does."""

    inode: int
    size: int
    modified: int

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> "Stamp | None":
        try:
            status = Path(path).stat()
        except FileNotFoundError:
            return None
        return cls(status.st_ino, status.st_size, status.st_mtime_ns)

    @property
    def is_fresh(self) -> bool:
        return abs(time.time() - self.modified / 1e9) < SETTLING_SECONDS


def while_growing(profile: ProfileData) -> ProfileData:
    """Without the problems that only mean that the rest is yet to come."""
    unfinished = ("damaged",) if profile.format == "memthol" else _UNFINISHED

    def excused(part: ProfileData) -> ProfileData:
        return replace(part, problems=tuple(p for p in part.problems if p.code not in unfinished))

    is_cut = any(problem.code in unfinished for problem in profile.problems)
    return profile.amended(excused) if is_cut else profile


class PipeFeed(Feed):
    is_pipe = True

    def __init__(
        self,
        pipe: Pipe,
        name: str,
        input_format: str | None,
        start: Callable[[str], Decoder] = decoder_for,
    ) -> None:
        self._pipe, self._input_format = pipe, input_format
        self._decoding = Decoding(name, input_format, start)
        self._whole: ProfileData | None = None
        self.has_ended = False

    def advance(self) -> bool:
        try:
            return self._advance()
        except BaseException:
            self._pipe.discard()
            self.has_ended = True
            raise

    def _advance(self) -> bool:
        decoding = self._decoding
        if (piece := self._pipe.take(_PIPE_PATIENCE_SECONDS)) is None:
            return False
        decoding.feed(piece)
        if piece and not decoding.is_other:
            return True
        if decoding.decoder:
            self._whole = decoding.decoder.finish()
        else:
            pieces = chain([decoding.undecoded], iter(lambda: self._pipe.take() or b"", b""))
            try:
                self._whole = load(file_of(pieces), self._input_format)
            except InputError as error:
                raise InputError(str(error).removeprefix("input: ")) from None
        self._decoding, self.has_ended = Decoding("", None), True
        return True

    def snapshot(self) -> ProfileData | None:
        return self._whole or self._decoding.snapshot()


class FileFeed(Feed):
    """Nothing is read until the file differs from `seen`, so a finished one costs no memory."""

    is_pipe = has_ended = False

    def __init__(self, path: str, input_format: str | None, seen: Stamp | None) -> None:
        self._path, self._input_format, self._seen = path, input_format, seen
        self._start_again()

    def _start_again(self) -> None:
        self._decoding = Decoding(self._path, self._input_format)
        self._offset = 0
        self._head = self._tail = b""
        self._whole: ProfileData | None = None

    @property
    def is_whole(self) -> bool:
        recording = self._decoding.recording
        return bool(recording and (recording.has_ended or self._whole))

    def advance(self) -> bool:
        stamp = Stamp.of(self._path)
        if not stamp:
            return False
        if stamp == self._seen:
            return self._give_up_on_recording(stamp) or self._read_whole(stamp)
        before, self._seen = self._seen, stamp
        try:
            file = Path(self._path).open("rb")  # noqa: SIM115
        except FileNotFoundError:
            return False
        with file:
            if self._whole or not before or before.inode != stamp.inode or not self._goes_on(file):
                self._start_again()
            file.seek(self._offset)
            while self._offset < stamp.size and not self._decoding.is_other:
                if not (piece := file.read(PIECE_BYTES)):
                    break
                self._offset += len(piece)
                limits.INPUT_BYTES.check(self._offset)
                self._head += piece[: HEAD_BYTES - len(self._head)]
                self._tail = (self._tail + piece[-HEAD_BYTES:])[-HEAD_BYTES:]
                self._decoding.feed(piece)
        return True

    def _goes_on(self, file: IO[bytes]) -> bool:
        """A program that starts again may already have written more than was read before."""
        head = file.read(len(self._head))
        file.seek(self._offset - len(self._tail))
        return head == self._head and file.read(len(self._tail)) == self._tail

    def _give_up_on_recording(self, stamp: Stamp) -> bool:
        """A process that lives writes every second, so the silent ones were killed."""
        recording = self._decoding.recording
        if not recording or self.is_whole or stamp.is_fresh:
            return False
        self._whole = recording.finish()
        return True

    def _read_whole(self, stamp: Stamp) -> bool:
        """An empty file may be filled with a format that cannot be followed."""
        if self._whole or not self._decoding.undecoded:
            return False
        try:
            self._whole = load(self._path, self._input_format)
        except InputError:
            if stamp.is_fresh or not self._decoding.is_other:
                return False
            self._start_again()
            raise
        return True

    def snapshot(self) -> ProfileData | None:
        return self._whole or self._decoding.snapshot()


class ThreadsFeed(Feed):
    """Several streams are read again whole, and only when a snapshot is wanted."""

    is_pipe = has_ended = False

    def __init__(self, paths: Sequence[str], input_format: str | None) -> None:
        self._paths, self._input_format = paths, input_format
        self._seen = self._stamps()

    def _stamps(self) -> list[Stamp | None]:
        first = Path(self._paths[0])
        return list(map(Stamp.of, sorted(first.iterdir()) if first.is_dir() else self._paths))

    def advance(self) -> bool:
        before, self._seen = self._seen, self._stamps()
        return before != self._seen

    def snapshot(self) -> ProfileData | None:
        return while_growing(load(self._paths, self._input_format))

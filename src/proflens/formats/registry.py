"""The table of formats, and opening an input with the right one."""

import dataclasses
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from proflens.formats import memthol, memtrace
from proflens.formats.stream import Progress, Stream
from proflens.model.errors import InputError, QueryError
from proflens.model.profile import ProfileData

Input = str | os.PathLike[str] | IO[bytes]

HEAD_BYTES = 4096


class Format(NamedTuple):
    name: str
    recognise: Callable[[bytes], bool]
    """Whether an input that starts with these bytes (up to `HEAD_BYTES`) is in this format."""
    read: Callable[[Stream], ProfileData]
    find_folder: Callable[[Path], Path | None] | None = None
    """For a format kept in a folder: the folder that a path stands for, if any."""
    read_folder: Callable[[Path, Progress | None], ProfileData] | None = None


FORMATS = (
    Format("memtrace", memtrace.recognise, memtrace.read),
    Format("memthol", memthol.recognise, memthol.read, memthol.find_folder, memthol.read_folder),
)


def load(
    source: Input, format_name: str | None = None, progress: Progress | None = None
) -> ProfileData:
    """Reads a path, `-` for standard input, or a binary file."""
    formats = [f for f in FORMATS if format_name in (None, f.name)]
    if not formats:
        raise QueryError(f"there is no format {format_name!r}; the formats are {_names()}")
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "input"
    try:
        if source == "-":
            name, source = "standard input", sys.stdin.buffer
        if isinstance(source, str | os.PathLike):
            profile = _read_path(Path(source), formats, progress)
        else:
            profile = _read_stream(Stream(source, progress=progress), formats)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None
    return dataclasses.replace(profile, name=name)


def _read_path(path: Path, formats: list[Format], progress: Progress | None) -> ProfileData:
    for candidate in formats:
        folder = candidate.find_folder and candidate.find_folder(path)
        if folder and candidate.read_folder:
            return candidate.read_folder(folder, progress)
    if path.is_dir():
        raise InputError("this folder is not a profile (a Memthol dump has an init.memthol)")
    with path.open("rb") as file:
        return _read_stream(Stream(file, path.stat().st_size, progress), formats)


def _read_stream(stream: Stream, formats: list[Format]) -> ProfileData:
    head = stream.peek(HEAD_BYTES)
    if not head:
        damage = stream.problems.summary()
        raise InputError(damage[0].message if damage else "the file is empty")
    chosen = (
        formats[0] if len(formats) == 1 else next((f for f in formats if f.recognise(head)), None)
    )
    if chosen is None:
        raise InputError(f"not a profile in a known format ({_names()})")
    profile = chosen.read(stream)
    return dataclasses.replace(profile, problems=(*profile.problems, *stream.problems.summary()))


def _names() -> str:
    return ", ".join(f.name for f in FORMATS)

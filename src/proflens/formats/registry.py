"""The table of formats, and opening an input with the right one."""

import dataclasses
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO, NamedTuple

from proflens.formats import memthol
from proflens.formats.json_input import first_key
from proflens.formats.options import ReadOptions, SideFile
from proflens.formats.stream import Progress, Stream
from proflens.model.errors import InputError, QueryError
from proflens.model.profile import ProfileData

Input = str | os.PathLike[str] | IO[bytes]

HEAD_BYTES = 4096


class Format(NamedTuple):
    name: str
    module_name: str
    """Below this package, with `read(stream, options)`. It is imported only when it is needed."""
    recognise: Callable[[bytes], object]
    """Whether an input that starts with these bytes (up to `HEAD_BYTES`) is in this format."""
    options: tuple[str, ...] = ()
    """The fields of `ReadOptions` that it heeds."""
    find_folder: Callable[[Path], Path | None] | None = None
    """If the module has `read_folder(folder, progress)`: the folder that a path stands for."""
    is_writable: bool = False
    """Whether the module has `write(profile, own_weight_of_each_stack)`."""

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.module_name}")


def _starts_with_key(*keys: str) -> Callable[[bytes], bool]:
    return lambda head: first_key(head) in keys


def _is_flutter_report(head: bytes) -> bool:
    key = first_key(head)
    return key == "precompiler-trace" or (
        key in ("n", "value", "type", "children") and b'"children"' in head
    )


_DART = ReadOptions._fields
FORMATS = (
    Format("memtrace", "memtrace", lambda head: head.startswith(b"\xc1\x1f\xfc\xc1")),
    Format("memthol", "memthol", memthol.recognise, find_folder=memthol.find_folder),
    Format("dart-snapshot", "dart.snapshot", _starts_with_key("snapshot", "nodes", "edges"), _DART),
    Format(
        "dart-instructions", "dart.instructions", _starts_with_key("[l", "[c", "[n", "[s"), _DART
    ),
    Format("dart-trace", "dart.trace", _starts_with_key("trace", "entities"), _DART[1:]),
    Format(
        "dart-tree",
        "dart.program_tree",
        _starts_with_key("#size", "#type"),
        _DART,
        is_writable=True,
    ),
    Format(
        "flutter",
        "dart.flutter",
        _is_flutter_report,
        _DART,
    ),
)
_NO_OPTIONS = ReadOptions()


def load(
    source: Input,
    format_name: str | None = None,
    progress: Progress | None = None,
    options: ReadOptions = _NO_OPTIONS,
) -> ProfileData:
    """Reads a path, `-` for standard input, or a binary file."""
    formats = [f for f in FORMATS if format_name in (None, f.name)]
    if not formats:
        raise QueryError(f"there is no format {format_name!r}; the formats are {_names()}")
    with _naming(source) as name:
        chosen, folder = _find_folder(source, formats)
        if chosen:
            _check_options(chosen, options)
            profile: ProfileData = chosen.module.read_folder(folder, progress)
        else:
            with _opened(source, progress) as stream:
                profile = _read_stream(stream, formats, options)
    side_files = [file.name for file in options if isinstance(file, SideFile)]
    return dataclasses.replace(profile, name=name, inputs=(name, *side_files))


def load_side_file(source: Input) -> SideFile:
    with _naming(source) as name, _opened(source, None) as stream:
        data = stream.read_all()
        if damage := stream.problems.summary():
            raise InputError(damage[0].message)
        return SideFile(name, data)


def writer_of(format_name: str) -> ModuleType:
    writable = {f.name: f for f in FORMATS if f.is_writable}
    if format_name not in writable:
        raise QueryError(f"cannot write {format_name!r}; use {', '.join(writable)}")
    return writable[format_name].module


@contextmanager
def _naming(source: Input) -> Iterator[str]:
    """Gives the input's name, and puts it in front of any error."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "input"
    name = "standard input" if source == "-" else name
    try:
        yield name
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from error
    except InputError as error:
        raise type(error)(f"{name}: {error}") from None


@contextmanager
def _opened(source: Input, progress: Progress | None) -> Iterator[Stream]:
    if source == "-":
        source = sys.stdin.buffer
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            yield Stream(file, os.fstat(file.fileno()).st_size, progress)
    else:
        yield Stream(source, progress=progress)


def _find_folder(source: Input, formats: list[Format]) -> tuple[Format | None, Path | None]:
    if isinstance(source, str | os.PathLike) and source != "-":
        for candidate in formats:
            if candidate.find_folder and (folder := candidate.find_folder(Path(source))):
                return candidate, folder
        if Path(source).is_dir():
            raise InputError("this folder is not a profile (a Memthol dump has an init.memthol)")
    return None, None


def _read_stream(stream: Stream, formats: list[Format], options: ReadOptions) -> ProfileData:
    head = stream.peek(HEAD_BYTES)
    if not head:
        damage = stream.problems.summary()
        raise InputError(damage[0].message if damage else "the file is empty")
    chosen = next((f for f in formats if len(formats) == 1 or f.recognise(head)), None)
    if chosen is None:
        if re.match(rb'(\xef\xbb\xbf)?\s*\[\s*"', head):
            raise InputError("not a profile; if it is an obfuscation map, use --obfuscation-map")
        raise InputError(f"not a profile in a known format ({_names()})")
    _check_options(chosen, options)
    profile: ProfileData = chosen.module.read(stream, options)
    return dataclasses.replace(profile, problems=(*profile.problems, *stream.problems.summary()))


def _check_options(chosen: Format, options: ReadOptions) -> None:
    for name, value in options._asdict().items():
        if value and name not in chosen.options:
            raise QueryError(f"--{name.replace('_', '-')} makes no sense for a {chosen.name} file")


def _names() -> str:
    return ", ".join(f.name for f in FORMATS)

"""The table of formats."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from proflens.formats import memthol
from proflens.formats.json_input import first_key
from proflens.formats.options import ReadOptions
from proflens.formats.tharsis import signatures as tharsis
from proflens.model.errors import QueryError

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
    writes: tuple[str, ...] = ()
    """If the module has `write(profile)`: the kinds of profile that it takes."""
    has_threads: bool = False
    """Whether the module has `add_threads(recording, stream, label)` in place of `read`."""
    suffixes: tuple[str, ...] = ()
    """For a format whose shortest files cannot be recognised."""

    def is_name(self, name: str) -> bool:
        return name.lower().removesuffix(".gz").removesuffix(".zst").endswith(self.suffixes)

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


def _tharsis(name: str, module: str, recognise: Callable[[bytes], bool], *suffixes: str) -> Format:
    return Format(
        name, f"tharsis.{module}", recognise, writes=("zones",), has_threads=True, suffixes=suffixes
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
        writes=("size",),
    ),
    Format("flutter", "dart.flutter", _is_flutter_report, _DART),
    _tharsis("tharsis-csv", "csv_form", tharsis.is_csv),
    _tharsis("despiker", "capture", tharsis.is_capture, ".despiker"),
    _tharsis("tharsis", "raw", tharsis.is_stream, ".tharsis", ".raw.prof"),
)


def writable(format_name: str) -> Format:
    formats = {f.name: f for f in FORMATS if f.writes}
    if format_name not in formats:
        raise QueryError(f"cannot write {format_name!r}; use {', '.join(formats)}")
    return formats[format_name]


def format_names() -> str:
    return ", ".join(f.name for f in FORMATS)

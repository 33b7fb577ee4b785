"""The table of formats."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from proflens.formats import memthol, signatures
from proflens.formats.options import ReadOptions
from proflens.formats.signatures import starts_with_key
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
    keeps_times: bool = False
    """Whether `write` wants zones and timed samples as such, rather than their stacks' costs."""
    keeps_metrics: bool = False
    """Whether `write` wants every metric, rather than only the chosen one."""
    grouping: str | None = None
    """The grouping that `write` implies, which decides the default metric."""
    has_threads: bool = False
    """Whether the module has `add_threads(recording, stream, label)` in place of `read`."""
    suffixes: tuple[str, ...] = ()
    """For a format whose shortest files cannot be recognised."""
    may_be_buried: bool = False
    """Whether it may come after any amount of a program's own output."""
    may_be_output: bool = False
    """Whether a program's own output may pass for it."""
    decoder: Callable[[], Any] | None = None
    """If an input can be followed while it is written: makes what is fed its bytes."""

    def is_name(self, name: str) -> bool:
        return name.lower().removesuffix(".gz").removesuffix(".zst").endswith(self.suffixes)

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.module_name}")


def _lazily(module: str, name: str, **keywords: object) -> Callable[[], Any]:
    return lambda: getattr(import_module(f"{__package__}.{module}"), name)(**keywords)


_DART = ReadOptions._fields
_ALL = ("heap", "size", "samples", "zones")
_TIMED = ("heap", "samples", "zones")
_tharsis = partial(Format, writes=("zones",), keeps_times=True, has_threads=True)

# The first that recognises a file reads it, so those with the weakest signs come last.
FORMATS = (
    Format(
        "recording",
        "recording",
        signatures.is_recording,
        decoder=_lazily("recording.decoder", "RecordingDecoder"),
    ),
    Format("parquet", "parquet", signatures.is_parquet, writes=_ALL),
    Format(
        "memtrace",
        "memtrace",
        signatures.is_memtrace,
        writes=("heap",),
        decoder=_lazily("memtrace.decoder", "MemtraceDecoder"),
    ),
    Format("memthol", "memthol", memthol.recognise, find_folder=memthol.find_folder),
    Format("chrome", "chrome", signatures.is_chrome_trace, writes=_TIMED, keeps_times=True),
    Format("heapsnapshot", "v8.heap_snapshot", signatures.is_heap_snapshot),
    Format("cpuprofile", "v8.cpu_profile", signatures.is_cpu_profile),
    Format("dart-snapshot", "dart.snapshot", starts_with_key("snapshot", "nodes", "edges"), _DART),
    Format(
        "dart-instructions", "dart.instructions", starts_with_key("[l", "[c", "[n", "[s"), _DART
    ),
    Format("dart-trace", "dart.trace", starts_with_key("trace", "entities"), _DART[1:]),
    # A Flutter report's first metric is of its files, and a program tree is of its code.
    Format(
        "dart-tree",
        "dart.program_tree",
        starts_with_key("#size", "#type"),
        _DART,
        writes=("size",),
        grouping="function",
    ),
    Format("flutter", "dart.flutter", signatures.is_flutter_report, _DART),
    Format("truffle", "truffle", signatures.is_truffle, writes=("samples",), may_be_buried=True),
    Format(
        "truffle-memtracer",
        "truffle.memory_tracer",
        signatures.is_memory_tracer,
        may_be_buried=True,
    ),
    Format("speedscope", "speedscope", signatures.is_speedscope, writes=_ALL, keeps_times=True),
    _tharsis("tharsis-csv", "tharsis.csv_form", tharsis.is_csv),
    _tharsis(
        "despiker",
        "tharsis.capture",
        tharsis.is_capture,
        suffixes=(".despiker",),
        decoder=_lazily("tharsis.decoder", "TharsisDecoder", capture=True),
    ),
    _tharsis(
        "tharsis",
        "tharsis.raw",
        tharsis.is_stream,
        suffixes=(".tharsis", ".raw.prof"),
        decoder=_lazily("tharsis.decoder", "TharsisDecoder"),
    ),
    Format("pprof", "pprof", signatures.is_pprof, writes=_ALL, keeps_metrics=True),
    Format("folded", "folded", signatures.is_folded, writes=_ALL, may_be_output=True),
)


def writable(format_name: str) -> Format:
    formats = {f.name: f for f in FORMATS if f.writes}
    if format_name not in formats:
        raise QueryError(f"cannot write {format_name!r}; use {', '.join(formats)}")
    return formats[format_name]


def format_names() -> str:
    return ", ".join(f.name for f in FORMATS)

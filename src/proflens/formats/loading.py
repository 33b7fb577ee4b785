"""Opens an input, and reads it with the right format."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, cast

from proflens.formats.options import ReadOptions, SideFile
from proflens.formats.registry import FORMATS, HEAD_BYTES, Format, format_names
from proflens.formats.signatures import first_key
from proflens.formats.stream import Progress, Stream
from proflens.model.errors import InputError, QueryError
from proflens.model.profile import ProfileData
from proflens.wire.tharsis import TICK

Input = str | os.PathLike[str] | IO[bytes]

_NO_OPTIONS = ReadOptions()
_MOST_NAMED = 3


def load(
    source: Input | Sequence[Input],
    format_name: str | None = None,
    progress: Progress | None = None,
    options: ReadOptions = _NO_OPTIONS,
) -> ProfileData:
    """Reads a path, `-` for standard input, or a binary file; or several, each a thread."""
    formats = [f for f in FORMATS if format_name in (None, f.name)]
    if not formats:
        raise QueryError(f"there is no format {format_name!r}; the formats are {format_names()}")
    is_one = isinstance(source, str) or not isinstance(source, Sequence)
    sources = cast(list[Input], [source] if is_one else source)
    if not sources:
        raise QueryError("name at least one file")
    names = list(map(name_of, sources))
    arguments = tuple("-" if each == "-" else name_of(each) for each in sources)
    name = ", ".join(names) if len(names) <= _MOST_NAMED else f"{names[0]} … {names[-1]}"
    with _naming(sources[0]):
        chosen, folder = _find_folder(sources, formats)
        if chosen:
            _check_options(chosen, options)
            profile: ProfileData = chosen.module.read_folder(folder, progress)
        elif folder:
            sources = [*_streams_in(folder)]
            names = list(map(name_of, sources))
    if not chosen:
        profile = _read_files(sources, formats, progress, options)
    side_files = [file.name for file in options if isinstance(file, SideFile)]
    inputs = (*names, *side_files)
    return profile.amended(partial(replace, name=name, inputs=inputs, arguments=arguments))


def load_side_file(source: Input) -> SideFile:
    with _naming(source) as name, _opened(source, None) as stream:
        data = stream.read_all()
        if damage := stream.problems.summary():
            raise InputError(damage[0].message)
        return SideFile(name, data)


def _read_files(
    sources: Sequence[Input], formats: list[Format], progress: Progress | None, options: ReadOptions
) -> ProfileData:
    profile: ProfileData
    recording, counts, problems = None, Counter[str](), []
    for source in sources:
        with _naming(source) as name, _opened(source, progress) as stream:
            chosen = _recognise(stream, name, formats)
            _check_options(chosen, options)
            label = f"{name}: " * (len(sources) > 1)
            if chosen.has_threads:
                from proflens.model.zone_recording import ZoneRecording

                recording = recording or ZoneRecording(TICK)
                counts.update(chosen.module.add_threads(recording, stream, label))
            elif label:
                raise InputError(
                    f"this is a {chosen.name} file, and only Tharsis.prof's streams can be read "
                    "together, as the threads of one program; merge sums others, and diff "
                    "compares two"
                )
            else:
                profile = _read_unless_buried(chosen, stream, formats, options)
            problems += [p._replace(message=label + p.message) for p in stream.problems.summary()]
    if recording:
        with _naming(sources[0]):
            profile = recording.profile(chosen.name, counts)
    return profile.amended(lambda part: replace(part, problems=(*part.problems, *problems)))


def _recognise(stream: Stream, name: str, formats: list[Format]) -> Format:
    head = stream.peek(HEAD_BYTES)
    chosen = next((f for f in formats if len(formats) == 1 or f.recognise(head)), None)
    chosen = chosen or next((f for f in formats if f.is_name(name)), None)
    chosen = chosen or _buried(stream, formats)()
    damage = stream.problems.summary()
    if not head and (damage or not (chosen and chosen.suffixes)):
        raise InputError(damage[0].message if damage else "the file is empty")
    if chosen:
        return chosen
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError("this is UTF-16 text; save it as UTF-8")
    if re.match(rb'(\xef\xbb\xbf)?\s*\[\s*"', head):
        raise InputError("not a profile; if it is an obfuscation map, use --obfuscation-map")
    raise InputError(f"not a profile in a known format ({format_names()})")


def _read_unless_buried(
    chosen: Format, stream: Stream, formats: list[Format], options: ReadOptions
) -> ProfileData:
    """What was recognised may be a program's own output, with a report after it."""
    is_doubtful = chosen.may_be_output or _goes_on_after_json(stream.peek(HEAD_BYTES))
    find_report = _buried(stream, formats if is_doubtful and not chosen.may_be_buried else [])
    try:
        profile: ProfileData = chosen.module.read(stream, options)
    except InputError:
        if not (buried := find_report()):
            raise
    else:
        if not (buried := find_report()):
            return profile
    _check_options(buried, options)
    report: ProfileData = buried.module.read(stream, options)
    return report


def _buried(stream: Stream, formats: list[Format]) -> Callable[[], Format | None]:
    """Watches the stream. The function returned skips to a report in it, and gives its format."""
    candidates = [f for f in formats if f.may_be_buried]
    if not candidates or b"\0" in stream.peek(4):
        return lambda: None
    return stream.end_at(lambda piece: next((f for f in candidates if f.recognise(piece)), None))


def _goes_on_after_json(head: bytes) -> bool:
    if first_key(head) is None:
        return False
    import json

    text = head.decode("utf-8-sig", "replace").strip()
    try:
        return json.JSONDecoder().raw_decode(text)[1] < len(text)
    except (ValueError, RecursionError):
        return False


def name_of(source: Input) -> str:
    if source == "-":
        return "standard input"
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "input"


@contextmanager
def _naming(source: Input) -> Iterator[str]:
    """Gives the input's name, and puts it in front of any error."""
    name = name_of(source)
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


def _find_folder(
    sources: Sequence[Input], formats: list[Format]
) -> tuple[Format | None, Path | None]:
    source = sources[0]
    if len(sources) > 1 or not isinstance(source, str | os.PathLike) or source == "-":
        return None, None
    for candidate in formats:
        if candidate.find_folder and (folder := candidate.find_folder(Path(source))):
            return candidate, folder
    return None, Path(source) if Path(source).is_dir() else None


def _streams_in(folder: Path) -> list[Path]:
    """In the order of their numbers, so that profile10 follows profile9."""
    streams = [path for path in folder.iterdir() if any(f.is_name(path.name) for f in FORMATS)]
    if not streams:
        raise InputError(
            "this folder is not a profile (a Memthol dump has an init.memthol, and streams end in "
            ".tharsis or .raw.prof)"
        )
    return sorted(streams, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.name))


def _check_options(chosen: Format, options: ReadOptions) -> None:
    for name, value in options._asdict().items():
        if value and name not in (*chosen.options, "series"):
            raise QueryError(f"--{name.replace('_', '-')} makes no sense for a {chosen.name} file")

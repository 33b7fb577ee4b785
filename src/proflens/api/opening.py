"""Makes a `Profile` of files, or of events."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from proflens.api.parts import refuse_damage, shared_problems
from proflens.api.profile import Profile
from proflens.formats.loading import Input, load, load_side_file
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Progress

if TYPE_CHECKING:
    from proflens.formats.tharsis.events import Event


def open(
    source: Input | Sequence[Input],
    *,
    kind: str | None = None,
    input_format: str | None = None,
    trace: Input | None = None,
    obfuscation_map: Input | None = None,
    collapse_anonymous_closures: bool = False,
    strict: bool = False,
    progress: Progress | None = None,
) -> Profile:
    """Reads a path, `-` for standard input, or a binary file, which may be compressed.

    A list of Tharsis.prof streams, or a folder of them, is read as the threads of one program.
    Of a recording, each question goes to the part that suits it, unless `kind` names one.
    A damaged file gives what is readable and lists its `problems`; with `strict`, it is an error.
    `progress` is called with the bytes read so far and the bytes in all, or 0 if that is unknown.
    A Dart size report may come with the precompiler `trace` and `obfuscation_map` of its build.
    """
    options = ReadOptions(
        None if trace is None else load_side_file(trace),
        None if obfuscation_map is None else load_side_file(obfuscation_map),
        collapse_anonymous_closures,
    )
    data = load(source, input_format, progress, options)
    refuse_damage(data, shared_problems(data) if strict else ())
    profile = Profile(data, chooses_part=True, strict=strict)
    return profile if kind is None else profile.part(kind)


def from_events(*threads: "Iterable[Event]") -> Profile:
    """A zone profile of these events, with one iterable for each thread."""
    from proflens.api.threads import profile_of_events

    return Profile(replace(profile_of_events(threads), name="events"))

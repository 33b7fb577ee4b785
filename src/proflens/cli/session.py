"""What every reporting command does around its analysis: load the input, print the result."""

import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import click

import proflens
from proflens.cli.options import take_filters
from proflens.cli.progress import progress_bar
from proflens.model import defaults
from proflens.model.errors import ProflensError, QueryError
from proflens.model.filters import flag_of
from proflens.model.problems import Problem
from proflens.report.document import printable
from proflens.report.terminal_text import paint

if TYPE_CHECKING:
    from proflens.report.result import Result

# What a shell reports for a process that SIGPIPE ended.
_PIPE_CLOSED = 141
_READING = ("kind", "strict", "input_format", "collapse_anonymous_closures")
_FORMS = ("json", "csv", "markdown")


class Session:
    def __init__(self, options: dict[str, Any]) -> None:
        """Takes the shared options out of `options`, which leaves the command's own."""
        self._filters = take_filters(options)
        self._reading = {name: options.pop(name) for name in _READING}
        self._side_files = {name: options.pop(name) for name in ("trace", "obfuscation_map")}
        forms = [form for form in _FORMS if options.pop(form, False)]
        if len(forms) > 1:
            raise QueryError(f"choose one of --{' and --'.join(forms)}")
        self._form = forms[0] if forms else "text"
        has_width = sys.stdout.isatty() or "COLUMNS" in os.environ
        self._width = shutil.get_terminal_size().columns if has_width else None

    def open(self, *files: str) -> "proflens.Profile":
        return self.open_all(files)[0]

    def open_all(self, *inputs: Sequence[str]) -> "list[proflens.Profile]":
        """A side file that is given once serves every input; else there is one for each."""
        named = [path for paths in (*inputs, *self._side_files.values()) for path in paths]
        if named.count("-") > 1:
            raise QueryError("only one file can come from standard input")
        if "-" in named and sys.stdin.isatty():
            raise QueryError("- reads from standard input, but that is the terminal")
        for name, paths in self._side_files.items():
            if len(paths) > len(inputs):
                raise QueryError(f"{flag_of(name)} can be given only once for each input")
        profiles = []
        for index, files in enumerate(inputs):
            own = {
                name: paths[index % len(paths)] for name, paths in self._side_files.items() if paths
            }
            with progress_bar(files[0]) as progress:
                profile = proflens.open(files, progress=progress, **own, **self._reading)
            profiles.append(profile.where(**self._filters))
        restored = {p.data.name for p in profiles if "deobfuscated" in p.data.details}
        if len(restored) > len(self._side_files["obfuscation_map"]):
            raise QueryError("each build has its own map: give --obfuscation-map twice, old first")
        return profiles

    def reading_words(self) -> list[str]:
        """The options that say how to read the input, as they are typed."""
        words = [
            w for name, paths in self._side_files.items() for p in paths for w in (flag_of(name), p)
        ]
        for name, value in self._reading.items():
            words += [flag_of(name)] * bool(value) + [value] * isinstance(value, str)
        return words

    def chart_points(self, asked: int | None) -> int:
        """As many as a chart has room for, if one is to be drawn."""
        from proflens.report.terminal_chart import plot_width

        return asked or (plot_width(self._width) if self._form == "text" else defaults.POINTS)

    def show(self, result: "Result") -> None:
        match self._form:
            case "json":
                text = result.to_json()
            case "csv":
                text = result.to_csv().removesuffix("\n")
            case "markdown":
                text = result.to_markdown()
            case _:
                # A report that goes elsewhere than the warnings must itself say what was lost.
                is_saved = not os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
                text = result.to_text(self._width, wants_colour(sys.stdout), problems=is_saved)
        with writing_output(result.problems):
            print(text)


@contextmanager
def writing_output(problems: Iterable[Problem]) -> Iterator[None]:
    """Surrounds a write to standard output. Afterwards it warns of the input's problems."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python tries the write again as it exits, and prints the failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            raise click.exceptions.Exit(_PIPE_CLOSED) from None
        raise ProflensError(f"cannot write the report: {error.strerror}") from None
    finally:
        for problem in problems:
            tell("warning", problem.message)


@contextmanager
def export_target(output: str) -> Iterator[str | IO[bytes]]:
    """A file holds names as they are, so a terminal gets its control characters spelt out."""
    if output != "-" or not sys.stdout.isatty():
        yield sys.stdout.buffer if output == "-" else output
        return
    yield (data := io.BytesIO())
    lines = data.getvalue().decode(errors="backslashreplace").split("\n")
    print(*map(printable, lines), sep="\n", end="")


def wants_colour(stream: Any) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (
        stream.isatty() and os.environ.get("TERM") != "dumb"
    )


def tell(level: str, message: str) -> None:
    """A warning or an error, on standard error."""
    colour = wants_colour(sys.stderr)
    label = paint(f"{level}:", "warning" if level == "warning" else "worse", colour)
    click.echo(f"{label} {printable(message)}", err=True, color=colour)

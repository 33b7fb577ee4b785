"""What every reporting command does around its analysis: load the input, print the result."""

import os
import shutil
import sys
from typing import TYPE_CHECKING, Any

import click

import proflens
from proflens.cli.options import take_filters
from proflens.cli.progress import progress_bar
from proflens.model.errors import ProflensError, QueryError
from proflens.report.document import printable
from proflens.report.terminal_text import paint

if TYPE_CHECKING:
    from proflens.report.result import Result

# What a shell reports for a process that SIGPIPE ended.
_PIPE_CLOSED = 141
_FORMS = ("json", "csv", "markdown")


class Session:
    def __init__(self, options: dict[str, Any]) -> None:
        """Takes the shared options out of `options`, which leaves the command's own."""
        self._filters = take_filters(options)
        self._strict = options.pop("strict")
        self._input_format = options.pop("input_format")
        forms = [form for form in _FORMS if options.pop(form)]
        if len(forms) > 1:
            raise QueryError(f"choose one of --{' and --'.join(forms)}")
        self._form = forms[0] if forms else "text"
        has_width = sys.stdout.isatty() or "COLUMNS" in os.environ
        self._width = shutil.get_terminal_size().columns if has_width else None

    def open(self, file: str) -> "proflens.Profile":
        if file == "-" and sys.stdin.isatty():
            raise QueryError("- reads a profile from standard input, but that is the terminal")
        with progress_bar(file) as progress:
            profile = proflens.open(
                file, input_format=self._input_format, strict=self._strict, progress=progress
            )
        return profile.where(**self._filters)

    def chart_columns(self) -> int | None:
        """How many points a chart has room for, if one is to be drawn."""
        from proflens.report.terminal_chart import plot_width

        return plot_width(self._width) if self._form == "text" else None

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
        try:
            print(text, flush=True)
        except OSError as error:
            # Otherwise Python tries the write again as it exits, and prints the failure.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise click.exceptions.Exit(_PIPE_CLOSED) from None
            raise ProflensError(f"cannot write the report: {error.strerror}") from None
        finally:
            for problem in result.problems:
                tell("warning", problem.message)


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

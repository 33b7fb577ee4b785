"""The options that commands share, and how `--help` lays them out."""

import re
import shlex
from collections.abc import Callable, Iterable
from typing import Any, cast

import click

from proflens.model.errors import QueryError
from proflens.model.filters import SPECS, Filters, flag_of, make_filters

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

_FILE = click.Path(readable=False, allow_dash=True)
_METRICS = {
    "heap": "allocated, peak, live, promoted, samples",
    "size": "bytes, file_bytes",
    "samples": "samples, time, cpu",
    "zones": "time, count",
}
_GROUPINGS = {
    "heap": "function, name, line, expression, file, module, heap, thread, process, zone, label",
    "size": "function, class, library, package, type, file",
    "samples": "function, name, line, expression, file, module, thread, process, state, zone, "
    "tier, language, label",
    "zones": "zone, thread, process",
}
_SYNTAX = """\
\b
PATTERN  text matched anywhere in a name or file, ignoring case; * is a wildcard,
         :12 or :10-20 at the end picks lines, re: in front makes it a regex
TIME     1.5s, 200ms, 25% (of the run), peak or end
RANGE    1s..2s (up to, not including), 4KiB.., ..64, '>4KiB', or one amount
"""


class FilterOption(click.Option):
    """An option that is listed under Filters."""


class ReportCommand(click.Command):
    """Takes every filter. Its help shows examples first, and the many filters last."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.params += _FILTERS

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        everything = [p for p in self.get_params(ctx) if isinstance(p, click.Option)]
        for title, is_filter in (("Options", False), ("Filters", True)):
            options = [p for p in everything if isinstance(p, FilterOption) == is_filter]
            with formatter.section(title):
                formatter.write_dl([row for p in options if (row := p.get_help_record(ctx))])
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(_SYNTAX)


def combined(*decorators: Decorator) -> Decorator:
    def apply(command: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def file_argument(name: str) -> Decorator:
    return click.argument(name, type=_FILE)


def files_argument() -> Decorator:
    """Several files are the threads of one program."""
    return click.argument("files", type=_FILE, nargs=-1, required=True, metavar="FILE...")


def rows(default: int, what: str = "rows") -> Decorator:
    return click.option(
        "-n",
        "--limit",
        "n",
        type=click.IntRange(0),
        default=default,
        metavar="N",
        help=f"Show N {what}; 0 shows all. Default: {default}.",
    )


def _choices(what: str, by_kind: dict[str, str]) -> dict[str, Any]:
    """The help and completion of an option whose values depend on the file."""
    words = dict.fromkeys(word for listed in by_kind.values() for word in listed.split(", "))
    return {
        "help": f"{what} " + " ".join(f"For {kind}: {listed}." for kind, listed in by_kind.items()),
        "shell_complete": lambda _, __, typed: [word for word in words if word.startswith(typed)],
    }


def _filter_options() -> list[click.Option]:
    options: list[click.Option] = []
    for name, spec in SPECS.items():
        opposites = "".join(f"/--{alias}" for alias in spec.aliases if not alias.startswith("-"))
        flags = [flag_of(name) + opposites, *(a for a in spec.aliases if a.startswith("-")), name]
        if spec.syntax.placeholder is None:
            options.append(FilterOption(flags, is_flag=True, default=None, help=spec.help))
        else:
            # Every value counts: by default Click would drop all but the last.
            metavar = spec.syntax.placeholder
            options.append(FilterOption(flags, multiple=True, metavar=metavar, help=spec.help))
    return options


def take_filters(values: dict[str, Any]) -> Filters:
    """Removes the filters from a command's parsed options, and checks how they are written."""
    filters = {}
    for name, spec in SPECS.items():
        value = values.pop(name, () if spec.syntax.placeholder else None)
        if spec.syntax.placeholder and not spec.syntax.repeats:
            if len(value) > 1:
                raise QueryError(f"{flag_of(name)} can be given only once")
            value = value[0] if value else None
        filters[name] = value
    list(make_filters(filters))
    return cast(Filters, filters)


def parse_series(texts: Iterable[str]) -> dict[str, Filters]:
    """Reads `NAME: FILTERS`, where the filters are written as options."""
    parser = click.Command("series", params=[*_FILTERS], add_help_option=False)
    series: dict[str, Filters] = {}
    for text in texts:
        found = re.fullmatch(r"(?:([^-].*?)[:=])?\s*(-.*)", text.strip(), re.DOTALL)
        name = found and (found[1] or found[2]).strip()
        if not found or not name or name in series:
            raise QueryError(
                f"--series {text!r} needs a name of its own and filters, as in 'big: --size 1KiB..'"
            )
        try:
            arguments = shlex.split(found[2])
            series[name] = take_filters(parser.make_context(name, arguments).params)
        except (click.UsageError, ValueError) as error:
            reason = error.format_message() if isinstance(error, click.UsageError) else error
            raise QueryError(f"--series {text!r}: {reason}") from None
    return series


_FILTERS = _filter_options()

metric = click.option(
    "-m",
    "--metric",
    metavar="METRIC",
    **_choices("What to measure.", _METRICS),
)
at = click.option("--at", metavar="TIME", help="Measure live memory at this time, not at the end.")
by = click.option(
    "-b",
    "--by",
    metavar="GROUPING",
    **_choices("What a row is.", _GROUPINGS),
)
sort = click.option(
    "--sort",
    type=click.Choice(["self", "total"]),
    default="self",
    help="By own cost (the default), or with callees.",
)
top_sort = click.option(
    "--sort",
    type=click.Choice(["self", "total", "count", "mean", "median", "p95", "p99", "max"]),
    default="self",
    metavar="COLUMN",
    help="By self (the default) or total; zones also by count, mean, median, p95, p99 or max.",
)
points = click.option("--points", type=click.IntRange(1), metavar="N", help="Divide the time in N.")
series_file = click.option(
    "--series-file",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE",
    help="Take series from a file that the viewer's Charts saved.",
)
source_roots = click.option(
    "--source-root",
    "source_roots",
    multiple=True,
    type=click.Path(),
    metavar="FOLDER",
    help="Show source lines from this folder. No other file is ever opened.",
)
input_options = combined(
    click.option(
        "-k",
        "--kind",
        type=click.Choice(list(_METRICS)),
        help="The part of a recording. Default: the first that suits the question.",
    ),
    click.option(
        "-t",
        "--trace",
        "--precompiler-trace",
        multiple=True,
        type=_FILE,
        metavar="FILE",
        help="The precompiler trace of a Dart build.",
    ),
    click.option(
        "--obfuscation-map",
        multiple=True,
        type=_FILE,
        metavar="FILE",
        help="Restore the real names of an obfuscated Dart build.",
    ),
    click.option(
        "--collapse-anonymous-closures", is_flag=True, help="Merge a Dart function's closures."
    ),
    click.option("--strict", is_flag=True, help="Fail on a damaged file."),
    click.option("--input-format", metavar="FORMAT", help="Do not go by the file's content."),
)
input_and_output = combined(
    click.option("--json", is_flag=True, help="Print JSON, in bytes and nanoseconds."),
    click.option("--csv", is_flag=True, help="Print CSV, in bytes and nanoseconds."),
    click.option("--markdown", is_flag=True, help="Print Markdown."),
    input_options,
)

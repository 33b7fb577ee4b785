"""The commands that print one answer of `Profile`. Each docstring is its `--help`."""

from typing import Any

import click

import proflens
from proflens.cli import options
from proflens.cli.options import ReportCommand, parse_series
from proflens.cli.session import Session
from proflens.model import defaults
from proflens.model.errors import QueryError


@click.command(cls=ReportCommand)
@options.files_argument()
@options.input_and_output
def info(files: tuple[str, ...], **given: Any) -> None:
    """What is this? The format, totals and details of a file.

    \b
    Examples:
      proflens info app.ctf
      proflens info app.ctf --focus Parser --json
    """
    session = Session(given)
    session.show(session.open(*files).info())


@click.command(cls=ReportCommand)
@options.files_argument()
@options.combined(options.metric, options.at, options.by, options.top_sort)
@options.rows(defaults.ROWS)
@options.input_and_output
def top(files: tuple[str, ...], **given: Any) -> None:
    """What costs most?

    Self is a row's own cost, and Total adds what it calls. Error is one standard error of sampling.

    \b
    Examples:
      proflens top app.ctf --mine
      proflens top app.ctf -m peak --by line
      proflens top app.ctf -m live --at 2.5s --size '>4KiB'
      proflens top app.v8.json --by class -w package:app
      proflens top game.tharsis --group 'batch *' --sort p99
    """
    session = Session(given)
    session.show(session.open(*files).top(**given))


@click.command(cls=ReportCommand)
@options.files_argument()
@options.combined(options.metric, options.at, options.by, options.rows(defaults.TREE_ROWS))
@click.option("--invert", is_flag=True, help="Start at the sites, and go up to their callers.")
@click.option("--callers", metavar="FUNCTION", help="Show who calls one function.")
@click.option("--callees", metavar="FUNCTION", help="Show what one function calls.")
@click.option("--collapse-recursion", is_flag=True, help="Show a function once in each stack.")
@click.option("--depth", type=click.IntRange(0), default=0, metavar="N", help="Show N levels.")
@click.option("--min-share", default="0%", metavar="SHARE", help="Hide rows below, say, 1%.")
@options.input_and_output
def tree(files: tuple[str, ...], **given: Any) -> None:
    """Through which callers? The heaviest rows of the call tree.

    \b
    Examples:
      proflens tree app.ctf --mine --collapse-recursion
      proflens tree app.ctf --invert -m live
      proflens tree app.ctf --callers Stdlib__List.map
    """
    session = Session(given)
    session.show(session.open(*files).tree(**given))


@click.command(cls=ReportCommand)
@options.files_argument()
@options.combined(options.metric, options.by, options.rows(defaults.SERIES, "groups"))
@click.option(
    "--series",
    multiple=True,
    metavar="'NAME: FILTERS'",
    help="Add a series. An event joins the first that it passes, or else (other).",
)
@options.series_file
@options.points
@options.input_and_output
def timeline(
    files: tuple[str, ...], series: tuple[str, ...], points: int | None, **given: Any
) -> None:
    """When? Live memory, or another metric, over time.

    Each point is the highest instant of its period, so the peak always shows. --from and --until
    zoom in; memory from before them still counts.

    \b
    Examples:
      proflens timeline app.ctf --mine --by function
      proflens timeline app.ctf -m allocated --from 1s --until 2s
      proflens timeline app.ctf --series 'cache: --focus Cache' --series 'big: --size 4KiB..'
      proflens timeline app.ctf --series-file app.series.json
    """
    session, named = Session(given), parse_series(series)
    profile = session.open(*files)
    session.show(profile.timeline(series=named, points=session.chart_points(points), **given))


@click.command(cls=ReportCommand)
@options.file_argument("file")
@options.combined(options.by, options.rows(defaults.ROWS))
@options.input_and_output
def leaks(file: str, **given: Any) -> None:
    """What keeps growing?

    Tells leaks from caches that level off and from garbage that is not yet swept, and charges each
    to your own code. The verdict is growing, none or inconclusive.

    \b
    Examples:
      proflens leaks app.ctf
      proflens leaks app.ctf --by line --from 30s
    """
    session = Session(given)
    session.show(session.open(file).leaks(**given))


@click.command(cls=ReportCommand)
@options.file_argument("file")
@options.combined(options.metric, options.rows(defaults.ROWS), options.input_and_output)
def interpreted(file: str, **given: Any) -> None:
    """What is hot, but still interpreted?

    Lists the functions with at least 1% of the samples, most of them in the interpreter.

    \b
    Examples:
      proflens interpreted run.json --mine
      proflens tree run.json --tier interpreted --invert
    """
    session = Session(given)
    session.show(session.open(file).interpreted(**given))


@click.command(cls=ReportCommand)
@options.files_argument()
@click.option("--frame-budget", metavar="TIME", help="Count frames over this: 16.6ms, or 60fps.")
@click.option("--show", metavar="N", help="Print frame N, or 'worst', beside a typical one.")
@click.option(
    "-n",
    "--limit",
    "n",
    type=click.IntRange(0),
    metavar="N",
    help=f"Show N frames and pauses; 0 shows all. Default: {defaults.FRAMES}. With --show, N rows.",
)
@options.combined(options.points, options.input_and_output)
def frames(
    files: tuple[str, ...], show: str | None, n: int | None, points: int | None, **given: Any
) -> None:
    """Which frames were slow, and why?

    The cause is the deepest zone that explains most of a frame's excess over its neighbours. Give
    one file for each thread, or a capture of them all.

    \b
    Examples:
      proflens frames game.tharsis --frame-budget 16.6ms --skip 30
      proflens frames game.tharsis --show 311
      proflens frames profile0.raw.prof profile1.raw.prof --frame-zone tick
    """
    session, limit = Session(given), {} if n is None else {"n": n}
    profile = session.open(*files)
    if show is None:
        session.show(profile.frames(points=session.chart_points(points), **limit, **given))
    else:
        session.show(profile.frame(show, **limit))


@click.command(cls=ReportCommand)
@options.files_argument()
@options.combined(options.rows(defaults.ROWS), options.points, options.input_and_output)
def variables(files: tuple[str, ...], points: int | None, **given: Any) -> None:
    """What values did the program record?

    Statistics, and charts over time.

    \b
    Examples:
      proflens variables game.tharsis
      proflens variables game.tharsis -w entities --frames 300..320
    """
    session = Session(given)
    session.show(session.open(*files).variables(points=session.chart_points(points), **given))


@click.command(cls=ReportCommand)
@options.combined(options.file_argument("old"), options.file_argument("new"))
@options.combined(options.metric, options.at, options.by, options.sort, options.rows(defaults.ROWS))
@click.option("--exact-names", is_flag=True, help="Count moved lines and offsets as changes.")
@click.option("--normalise", "--normalize", is_flag=True, help="Scale NEW to the total of OLD.")
@options.input_and_output
def diff(old: str, new: str, **given: Any) -> None:
    """What changed between two runs?

    Rows are matched by name and file. A change that sampling, or the variation between frames,
    could explain is marked as noise. Zones are compared per frame.

    \b
    Examples:
      proflens diff old.ctf new.ctf
      proflens diff old.ctf new.ctf -m live --mine
      proflens diff old.v8.json new.v8.json --by package
      proflens diff before.tharsis after.tharsis --skip 30
      proflens diff short.json long.json --normalise --no-idle
    """
    session = Session(given)
    before, after = session.open_all([old], [new])
    session.show(proflens.diff(before, after, **given))


@click.command(cls=ReportCommand)
@options.file_argument("file")
@click.option("-b", "--by", type=click.Choice(["package", "library"]), help="Default: package.")
@click.option("--dynamic-calls", is_flag=True, help="Show the cost of each dynamic selector.")
@options.rows(defaults.TREE_ROWS)
@options.input_and_output
def deps(file: str, by: str | None, dynamic_calls: bool, n: int, **given: Any) -> None:
    """What pulls this in?

    Dependencies, and what dropping each would save.

    It needs the build's precompiler trace, unless the report has one inside.

    \b
    Examples:
      proflens deps app.v8.json --trace app.trace.json
      proflens deps app.v8.json --trace app.trace.json --dynamic-calls
    """
    if by and dynamic_calls:
        raise QueryError("--dynamic-calls lists selectors, so --by makes no sense with it")
    session = Session(given)
    profile = session.open(file)
    session.show(profile.dynamic_calls(n=n) if dynamic_calls else profile.deps(by, n=n))


@click.command()
@options.file_argument("file")
@click.argument("name")
@options.input_and_output
def why(file: str, name: str, **given: Any) -> None:
    """Why is this kept?

    The shortest chain to a package, library, class or function.

    It follows calls if there is a precompiler trace, and else references between objects. NAME is
    a qualified name, the end of one, or a pattern; in a V8 heap snapshot, a class or an @ID.

    \b
    Examples:
      proflens why app.v8.json package:http --trace app.trace.json
      proflens why app.v8.json Uri.parse
      proflens why server.heapsnapshot Session
    """
    session = Session(given)
    session.show(session.open(file).why(name))


@click.command(cls=ReportCommand)
@options.file_argument("file")
@options.combined(options.sort, options.rows(defaults.ROWS))
@options.input_and_output
def objects(file: str, **given: Any) -> None:
    """Which single objects are largest?

    Strings, arrays and code, with their owners.

    --sort total orders them by what they retain.

    \b
    Examples:
      proflens objects app.v8.json
      proflens objects app.v8.json -w @unknown
      proflens objects server.heapsnapshot --sort total
    """
    session = Session(given)
    session.show(session.open(file).objects(**given))

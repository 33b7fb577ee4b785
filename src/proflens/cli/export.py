"""The command that writes files."""

from typing import Any

import click

from proflens.cli import options
from proflens.cli.options import ReportCommand
from proflens.cli.session import Session, export_target, writing_output


@click.command(cls=ReportCommand)
@options.files_argument()
@click.option("--to", required=True, metavar="FORMAT", help="The format to write; see above.")
@click.option("-o", "--output", required=True, type=click.Path(allow_dash=True), help="Or -.")
@options.combined(options.metric, options.at, options.by)
@click.option(
    "--baseline",
    type=click.Path(readable=False, allow_dash=True),
    metavar="OLD",
    help="Show what changed since this run.",
)
@click.option("--normalise", "--normalize", is_flag=True, help="Scale to the baseline's total.")
@click.option("--invert", is_flag=True, help="Draw the sites first, and then their callers.")
@click.option("--collapse-recursion", is_flag=True, help="Draw a function once in each stack.")
@click.option("--depth", type=int, metavar="N", help="Draw N levels. Default: up to 100.")
@click.option("--width", type=int, metavar="PIXELS", help="Of the picture. Default: 1200.")
@options.combined(options.source_roots, options.input_options)
def export(
    files: tuple[str, ...], to: str, output: str, baseline: str | None, **given: Any
) -> None:
    """Write the selection in another format, or draw it.

    html is the viewer as one offline file. svg is a flame graph, or a treemap for a size profile;
    flamegraph and treemap choose. All of these take --baseline; only the pictures take --by,
    --invert, --collapse-recursion, --depth and --width.

    \b
    Formats:
      any kind   html, svg, flamegraph, treemap, pprof, speedscope, folded, parquet
      heap       chrome, memtrace
      size       dart-tree
      samples    chrome, truffle
      zones      chrome, tharsis, tharsis-csv, despiker

    \b
    Examples:
      proflens export app.ctf --to html -o app.html
      proflens export app.ctf --to svg -o app.svg
      proflens export new.ctf --baseline old.ctf --to svg -o change.svg
      proflens export app.ctf -m peak --mine --to pprof -o peak.pb.gz
      proflens export app.v8.json --to dart-tree -o app.tree.json
      proflens export game.tharsis --frames 300..320 --to chrome -o spike.json
    """
    from proflens.api.export import check_format, problems_met

    session = Session(given)
    drawing = {name: value for name, value in given.items() if name not in ("metric", "at")}
    check_format(to, drawing | {"baseline": baseline})
    # The old run is first, as for diff, which decides whose side file is whose.
    *old, profile = session.open_all(*([] if baseline is None else [[baseline]]), files)
    problems = problems_met([profile, *old], to, given["metric"], given["by"], given["at"])
    with writing_output(problems), export_target(output) as target:
        profile.export(target, to, baseline=old[0] if old else None, **given)

"""The command that writes files."""

import sys
from typing import Any

import click

from proflens.cli import options
from proflens.cli.options import FILTERS, ReportCommand
from proflens.cli.session import Session, writing_output


@click.command(cls=ReportCommand)
@options.files_argument()
@click.option("--to", required=True, metavar="FORMAT", help="The format to write; see above.")
@click.option("-o", "--output", required=True, type=click.Path(allow_dash=True), help="Or -.")
@options.combined(options.metric, options.at, options.input_options)
def export(files: tuple[str, ...], to: str, output: str, **given: Any) -> None:
    """Write the selection in another format.

    \b
    Formats:
      any kind   pprof, speedscope, folded
      heap       chrome, memtrace
      size       dart-tree
      samples    chrome, truffle
      zones      chrome, tharsis, tharsis-csv, despiker

    \b
    Examples:
      proflens export app.ctf -m peak --mine --to pprof -o peak.pb.gz
      proflens export app.v8.json --to dart-tree -o app.tree.json
      proflens export game.tharsis --frames 300..320 --to chrome -o spike.json
    """
    profile = Session(given).open(*files)
    with writing_output(profile.problems):
        profile.export(sys.stdout.buffer if output == "-" else output, to, **given)


export.params += FILTERS

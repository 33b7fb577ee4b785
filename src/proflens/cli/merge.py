"""The command that sums profiles."""

import gc
import os
import sys
from pathlib import Path
from typing import IO, Any

import click

import proflens
from proflens.cli.options import ReportCommand, take_filters
from proflens.cli.progress import progress_bar
from proflens.cli.session import export_target, tell, writing_output
from proflens.model.errors import QueryError


@click.command(cls=ReportCommand)
@click.argument(
    "files", type=click.Path(readable=False, allow_dash=True), nargs=-1, metavar="FILE..."
)
@click.option("-o", "--output", required=True, type=click.Path(allow_dash=True), help="Or -.")
@click.option("--to", metavar="FORMAT", help="Any of export's. Default: OUT's suffix, or pprof.")
@click.option("--files-from", type=click.File("rb"), help="More files, one on each line. Or -.")
@click.option(
    "-k",
    "--kind",
    type=click.Choice(["heap", "size", "samples", "zones"]),
    help="The part of recordings that have several.",
)
@click.option("--label-inputs", is_flag=True, help="Allow --by input and --label input=NAME.")
@click.option("--skip-unreadable", is_flag=True, help="Leave such files out, and say so.")
@click.option("--strict", is_flag=True, help="Take a damaged file as unreadable.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Default: all cores.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--input-format", metavar="FORMAT", help="Do not go by the files' content.")
@click.option(
    "--collapse-anonymous-closures", is_flag=True, help="Merge a Dart function's closures."
)
def merge(files: tuple[str, ...], output: str, files_from: IO[bytes] | None, **given: Any) -> None:
    """Sum many profiles of one kind into one.

    They may differ in format and sample rate, and filters apply to each. The result keeps their
    noise, and is also a pprof file. Its peak is the sum of each input's own peak, and its live
    the sum of what was live at each one's end.

    \b
    Examples:
      proflens merge workers/*.pb.gz -o all.pb.gz
      proflens merge run*.proflens --kind heap --label-inputs -o heap.pb.gz
      find nightly -name '*.ctf' | proflens merge --files-from - -o nightly.pb.gz
    """
    from proflens.formats.output import check_spares
    from proflens.model.merged import SKIPPED

    filters = take_filters(given)
    if files_from and output != "-":
        check_spares(Path(output), ["-" if files_from is sys.stdin.buffer else files_from.name])
    names = [*files, *(_listed(files_from.read()) if files_from else ())]
    if "-" in names and sys.stdin.isatty():
        raise QueryError("- reads from standard input, but that is the terminal")
    # Unlike the other commands, this one leaves garbage behind with every file.
    gc.enable()
    with (
        writing_output(()),
        export_target(output) as target,
        progress_bar(f"{len(names):,} files", in_bytes=False) as progress,
    ):
        result = proflens.merge(names, target, progress=progress, **given, **filters)
    details = result.data.details
    for name in details["named_twice"] or ():
        tell("warning", f"{name} was named before, and counts once")
    if result.data.merged and result.data.merged.filters and not len(result.data.events):
        tell("warning", f"{' '.join(result.data.merged.filters)} matches nothing in any input")
    for message in (
        *(details["skipped"] or ()),
        *(problem.message for problem in result.problems if problem.code != SKIPPED),
        *(details["partial_metrics"] or ()),
    ):
        tell("warning", message)


def _listed(data: bytes) -> list[str]:
    """Names end in line ends or, as `find -print0` writes them, in zeros."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise QueryError("--files-from: this is UTF-16 text; save it as UTF-8")
    data = data.removeprefix(b"\xef\xbb\xbf")
    names = data.split(b"\0") if b"\0" in data else data.splitlines()
    return [os.fsdecode(name) for name in names if name.strip()]

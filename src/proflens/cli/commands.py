"""The `proflens` command, and the list of its subcommands."""

import os

import click
from click.shell_completion import get_completion_class

from proflens.cli import reports
from proflens.cli.check import check
from proflens.cli.despiker import despiker
from proflens.cli.export import export
from proflens.cli.merge import merge
from proflens.cli.record import record
from proflens.cli.sql import sql
from proflens.cli.view import view


class _InOrderGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="proflens", message="%(package)s %(version)s")
def cli() -> None:
    """Where a program's memory, bytes and time go, and what changed.

    Reads memtrace and Memthol, the size reports of Dart and Flutter, Truffle's profiles,
    Tharsis.prof, pprof, speedscope, folded stacks, Chrome traces, and V8's CPU profiles and heap
    snapshots. A file may be compressed with gzip or zstd, and - is standard input.

    \b
    Examples:
      proflens top app.ctf --mine           which of my functions allocate most?
      proflens top app.ctf -m peak          what was live at the peak?
      proflens leaks app.ctf                what keeps growing?
      proflens top app.v8.json -b package   what makes the app big?
      proflens frames game.tharsis          which frames were slow, and why?
      proflens diff old.ctf new.ctf         what changed?
      proflens record app.py                record a Python program
    """
    # NumPy would start a pool of spinning threads for linear algebra, which nothing here uses.
    if click.get_current_context().invoked_subcommand != "record":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


# In the order of --help.
for command in (
    *(reports.info, reports.top, reports.tree, reports.timeline, reports.leaks),
    *(reports.interpreted, reports.frames, reports.variables, reports.diff),
    *(reports.deps, reports.why, reports.objects),
    *(check, sql, record, view, despiker, export, merge),
):
    cli.add_command(command)


@cli.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script for shell completion.

    \b
    Examples:
      eval "$(proflens completion bash)"    in ~/.bashrc
      eval "$(proflens completion zsh)"     in ~/.zshrc
      proflens completion fish | source     in ~/.config/fish/config.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(cli, {}, "proflens", "_PROFLENS_COMPLETE").source())

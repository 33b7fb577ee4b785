"""The command that records a Python program."""

import os
import shutil
import signal
import sys
import sysconfig
from typing import Any

import click

from proflens.model import defaults
from proflens.model.errors import ProflensError, QueryError


class _ProgramLast(click.Command):
    """As with `python`, all that follows `-m MODULE` or `-c CODE` is the program's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with_values = {
            flag
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for flag in option.opts
        }
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] not in ("-", "--"):
            if args[at].startswith(("-m", "-c")):
                return super().parse_args(ctx, [*args[:at], "--", *args[at:]])
            at += 1 + (args[at] in with_values)
        return super().parse_args(ctx, args)


@click.command(cls=_ProgramLast, context_settings={"allow_interspersed_args": False})
@click.option(
    "-o", "--output", metavar="FILE", help="May hold {pid} and {time}. Default: a new name."
)
@click.option("--heap/--no-heap", default=None, help="Sample allocations, and follow them.")
@click.option("--cpu/--no-cpu", default=None, help="Sample every thread's stack.")
@click.option("--zones/--no-zones", default=None, help="Record zones, variables and collections.")
@click.option(
    "--sample-every",
    metavar="SIZE",
    help=f"Allocated bytes for each sample. Default: {defaults.SAMPLE_EVERY}.",
)
@click.option("--period", metavar="TIME", help=f"Between CPU samples. Default: {defaults.PERIOD}.")
@click.option("--duration", metavar="TIME", help="Stop recording after this; the program goes on.")
@click.option("--max-size", metavar="SIZE", help="Stop recording before the file grows past this.")
@click.option(
    "--children/--no-children", default=True, help="Record child processes. Default: yes."
)
@click.option("-f", "--overwrite", "--force", is_flag=True, help="Replace an existing recording.")
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="PROGRAM [ARGS]...")
def record(output: str | None, program: tuple[str, ...], **wishes: Any) -> None:
    """Record a Python program's heap, CPU time and zones.

    PROGRAM is a script, -m MODULE, -c CODE, or a command such as pytest. It runs as it would alone,
    and its exit status is this command's. All three recorders run unless some are named.

    \b
    Examples:
      proflens record -o run.proflens game.py --level 3
      proflens record --heap -o app.ctf -m app.server
      proflens record -o 'web-{time}.proflens' --duration 10m gunicorn app:app
    """
    from proflens.api.recording_file import Wishes, create

    name, command = _command(program)
    settings = create(output, name, Wishes(**wishes))
    # Python ignores these two, which another kind of program would inherit.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        # The program takes this process's place, so its id, signals and exit status are its own.
        os.execve(command[0], command, os.environ | settings.environment())
    except OSError as error:
        os.unlink(settings.path)
        raise ProflensError(f"cannot run {name}: {error.strerror}") from None


def _command(program: tuple[str, ...]) -> tuple[str, list[str]]:
    """What the program is called, and the command that runs it."""
    if not program or (program[0] in ("-m", "-c") and len(program) == 1):
        raise QueryError("name a program to record: a script, -m MODULE or a command")
    first = program[0]
    if first.startswith("-"):
        module = (first[2:] or program[1]) if first.startswith("-m") else ""
        return module, [sys.executable, *program]
    is_runnable = os.path.isfile(first) and os.access(first, os.X_OK)
    is_script = os.path.isfile(first) or os.path.isfile(os.path.join(first, "__main__.py"))
    if is_script and (first.endswith(".py") or not is_runnable):
        return first, [sys.executable, *program]
    # An environment's own commands come last, for when it has not been activated.
    folders = [os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")]
    found = (
        os.path.abspath(first)
        if is_runnable
        else shutil.which(first, path=os.pathsep.join(folders))
    )
    if found is None:
        raise QueryError(f"there is no script or command {first!r}")
    return found, [found, *program[1:]]

"""The command that records a Python program."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from typing import TYPE_CHECKING, Any, NoReturn

import click
from click.core import ParameterSource

from proflens.api.programs import find_command
from proflens.cli import options
from proflens.cli.serving import serving_options
from proflens.model import defaults
from proflens.model.errors import ProflensError, QueryError

if TYPE_CHECKING:
    from proflens.api.recording_file import Wishes

_PATIENCE_SECONDS = 3


def flags_with_values(command: click.Command) -> set[str]:
    return {
        flag
        for option in command.params
        if isinstance(option, click.Option) and not option.is_flag
        for flag in option.opts
    }


class _ProgramLast(click.Command):
    """As with `python`, all that follows `-m MODULE` or `-c CODE` is the program's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with_values = flags_with_values(self)
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] not in ("-", "--"):
            if args[at].startswith(("-m", "-c")):
                return super().parse_args(ctx, [*args[:at], "--", *args[at:]])
            at += 1 + (args[at] in with_values)
        return super().parse_args(ctx, args)


recording_options = options.combined(
    click.option("--heap/--no-heap", default=None, help="Sample allocations, and follow them."),
    click.option("--cpu/--no-cpu", default=None, help="Sample every thread's stack."),
    click.option(
        "--zones/--no-zones", default=None, help="Record zones, variables and collections."
    ),
    click.option(
        "--sample-every",
        metavar="SIZE",
        help=f"Allocated bytes for each sample. Default: {defaults.SAMPLE_EVERY}.",
    ),
    click.option(
        "--period", metavar="TIME", help=f"Between CPU samples. Default: {defaults.PERIOD}."
    ),
    click.option(
        "--duration", metavar="TIME", help="Stop recording after this; the program goes on."
    ),
    click.option(
        "--max-size", metavar="SIZE", help="Stop recording before the file grows past this."
    ),
    click.option(
        "--children/--no-children", default=True, help="Record child processes. Default: yes."
    ),
    click.option(
        "-f", "--overwrite", "--force", is_flag=True, help="Replace an existing recording."
    ),
)
"""The keywords of `proflens.record`, which the cell magic has too."""


@click.command(cls=_ProgramLast, context_settings={"allow_interspersed_args": False})
@click.option(
    "-o", "--output", metavar="FILE", help="May hold {pid} and {time}. Default: a new name."
)
@recording_options
@click.option(
    "--pid", type=click.IntRange(1), metavar="PID", help="Sample a running process, through py-spy."
)
@click.option("--live", is_flag=True, help="Serve the viewer while the program runs.")
@serving_options
@click.argument("program", nargs=-1, type=click.UNPROCESSED, metavar="PROGRAM [ARGS]...")
def record(
    output: str | None,
    program: tuple[str, ...],
    pid: int | None,
    live: bool,
    addr: str,
    port: int,
    opens: bool | None,
    **given: Any,
) -> None:
    """Record a Python program's heap, CPU time and zones.

    PROGRAM is a script, -m MODULE, -c CODE, or a command such as pytest. It runs as it would alone,
    and its exit status is this command's. All three recorders run unless some are named.

    \b
    Examples:
      proflens record -o run.proflens game.py --level 3
      proflens record --heap -o app.ctf -m app.server
      proflens record -o 'web-{time}.proflens' --duration 10m gunicorn app:app
      proflens record --live game.py
      proflens record --pid 4242 --duration 30s
    """
    from proflens.api.recording_file import Wishes, check_interpreter

    wishes, source = Wishes(**given), click.get_current_context().get_parameter_source
    if not live and any(source(n) != ParameterSource.DEFAULT for n in ("addr", "port", "opens")):
        raise QueryError("--addr, --port and --open are for --live")
    if pid is not None:
        if program or live:
            raise QueryError(f"give either --pid or {'--live' if live else 'a program'}")
        _attach(pid, output, wishes)
        return
    become = partial(_become, *_command(program), output, wishes)
    if live:
        check_interpreter()
        from proflens.cli.record_live import record_live

        record_live(become, addr, port, opens)
    become(lambda path: None)


def _attach(pid: int, output: str | None, wishes: "Wishes") -> None:
    from proflens.api.attaching import attach

    stops: list[float] = []

    def stop(*_: object) -> None:
        stops.append(time.monotonic())
        # One request may arrive twice, but one that is repeated later means to give up.
        if stops[-1] > stops[0] + _PATIENCE_SECONDS:
            raise KeyboardInterrupt

    def announce() -> None:
        if sys.stderr.isatty():
            click.echo(f"proflens: sampling process {pid}; press Ctrl+C to stop", err=True)

    for number in signal.Signals:
        # A hangup stays ignored under nohup.
        is_hangup = number.name == "SIGHUP" and signal.getsignal(number) != signal.SIG_IGN
        if is_hangup or number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
    attach(pid, output, wishes, announce, lambda: bool(stops))


def _become(
    name: str,
    command: list[str],
    output: str | None,
    wishes: "Wishes",
    announce: Callable[[str], None],
) -> NoReturn:
    from proflens.api.recording_file import create

    settings = create(output, name, wishes)
    announce(settings.path)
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
    is_python = os.path.basename(first).startswith("python")
    for option in takewhile(lambda word: word.startswith("-"), program[is_python:]):
        if re.match(r"-[^-cmWX]*[EIS]", option):
            raise QueryError(f"with {option}, Python skips the step in which it starts to record")
        if re.match(r"-[^-WX]*[cm]", option):
            break
    if first.startswith("-"):
        module = (first[2:] or program[1]) if first.startswith("-m") else ""
        return module, [sys.executable, *program]
    is_runnable = os.path.isfile(first) and os.access(first, os.X_OK)
    is_script = os.path.isfile(first) or os.path.isfile(os.path.join(first, "__main__.py"))
    if is_script and (first.endswith(".py") or not is_runnable):
        return first, [sys.executable, *program]
    found = os.path.abspath(first) if is_runnable else find_command(first)
    if found is None:
        raise QueryError(f"there is no script or command {first!r}")
    return found, [found, *program[1:]]

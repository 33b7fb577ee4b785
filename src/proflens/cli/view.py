"""The command that opens the viewer."""

import gc
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from proflens.cli import options
from proflens.cli.options import FILTERS, ReportCommand
from proflens.cli.session import Session, tell
from proflens.model.background import Background

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from proflens.server.listening import Listener

serving_options = options.combined(
    click.option("--addr", default="127.0.0.1", metavar="HOST", help="Default: this machine only."),
    click.option(
        "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any."
    ),
    click.option(
        "--open/--no-open", "opens", default=None, help="Start a browser. Default: in a terminal."
    ),
)


@click.command(cls=ReportCommand)
@options.files_argument()
@click.option("--threads", is_flag=True, help="Two streams are threads, not an old and a new run.")
@options.combined(options.metric, options.series_file, options.source_roots)
@options.combined(serving_options, options.input_options)
def view(
    files: tuple[str, ...],
    threads: bool,
    metric: str | None,
    series_file: str | None,
    source_roots: tuple[str, ...],
    addr: str,
    port: int,
    opens: bool | None,
    **given: Any,
) -> None:
    """Look at it in the browser. Two files are compared.

    The first line printed is the URL. It holds a token, without which the server answers nothing.

    \b
    Examples:
      proflens view app.ctf --source-root .
      proflens view old.v8.json new.v8.json
      proflens view profile0.raw.prof profile1.raw.prof --threads
    """
    from proflens.server.listening import Listener

    listener, session = Listener(addr, port), Session(given)
    # Reading leaves the interpreter free for much of its time.
    importing = Background(lambda: import_module("uvicorn"))
    inputs = [[file] for file in files] if len(files) == 2 and not threads else [files]
    *old, new = session.open_all(*inputs)
    importing.result()

    from proflens.api.viewer.opening import open_workbench
    from proflens.server.app import make_app

    workbench = open_workbench(
        new, old[0] if old else None, metric, source_roots, session.reading_words()
    )
    if series_file:
        from proflens.api.viewer.heap import with_series_file

        workbench = with_series_file(workbench, series_file)
    notes = [problem.message for side in (*old, new) for problem in side.problems]
    if old and new.format == "tharsis":
        notes.append("two streams are compared; if they are threads of one run, add --threads")
    serve(listener, make_app(lambda: workbench), opens, notes)


view.params += FILTERS


def serve(listener: "Listener", app: "ASGIApp", opens: bool | None, warnings: list[str]) -> None:
    print(listener.url, flush=True)
    for warning in warnings:
        tell("warning", warning)
    if not listener.is_private:
        tell("warning", "other machines can reach this address, and the traffic is not encrypted")
    if sys.stdout.isatty():
        click.echo("Press Ctrl+C to stop.", err=True)
    if opens or (opens is None and sys.stdout.isatty() and _has_screen()):
        import webbrowser

        Background(lambda: webbrowser.open(listener.url))
    gc.enable()
    try:
        listener.serve(app)
    except KeyboardInterrupt:
        raise click.exceptions.Exit from None


def _has_screen() -> bool:
    """Without one, a browser for text would take over the terminal."""
    return sys.platform != "linux" or bool(
        {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {*os.environ}
    )

"""What the commands that start the viewer's server share."""

import gc
import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from proflens.cli import options
from proflens.cli.session import tell
from proflens.model.background import Background
from proflens.model.errors import ProflensError

if TYPE_CHECKING:
    from proflens.api.live.follower import Follower
    from proflens.server.listening import Listener

serving_options = options.combined(
    click.option(
        "-a", "--addr", default="127.0.0.1", metavar="HOST", help="Default: this machine only."
    ),
    click.option(
        "-p", "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="Default: any."
    ),
    click.option(
        "--open/--no-open", "opens", default=None, help="Start a browser. Default: in a terminal."
    ),
)


def serve(
    listener: "Listener",
    follower: "Follower",
    opens: bool,
    warnings: Sequence[str] = (),
    gives_up: bool = True,
) -> None:
    """If it `gives_up`, a pipe that turns out to hold no profile is an error, as a file is."""
    from proflens.server.live import make_live_app

    failures: list[ProflensError] = []

    def give_up(error: ProflensError) -> None:
        failures.append(error)
        listener.stop()

    print(listener.url, flush=True)
    follower.start(partial(tell, "warning"), give_up if gives_up else None)
    for warning in warnings:
        tell("warning", warning)
    if not listener.is_private:
        tell("warning", "other machines can reach this address, and the traffic is not encrypted")
    if sys.stdout.isatty():
        click.echo("Press Ctrl+C to stop.", err=True)
    if opens:
        import webbrowser

        # A browser that inherited the pipe would keep it open after us, and so stall its writer.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        Background(lambda: webbrowser.open(listener.url))
    gc.enable()
    try:
        listener.serve(make_live_app(follower))
    except KeyboardInterrupt:
        raise click.exceptions.Exit from None
    if failures:
        raise failures[0]


def has_screen() -> bool:
    """Without one, a browser for text would take over the terminal."""
    return sys.platform != "linux" or bool(
        {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {*os.environ}
    )

"""The command that stands in for Despiker."""

import os
import sys
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

import proflens
from proflens.cli.serving import has_screen, serve, serving_options
from proflens.cli.session import tell
from proflens.model import limits
from proflens.model.errors import ProflensError, QueryError
from proflens.model.query import Query

if TYPE_CHECKING:
    from proflens.model.profile import ProfileData

_ANY_NAME = "NULL"
_USUAL_NAME = "frame"


@click.command()
@click.option(
    "-i",
    "--frameInfo",
    "name",
    default=_USUAL_NAME,
    metavar="NAME",
    help=f"The zone that is a frame; {_ANY_NAME} for any. Default: {_USUAL_NAME}.",
)
@click.option(
    "-n",
    "--frameNestLevel",
    "level",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="How deep frames are: 1 is outermost, 0 any.",
)
@click.option(
    "-r",
    "--file-raw",
    "files",
    multiple=True,
    metavar="FILE",
    help="Read a thread's stream in place of the pipe. Repeat it for each thread.",
)
@click.option(
    "--save",
    type=click.Path(path_type=Path),
    envvar="PROFLENS_SAVE",
    metavar="FILE",
    help="Write the whole capture there as it arrives. PROFLENS_SAVE does the same.",
)
@serving_options
def despiker(
    name: str,
    level: int,
    files: tuple[str, ...],
    save: Path | None,
    addr: str,
    port: int,
    opens: bool | None,
) -> None:
    """Watch the frames of a running D program.

    Tharsis.prof's DespikerSender starts this as `despiker`, and sends to it through a pipe. It goes
    on serving when the program ends.
    Past 1,000,000 zones and variables (PROFLENS_MAX_LIVE_EVENTS), only the slowest frames and the
    latest are kept.

    \b
    Examples:
      proflens despiker -r profile0.raw.prof -r profile1.raw.prof
      proflens despiker --frameInfo tick --save run.despiker < pipe
    """
    from proflens.api.live.pipe import standard_input
    from proflens.server.listening import Listener

    if not files and sys.stdin.isatty():
        raise QueryError("a program must send to standard input; or name its streams with -r")
    pipe = None if files else standard_input()
    framing = Query().where(_framing(name, level))
    _ = limits.LIVE_EVENTS.value  # Refuses nonsense now, rather than once there is data.
    listener = Listener(addr, port)
    if pipe and save:
        pipe.copy_to(_created(save), lambda e: tell("warning", f"{save} ends here: {e.strerror}"))

    from proflens.api.live.feeds import PipeFeed
    from proflens.api.live.follower import Follower
    from proflens.api.live.opening import follow_files, named
    from proflens.api.live.retaining import RetainingDecoder
    from proflens.api.viewer.workbench import Workbench, state_of
    from proflens.formats.loading import name_of

    def prepare(data: "ProfileData") -> Workbench:
        return Workbench(proflens.Profile(data), start=[("view", "frames"), *state_of(framing)])

    if pipe:
        feed = PipeFeed(pipe, "-", "despiker", lambda _: RetainingDecoder(framing))
        follower = Follower(name_of("-"), feed, lambda data: prepare(named(data, "-")))
    else:
        # Despiker's own parser takes -r=FILE.
        files = tuple(f if Path(f).exists() else f.removeprefix("=") for f in files)
        follower = follow_files(files, None, lambda: _read(files, save), prepare)
    serve(listener, follower, has_screen() if opens is None else opens, gives_up=False)


def _framing(name: str, level: int) -> dict[str, object]:
    zone = {_ANY_NAME: "*", _USUAL_NAME: None}.get(name, name)
    return {"frame_zone": zone or (name if level else None), "frame_level": level or None}


def _read(files: tuple[str, ...], save: Path | None) -> "ProfileData":
    data = proflens.open(files).data
    data.zone_tables()
    if save:
        from proflens.formats.output import write_atomically
        from proflens.formats.tharsis import capture

        write_atomically(save, capture.write(data), data.inputs)
    return data


def _created(path: Path) -> IO[bytes]:
    try:
        if path.exists() and os.path.samestat(path.stat(), os.fstat(0)):
            raise QueryError(f"{path} is an input; name another file to write")
        if path.exists() and not path.is_file():
            raise QueryError(f"{path} is not a plain file, and writing it could stall the sender")
        return path.open("wb")
    except OSError as error:
        raise ProflensError(f"cannot write {path}: {error.strerror}") from None

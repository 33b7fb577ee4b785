"""The process around the commands: its set-up, its errors and its exit status."""

import gc
import io
import os
import sys

_BAD_INPUT = 2
# What a shell reports for a process that SIGINT ended.
_INTERRUPTED = 130


def main() -> None:
    # A run is short and its data is in arrays, so looking for cycles only costs time.
    gc.disable()
    # Python sets a stream to None if the process started with it closed.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = _run()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    import click

    from proflens.cli.commands import cli
    from proflens.cli.session import tell
    from proflens.model.errors import ProflensError

    try:
        status = cli.main(prog_name="proflens", standalone_mode=False)
    except click.Abort:
        return _INTERRUPTED
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except ProflensError as error:
        tell("error", str(error))
        return _BAD_INPUT
    except MemoryError:
        tell("error", "there is not enough memory for this profile")
        return _BAD_INPUT
    return status if isinstance(status, int) else 0

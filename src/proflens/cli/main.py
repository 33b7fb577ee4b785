"""The process around the commands: its set-up, its errors and its exit status."""

import gc
import io
import os
import sys

_BAD_INPUT = 2
# What a shell reports for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main() -> None:
    # NumPy would start a pool of spinning threads for linear algebra, which nothing here uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A run is short and its data is in arrays, so looking for cycles only costs time.
    gc.disable()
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
        cli.main(prog_name="proflens", standalone_mode=False)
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
    except OSError as error:
        _discard_output()
        tell("error", f"cannot write the report: {error.strerror}")
        return _BAD_INPUT
    except SystemExit as stop:
        # Click answers a closed pipe with status 1, which here means that a budget failed.
        if isinstance(stop.__context__, BrokenPipeError):
            return _PIPE_CLOSED
        raise
    return 0


def _discard_output() -> None:
    """Otherwise Python tries the write again as it exits, and prints the failure."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""A progress bar that appears only when loading takes long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from proflens.report.document import printable

_PATIENCE_SECONDS = 0.7


@contextmanager
def progress_bar(name: str, in_bytes: bool = True) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    deadline = time.monotonic() + _PATIENCE_SECONDS
    advance: Callable[[int], None] | None = None

    def report(done: int, total: int) -> None:
        nonlocal advance
        if advance is None and time.monotonic() > deadline:
            advance = _start(name, total, in_bytes, cleanup)
        if advance:
            advance(done)

    with ExitStack() as cleanup:
        yield report


def _start(name: str, total: int, in_bytes: bool, cleanup: ExitStack) -> Callable[[int], None]:
    # Rich takes longer to import than a small trace takes to read.
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        TextColumn("Reading {task.description}", markup=False),
        BarColumn(),
        DownloadColumn(binary_units=True) if in_bytes else TextColumn("{task.completed:,}"),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = cleanup.enter_context(bar).add_task(printable(name), total=total or None)
    return lambda done: bar.update(task, completed=done)

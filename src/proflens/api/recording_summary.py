"""What a recorded program's user is told, on standard error.

It imports all it needs beforehand: at exit, an import could change the exit status.
"""

import os
import shlex
from contextlib import suppress
from typing import TYPE_CHECKING

from proflens.report import units
from proflens.report.document import printable
from proflens.wire.container import Ending

if TYPE_CHECKING:
    from proflens.recording.session import Session

_STOPS = {Ending.DURATION: "; stopped at --duration", Ending.MAX_SIZE: "; stopped at --max-size"}


def summarise(session: "Session") -> None:
    """The counts are this process's own."""
    parts = []
    if heap := session.heap:
        parts.append(f"{units.size(heap.samples * heap.interval)} allocated")
    if session.cpu:
        parts.append(units.count(session.cpu.samples, "CPU sample"))
    if session.zones:
        parts.append(units.count(session.zones.zones, "zone"))
    outcome = (
        "; stopped early"
        if session.output.error
        else _STOPS.get(Ending(session.journal.ending), "")
    )
    tell_recorded(session.settings.path, session.journal.time, ", ".join(parts) + outcome)


def tell_recorded(path: str, duration: int, content: str) -> None:
    with suppress(OSError):
        path = min(path, os.path.relpath(path), key=len)
    tell(f"recorded {units.duration(duration)}: {content}")
    tell(f"to see it, run: proflens view {shlex.quote(path)}")


def tell(message: str) -> None:
    """The program may have replaced or closed `sys.stderr`."""
    with suppress(OSError):
        os.write(2, f"proflens: {printable(message)}\n".encode())

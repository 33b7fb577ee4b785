"""Records a process that is already running, through py-spy."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from proflens.api.attaching.py_spy import PySpy
from proflens.api.recording_file import Wishes, claim, file_name, parse_period
from proflens.api.recording_summary import tell_recorded
from proflens.formats.output import write_atomically
from proflens.formats.recording.py_spy import recording_of
from proflens.model import defaults
from proflens.model.amounts import parse_duration
from proflens.model.errors import ProflensError, QueryError
from proflens.report import units

_SECOND = 1_000_000_000


def attach(
    pid: int,
    output: str | None,
    wishes: Wishes,
    announce: Callable[[], None],
    is_stopped: Callable[[], bool],
) -> None:
    """Until `is_stopped`, the wished duration is over, or the process ends."""
    if sys.platform != "linux":
        raise ProflensError("--pid needs Linux")
    rate, duration = _rate_and_duration(wishes)
    name = "attached-{time}-{pid}.proflens" if output is None else output
    path = Path(file_name(name.replace("{pid}", str(pid)), "")).absolute()
    if path.suffix.lower() == ".ctf":
        raise QueryError("a .ctf file holds a heap, which --pid cannot record")
    _check_writable(path, wishes.overwrite)
    spied = PySpy(pid, rate, wishes.children).sample(duration, announce, is_stopped)
    data = recording_of(spied)
    if not wishes.overwrite:
        path = _claimed(path)
    write_atomically(path, data, ())
    content = units.count(spied.samples, "sample")
    if spied.is_out_of_time:
        content += "; stopped at --duration"
    tell_recorded(str(path), spied.end, content)


def _rate_and_duration(wishes: Wishes) -> tuple[int, int | None]:
    if wishes.heap or wishes.zones or wishes.sample_every is not None or wishes.cpu is False:
        raise QueryError(
            "--pid records only CPU samples; for the heap or zones, start the program with "
            "proflens record"
        )
    if wishes.max_size is not None:
        raise QueryError("--pid writes its file at the end, so use --duration, not --max-size")
    period = parse_period(defaults.PERIOD if wishes.period is None else wishes.period)
    if period > _SECOND:
        raise QueryError("with --pid, --period must be at most 1s")
    duration = None if wishes.duration is None else parse_duration(wishes.duration)
    if duration is not None and duration < period:
        raise QueryError("--duration must be at least one --period")
    return round(_SECOND / period), duration


def _check_writable(path: Path, overwrite: bool) -> None:
    """Before the time is spent. An old recording stays until there is a new one."""
    if overwrite and path.is_file():
        path = path.resolve().with_name(f".{os.urandom(8).hex()}.partial")
    claim(str(path), False, "", b"")
    path.resolve().unlink()


def _claimed(path: Path) -> Path:
    """Another name, if something has taken this one in the meantime."""
    try:
        claim(str(path), False, "", b"")
    except QueryError:
        path = path.with_stem(f"{path.stem}-{os.urandom(4).hex()}")
        claim(str(path), False, "", b"")
    return path

"""Checks what a user asks to record, and makes the file for it."""

import os
import sys
import time
from typing import NamedTuple

from proflens.model import defaults
from proflens.model.amounts import SizeText, TimeText, parse_duration, parse_size
from proflens.model.errors import ProflensError, QueryError
from proflens.recording.settings import Settings

_SHORTEST_INTERVAL = 16
_SHORTEST_PERIOD = 100_000
_LONGEST = 1 << 50
_SMALLEST_FILE = 4096
# Names that promise another format than the one that would be written.
_OTHER_SUFFIXES = (".tharsis", ".json", ".pprof", ".folded", ".svg", ".html", ".gz", ".zst", ".py")


class Wishes(NamedTuple):
    """The options of `record`."""

    heap: bool | None = None
    cpu: bool | None = None
    zones: bool | None = None
    sample_every: SizeText | None = None
    period: TimeText | None = None
    duration: TimeText | None = None
    max_size: SizeText | None = None
    children: bool = True
    overwrite: bool = False


def check_interpreter(samples_stacks: bool = False) -> None:
    if sys.platform != "linux" or sys.implementation.name != "cpython":
        raise ProflensError("recording needs CPython on Linux")
    from proflens.recording.places_kernel import IS_SUPPORTED

    if not IS_SUPPORTED:
        raise ProflensError(
            "recording needs CPython 3.11 to 3.15 with the GIL, and this is "
            + sys.version.partition(" (")[0]
        )
    if samples_stacks:
        from proflens.recording.sampler_kernel import can_read_threads

        if not can_read_threads():
            raise ProflensError(
                "the CPU sampler needs the system call process_vm_readv, which is forbidden here; "
                "allow it, or record only the heap and zones"
            )


def create(output: str | os.PathLike[str] | None, program: str, wishes: Wishes) -> Settings:
    """The recording starts now. `program` names a file without a name, and is never replaced."""
    path = os.path.abspath(file_name(output, program))
    settings = _settings(path, wishes)
    check_interpreter(samples_stacks=settings.cpu_period is not None)
    claim(path, wishes.overwrite, program, settings.header)
    return settings


def file_name(output: str | os.PathLike[str] | None, program: str) -> str:
    stem = os.path.basename(program).removesuffix(".py").strip("-.") or "python"
    name = f"{stem}-{{time}}-{{pid}}.proflens" if output is None else os.fspath(output)
    if name == "-" or name.lower().endswith(_OTHER_SUFFIXES):
        raise QueryError(
            f"a recording cannot be written to {name!r}; name a .proflens or .ctf file, and use "
            "export for other formats"
        )
    return name.replace("{pid}", str(os.getpid())).replace("{time}", time.strftime("%Y%m%d-%H%M%S"))


def claim(path: str, overwrite: bool, program: str, header: bytes) -> None:
    """An old file is removed, not emptied, as a process may still be writing to it."""
    try:
        if os.path.exists(path):
            if os.path.exists(program) and os.path.samefile(path, program):
                raise QueryError(f"{path} is the program; name another file to write")
            if not os.path.isfile(path):
                raise QueryError(f"{path} is not a plain file, which a recording needs")
            if overwrite:
                os.unlink(os.path.realpath(path))
        with open(os.path.realpath(path), "xb") as file:
            file.write(header)
    except FileExistsError:
        raise QueryError(
            f"{path} exists; use --overwrite, or put {{time}} or {{pid}} in the name"
        ) from None
    except OSError as error:
        raise ProflensError(f"cannot write {path}: {error.strerror}") from None


def parse_period(period: TimeText) -> int:
    return _at_least(_SHORTEST_PERIOD, "100us", "--period", parse_duration(period))


def _settings(path: str, wishes: Wishes) -> Settings:
    settings = Settings(path, time.monotonic_ns(), time.time_ns(), os.getpid(), None, None, False)
    asked = wishes[:3]
    heap, cpu, zones = (each if any(asked) else each is None for each in asked)
    if settings.is_bare:
        if wishes.cpu or wishes.zones:
            raise QueryError("a .ctf file holds the heap alone; name a .proflens file for the rest")
        cpu = zones = False
    if not (heap or cpu or zones):
        raise QueryError("there is nothing to record: choose heap, cpu or zones")
    for option, value, is_used in (
        ("--sample-every", wishes.sample_every, heap),
        ("--period", wishes.period, cpu),
    ):
        if value is not None and not is_used:
            raise QueryError(f"{option} is for a recorder that is not running")
    interval = parse_size(
        defaults.SAMPLE_EVERY if wishes.sample_every is None else wishes.sample_every
    )
    period = parse_period(defaults.PERIOD if wishes.period is None else wishes.period)
    if wishes.duration is not None:
        duration = _at_least(1_000_000, "1ms", "--duration", parse_duration(wishes.duration))
        settings = settings._replace(duration=duration)
    if wishes.max_size is not None:
        most = _at_least(_SMALLEST_FILE, "4KiB", "--max-size", parse_size(wishes.max_size))
        settings = settings._replace(max_size=most)
    return settings._replace(
        heap_interval=_at_least(_SHORTEST_INTERVAL, "16B", "--sample-every", interval)
        if heap
        else None,
        cpu_period=period if cpu else None,
        zones=bool(zones),
        children=wishes.children,
    )


def _at_least(least: int, spelled: str, option: str, value: int) -> int:
    if value < least:
        raise QueryError(f"{option} must be at least {spelled}")
    return min(value, _LONGEST)

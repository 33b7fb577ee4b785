"""Starts a recording: of a block of code, or of this whole process."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from proflens.model.amounts import SizeText, TimeText
from proflens.model.errors import ProflensError
from proflens.recording.settings import Settings, own_environment

if TYPE_CHECKING:
    from proflens.api.profile import Profile

# Whether this process records because of a `with` block, rather than because of who started it.
_is_in_block = False


class Recording:
    """What `record` gives: a context manager, or `start` and `stop`."""

    def __init__(self, begin: Callable[[], Settings]) -> None:
        self._begin = begin
        self._undo: ExitStack | None = None
        self._settings: Settings | None = None

    @property
    def path(self) -> str:
        """With `{pid}` and `{time}` filled in."""
        return self._started().path

    @property
    def origin(self) -> int:
        """What `time.monotonic_ns` gave at the recording's time 0."""
        return self._started().origin

    def _started(self) -> Settings:
        if self._settings is None:
            raise ProflensError("the recording has not started")
        return self._settings

    def start(self) -> Self:
        global _is_in_block
        from proflens.api.recording_file import check_interpreter

        check_interpreter()
        from proflens.recording import joining

        if _is_in_block and joining.current:
            raise ProflensError("this process is already being recorded")
        self._settings = settings = self._begin()
        with ExitStack() as undo:
            if outer := joining.current:
                undo.callback(_rejoin, outer.settings)
                joining.interrupt()
            _set_environment(
                undo, settings.environment() if settings.children else own_environment()
            )
            undo.callback(joining.leave)
            try:
                joining.join(settings)
            except OSError as error:
                raise ProflensError(f"cannot record: {error.strerror}") from None
            self._undo, _is_in_block = undo.pop_all(), True
        return self

    def stop(self) -> None:
        global _is_in_block
        if undo := self._undo:
            self._undo, _is_in_block = None, False
            undo.close()

    def open(self, kind: str | None = None) -> "Profile":
        """What has been written so far."""
        from proflens.api.opening import open

        return open(self.path, kind=kind)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


def record(
    output: str | os.PathLike[str] | None = None,
    *,
    heap: bool | None = None,
    cpu: bool | None = None,
    zones: bool | None = None,
    sample_every: SizeText | None = None,
    period: TimeText | None = None,
    duration: TimeText | None = None,
    max_size: SizeText | None = None,
    children: bool = True,
    overwrite: bool = False,
) -> Recording:
    """Records this process while the `with` block runs, and the Python processes that it starts.

    The recorders that are True run; if none is, all run but those that are False. A name that ends
    in `.ctf` gets the heap alone, as a memtrace trace.
    """
    from proflens.api.recording_file import Wishes, create

    wishes = Wishes(heap, cpu, zones, sample_every, period, duration, max_size, children, overwrite)
    return Recording(lambda: create(output, sys.argv[0] if sys.argv else "", wishes))


def join_inherited() -> None:
    """Called as Python starts, in a process whose environment names a recording."""
    settings = Settings.inherited()
    is_first = settings.first_process == os.getpid()
    if is_first and not settings.children:
        _set_environment(ExitStack(), own_environment())
    if is_first or settings.children:
        _rejoin(settings)


def _rejoin(settings: Settings) -> None:
    from proflens.api.recording_summary import summarise, tell
    from proflens.recording import joining

    is_first = settings.first_process == os.getpid()
    try:
        joining.join(settings, summarise if is_first else None)
    except OSError as error:
        # A child may well outlive a recording that has been cleared away.
        if is_first or not isinstance(error, FileNotFoundError):
            tell(f"warning: process {os.getpid()} is not recorded: {error}")


def _set_environment(undo: ExitStack, values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        undo.callback(_set_variable, name, os.environ.get(name))
        _set_variable(name, value)


def _set_variable(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value

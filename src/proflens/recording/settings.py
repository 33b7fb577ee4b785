"""What to record and where, as every process of a recording knows it."""

import json
import os
import sys
from typing import NamedTuple

from proflens.wire import container

VARIABLE = "PROFLENS_RECORDING"
_PYTHON_VARIABLE = "PROFLENS_RECORDED_PYTHON"
_BOOT = os.path.join(os.path.dirname(__file__), "boot")


class Settings(NamedTuple):
    """Times are nanoseconds."""

    path: str
    origin: int
    """When the recording started, on the monotonic clock."""
    epoch: int
    """The same moment in Unix time."""
    first_process: int
    heap_interval: int | None
    cpu_period: int | None
    zones: bool
    duration: int | None = None
    max_size: int | None = None
    children: bool = True

    @property
    def is_bare(self) -> bool:
        """Whether the file is a memtrace trace, which holds the heap of one process."""
        return self.path.lower().endswith(".ctf")

    @property
    def header(self) -> bytes:
        fields = (container.MAGIC, container.VERSION, self.origin, self.epoch)
        return b"" if self.is_bare else container.HEADER.pack(*fields)

    @classmethod
    def inherited(cls) -> "Settings":
        return cls(*json.loads(os.environ[VARIABLE]))

    def environment(self) -> dict[str, str]:
        """The variables that make a new Python process join the recording."""
        folders = os.environ.get("PYTHONPATH", "")
        if _BOOT not in folders.split(os.pathsep):
            folders = os.pathsep.join(filter(None, (_BOOT, folders)))
        python = f"{sys.version_info.major}.{sys.version_info.minor}{sys.abiflags}"
        return {
            VARIABLE: json.dumps(self),
            _PYTHON_VARIABLE: f"{python} {self.first_process}",
            "PYTHONPATH": folders,
        }


def own_environment() -> dict[str, str | None]:
    """Those variables as they would be without any recording. None is unset."""
    folders = [each for each in os.environ.get("PYTHONPATH", "").split(os.pathsep) if each != _BOOT]
    return {VARIABLE: None, _PYTHON_VARIABLE: None, "PYTHONPATH": os.pathsep.join(folders) or None}

"""proflens shows where a program's memory, bytes and time go, and what changed.

>>> import proflens
>>> profile = proflens.open("app.ctf")
>>> profile.where(focus="Parser*").top(metric="peak", by="file")
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from proflens.api.profile import Profile, diff, open
    from proflens.api.results import Diff, Info, Leaks, Timeline, Top, Tree
    from proflens.formats.memtrace.decoder import MemtraceDecoder
    from proflens.model.errors import InputError, LimitError, ProflensError, QueryError
    from proflens.model.filters import Filters
    from proflens.model.problems import Problem

__all__ = [
    "Diff",
    "Filters",
    "Info",
    "InputError",
    "Leaks",
    "LimitError",
    "MemtraceDecoder",
    "Problem",
    "Profile",
    "ProflensError",
    "QueryError",
    "Timeline",
    "Top",
    "Tree",
    "diff",
    "open",
]

# Searched in order on first use, so that importing the package does not load NumPy.
_HOMES = ("model.errors", "model.problems", "model.filters", "api.profile", "formats.memtrace")


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            module = import_module(f"{__name__}.{home}")
            if hasattr(module, name):
                globals()[name] = value = getattr(module, name)
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

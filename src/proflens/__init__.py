"""proflens shows where a program's memory, bytes and time go, and what changed.

>>> import proflens
>>> profile = proflens.open("app.ctf")
>>> profile.where(focus="Parser*").top(metric="peak", by="file")

PYTEST_DONT_REWRITE: pytest warns if a plugin's package is loaded before it, as `record` does.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from proflens.api.merging.merge import merge
    from proflens.api.profile import Profile, diff, from_events, open
    from proflens.api.recording import Recording, record
    from proflens.api.sampler import CPUSampler
    from proflens.api.stack_traces import StackTrace
    from proflens.api.threads import MergedZone, Variable, Zone, ZoneThread
    from proflens.api.units import Unit
    from proflens.formats.memtrace.decoder import MemtraceDecoder
    from proflens.formats.tharsis.decoder import TharsisDecoder
    from proflens.formats.tharsis.events import Event
    from proflens.model.errors import InputError, LimitError, ProflensError, QueryError
    from proflens.model.filters import Filters
    from proflens.model.problems import Problem
    from proflens.model.stack_trace import EntryTag, ExecutionState, SourceSection, StackTraceEntry
    from proflens.recording.zone_kernel import checkpoint, variable, zone
    from proflens.report.pictures.picture import Picture
    from proflens.report.views.check import Check
    from proflens.report.views.dependencies import Deps, DynamicCalls
    from proflens.report.views.diff import Diff
    from proflens.report.views.frame import Frame
    from proflens.report.views.frames import Frames
    from proflens.report.views.info import Info
    from proflens.report.views.interpreted import Interpreted
    from proflens.report.views.leaks import Leaks
    from proflens.report.views.objects import Objects
    from proflens.report.views.sql import Rows, Schema
    from proflens.report.views.timeline import Timeline
    from proflens.report.views.top import Top
    from proflens.report.views.tree import Tree
    from proflens.report.views.variables import Variables
    from proflens.report.views.why import Why

__all__ = [
    "CPUSampler",
    "Check",
    "Deps",
    "Diff",
    "DynamicCalls",
    "EntryTag",
    "Event",
    "ExecutionState",
    "Filters",
    "Frame",
    "Frames",
    "Info",
    "InputError",
    "Interpreted",
    "Leaks",
    "LimitError",
    "MemtraceDecoder",
    "MergedZone",
    "Objects",
    "Picture",
    "Problem",
    "Profile",
    "ProflensError",
    "QueryError",
    "Recording",
    "Rows",
    "Schema",
    "SourceSection",
    "StackTrace",
    "StackTraceEntry",
    "TharsisDecoder",
    "Timeline",
    "Top",
    "Tree",
    "Unit",
    "Variable",
    "Variables",
    "Why",
    "Zone",
    "ZoneThread",
    "checkpoint",
    "diff",
    "from_events",
    "merge",
    "open",
    "record",
    "variable",
    "zone",
]

# Imported on first use, so that importing the package does not load NumPy.
_HOMES = {
    **dict.fromkeys(("Profile", "diff", "from_events", "open"), "api.profile"),
    **dict.fromkeys(("InputError", "LimitError", "ProflensError", "QueryError"), "model.errors"),
    **{
        name: f"report.views.{name.lower()}"
        for name in ("Diff", "Info", "Leaks", "Objects", "Timeline", "Top", "Tree", "Why")
    },
    **{
        name: f"report.views.{name.lower()}"
        for name in ("Check", "Frame", "Frames", "Interpreted", "Variables")
    },
    **dict.fromkeys(("MergedZone", "Variable", "Zone", "ZoneThread"), "api.threads"),
    "Event": "formats.tharsis.events",
    "TharsisDecoder": "formats.tharsis.decoder",
    **dict.fromkeys(("Deps", "DynamicCalls"), "report.views.dependencies"),
    "Picture": "report.pictures.picture",
    **dict.fromkeys(
        ("EntryTag", "ExecutionState", "SourceSection", "StackTraceEntry"), "model.stack_trace"
    ),
    "StackTrace": "api.stack_traces",
    **dict.fromkeys(("Recording", "record"), "api.recording"),
    "CPUSampler": "api.sampler",
    **dict.fromkeys(
        ("checkpoint", "variable", "zone"),
        "recording.zone_kernel" if sys.platform == "linux" else "recording.inert",
    ),
    "merge": "api.merging.merge",
    "Unit": "api.units",
    **dict.fromkeys(("Rows", "Schema"), "report.views.sql"),
    "Filters": "model.filters",
    "MemtraceDecoder": "formats.memtrace.decoder",
    "Problem": "model.problems",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext proflens`."""
    import_module(f"{__name__}.cli.magic").register(shell)


def __dir__() -> list[str]:
    return __all__

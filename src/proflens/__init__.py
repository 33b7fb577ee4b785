"""proflens shows where a program's memory, bytes and time go, and what changed.

>>> import proflens
>>> profile = proflens.open("app.ctf")
>>> profile.where(focus="Parser*").top(metric="peak", by="file")

PYTEST_DONT_REWRITE: pytest warns if a plugin's package is loaded before it, as `record` does.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

_ZONES = "recording.zone_kernel" if sys.platform == "linux" else "recording.inert"
# Imported on first use, so that importing the package does not load NumPy.
_PUBLIC = {
    "api.comparing": ["diff"],
    "api.merging.merge": ["merge"],
    "api.opening": ["from_events", "open"],
    "api.profile": ["Profile"],
    "api.recording": ["Recording", "record"],
    "api.sampler": ["CPUSampler"],
    "api.stack_traces": ["StackTrace"],
    "api.threads": ["MergedZone", "Variable", "Zone", "ZoneThread"],
    "api.units": ["Unit"],
    "formats.memtrace.decoder": ["MemtraceDecoder"],
    "formats.tharsis.decoder": ["TharsisDecoder"],
    "formats.tharsis.events": ["Event"],
    "model.errors": ["InputError", "LimitError", "ProflensError", "QueryError"],
    "model.filters": ["Filters"],
    "model.problems": ["Problem"],
    "model.stack_trace": ["EntryTag", "ExecutionState", "SourceSection", "StackTraceEntry"],
    _ZONES: ["checkpoint", "variable", "zone"],
    "report.pictures.picture": ["Picture"],
    "report.views.check": ["Check"],
    "report.views.dependencies": ["Deps", "DynamicCalls"],
    "report.views.diff": ["Diff"],
    "report.views.frame": ["Frame"],
    "report.views.frames": ["Frames"],
    "report.views.info": ["Info"],
    "report.views.interpreted": ["Interpreted"],
    "report.views.leaks": ["Leaks"],
    "report.views.objects": ["Objects"],
    "report.views.sql": ["Rows", "Schema"],
    "report.views.timeline": ["Timeline"],
    "report.views.top": ["Top"],
    "report.views.tree": ["Tree"],
    "report.views.variables": ["Variables"],
    "report.views.why": ["Why"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}

# The same names, for type checkers and editors.
if TYPE_CHECKING:
    from proflens.api.comparing import diff as diff
    from proflens.api.merging.merge import merge as merge
    from proflens.api.opening import from_events as from_events
    from proflens.api.opening import open as open
    from proflens.api.profile import Profile as Profile
    from proflens.api.recording import Recording as Recording
    from proflens.api.recording import record as record
    from proflens.api.sampler import CPUSampler as CPUSampler
    from proflens.api.stack_traces import StackTrace as StackTrace
    from proflens.api.threads import MergedZone as MergedZone
    from proflens.api.threads import Variable as Variable
    from proflens.api.threads import Zone as Zone
    from proflens.api.threads import ZoneThread as ZoneThread
    from proflens.api.units import Unit as Unit
    from proflens.formats.memtrace.decoder import MemtraceDecoder as MemtraceDecoder
    from proflens.formats.tharsis.decoder import TharsisDecoder as TharsisDecoder
    from proflens.formats.tharsis.events import Event as Event
    from proflens.model.errors import InputError as InputError
    from proflens.model.errors import LimitError as LimitError
    from proflens.model.errors import ProflensError as ProflensError
    from proflens.model.errors import QueryError as QueryError
    from proflens.model.filters import Filters as Filters
    from proflens.model.problems import Problem as Problem
    from proflens.model.stack_trace import EntryTag as EntryTag
    from proflens.model.stack_trace import ExecutionState as ExecutionState
    from proflens.model.stack_trace import SourceSection as SourceSection
    from proflens.model.stack_trace import StackTraceEntry as StackTraceEntry
    from proflens.recording.zone_kernel import checkpoint as checkpoint
    from proflens.recording.zone_kernel import variable as variable
    from proflens.recording.zone_kernel import zone as zone
    from proflens.report.pictures.picture import Picture as Picture
    from proflens.report.views.check import Check as Check
    from proflens.report.views.dependencies import Deps as Deps
    from proflens.report.views.dependencies import DynamicCalls as DynamicCalls
    from proflens.report.views.diff import Diff as Diff
    from proflens.report.views.frame import Frame as Frame
    from proflens.report.views.frames import Frames as Frames
    from proflens.report.views.info import Info as Info
    from proflens.report.views.interpreted import Interpreted as Interpreted
    from proflens.report.views.leaks import Leaks as Leaks
    from proflens.report.views.objects import Objects as Objects
    from proflens.report.views.sql import Rows as Rows
    from proflens.report.views.sql import Schema as Schema
    from proflens.report.views.timeline import Timeline as Timeline
    from proflens.report.views.top import Top as Top
    from proflens.report.views.tree import Tree as Tree
    from proflens.report.views.variables import Variables as Variables
    from proflens.report.views.why import Why as Why
else:
    __all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def load_ipython_extension(shell: object) -> None:
    """For `%load_ext proflens`."""
    import_module(f"{__name__}.cli.magic").register(shell)


def __dir__() -> list[str]:
    return sorted(_HOMES)

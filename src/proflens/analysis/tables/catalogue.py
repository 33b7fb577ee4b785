"""The list of tables. A new one needs a row here and in docs/sql.md."""

from collections.abc import Callable
from typing import NamedTuple

from proflens.analysis.tables import events, stacks, zones
from proflens.analysis.tables.selected import Selected
from proflens.model.columns import Columns
from proflens.model.profile import ProfileData


class Entry(NamedTuple):
    build: Callable[[Selected], Columns]
    row: str
    """What a row is."""
    exists: Callable[[ProfileData], object] = lambda _: True


TABLES = {
    "costs": Entry(events.costs, "an event with its innermost location"),
    "timed_costs": Entry(
        events.timed_costs, "a sample with its time", lambda p: p.timed_events is not None
    ),
    "functions": Entry(stacks.functions, "a row of top, for one metric"),
    "calls": Entry(stacks.calls, "a caller and a callee, with the cost below that call"),
    "call_tree": Entry(stacks.call_tree, "a stack with its innermost location"),
    "events": Entry(events.events, "an allocation, object, sample or zone"),
    "stacks": Entry(stacks.stacks, "a node of the tree of stacks"),
    "locations": Entry(events.locations, "a place in the program"),
    "labels": Entry(events.labels, "a label of a set", lambda p: p.events.labels),
    "frames": Entry(zones.frames, "a frame of a thread", lambda p: p.zones),
    "variables": Entry(zones.variables, "a recorded value", lambda p: p.zones),
    "objects": Entry(events.objects, "an object of a snapshot", lambda p: p.objects),
    "edges": Entry(events.edges, "a reference that keeps an object", lambda p: p.objects),
    "resident": Entry(
        events.resident,
        "a change in a process's resident memory",
        lambda p: any(source.resident for source in p.sources),
    ),
    "sources": Entry(events.sources, "a process or file"),
    "metrics": Entry(events.metrics, "something that is measured"),
    "problems": Entry(events.problems, "a kind of damage met while reading"),
}


def table_names(profile: ProfileData) -> list[str]:
    return [name for name, entry in TABLES.items() if entry.exists(profile)]

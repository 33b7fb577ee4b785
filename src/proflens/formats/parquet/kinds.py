"""What the analyses expect of each kind of profile, beyond columns that are sound one by one."""

import re
from collections.abc import Mapping

import numpy as np

from proflens.formats.parquet.cells import require
from proflens.model import limits
from proflens.model.merged import Merged
from proflens.model.profile import ProfileData
from proflens.model.size import FIRST_NAMES
from proflens.model.stack_kernel import depths
from proflens.model.tables import Events, Locations, Stacks

_LEVELS = {"function", "class", "library", "package"}
# For each kind, the weights and the categories that a recording has.
_RECORDED = {
    "samples": ({"samples", "time", "cpu"}, {"thread", "state"}),
    "heap": ({"samples"}, {"thread", "heap"}),
    "zones": ({"time", "count"}, {"thread"}),
}
_HEAPS = {"minor", "major", "external", "serialized", "unknown", "python", "numpy"}
_PROCESS = re.compile(r"pid \d{1,19}( |$)", re.ASCII)


def check_part(part: ProfileData) -> None:
    events = part.events
    require(part.details.get("pid", 0) < 1 << 64, "details")
    if part.merged:
        _check_sum(part, part.merged)
        return
    require(not any(metric.variance for metric in part.metrics), "metrics")
    require((part.kind == "zones") == (part.zones is not None), "zones")
    require(part.kind == "heap" or (events.end is None and not events.milestones), "lifetimes")
    require(events.quantities.keys() <= {"size"}, "sizes")
    require(events.milestones.keys() <= {"promoted"}, "promotions")
    require("heap" not in events.categories or "samples" in events.weights, "weights")
    for table in (events, part.timed_events):
        require(table is None or table.start is None or part.duration is not None, "times")
    _check_metrics(part)
    for other in (part.timed_events, part.tier_totals):
        require(other is None or (part.kind == "samples" and _is_like(other, events)), "samples")
    require(part.timed_events is None or part.timed_events.start is not None, "times")
    if part.kind == "heap":
        require(events.end is not None and "size" in events.quantities, "allocations")
        require("samples" in events.weights and "heap" in events.categories, "allocations")
        require(_HEAPS.issuperset(events.categories["heap"].names), "heaps")
        names = {metric.name for metric in part.metrics}
        require(names >= {"allocated", "peak", "live", "samples"}, "metrics")
    if part.kind == "zones":
        require({metric.name for metric in part.metrics} == {"time", "count"}, "metrics")
        require(np.all(events.weights["count"] == 1), "weights")
    has_units = part.locations.unit_names is not None
    if part.objects is not None or part.calls is not None or has_units:
        require(part.kind == "size" and "bytes" in events.weights, "objects")
    require(part.objects is None or len(part.objects) == len(events), "objects")
    if part.calls is not None:
        require(has_units and part.calls.locations.unit_names is not None, "calls")


def check_units(locations: Locations, stacks: Stacks) -> None:
    """A unit is a row of the locations, and its owners are such rows too."""
    count = len(locations)
    require(len(locations.unit_names or ()) == count >= len(FIRST_NAMES), "program units")
    require(locations.owners.keys() >= _LEVELS, "program units")
    for texts in (locations.name, *locations.owners.values()):
        require(len(texts.names) == count, "program units")
    limits.UNIT_DEPTH.check(int(depths(stacks.parent).max()))


def check_recording(parts: Mapping[str, ProfileData]) -> None:
    require(parts.keys() <= _RECORDED.keys(), "parts")
    require(len({len(part.sources) for part in parts.values()}) == 1, "sources")
    for kind, part in parts.items():
        events, (weights, categories) = part.events, _RECORDED[kind]
        require(
            events.weights.keys() >= weights and events.categories.keys() >= categories, "parts"
        )
        require(events.start is not None and part.timed_events is None, "parts")
        for source in part.sources:
            require(source.end is not None and _PROCESS.match(source.label), "sources")


def _check_sum(part: ProfileData, merged: Merged) -> None:
    """Whatever its kind, a sum has only stacks and their weights."""
    events = part.events
    absent = (part.zones, part.objects, part.calls, part.timed_events, part.tier_totals)
    require(all(each is None for each in (*absent, part.for_diff, events.start)), "sums")
    require(not events.milestones and not events.quantities and len(part.sources) == 1, "sums")
    require(merged.kind == part.kind and merged.is_in_range(), "sums")
    own = merged.profile(part.locations, part.stacks, events).metrics
    require(len(own) == len(part.metrics) and set(own) == set(part.metrics), "metrics")
    for metric in own:
        require(events.weights.keys() >= {metric.weight, *(metric.variance or ())}, "metrics")
        for name in metric.variance or ():
            require(events.weights[name].min(initial=0) >= 0, "variances")


def _check_metrics(part: ProfileData) -> None:
    events = part.events
    groupings = {"function", "name", "line", "expression", "file", "process"}
    groupings |= {*part.locations.owners, *events.categories}
    groupings |= {name for name, has in (("zone", part.zones), ("label", events.labels)) if has}
    require(len({metric.name for metric in part.metrics}) == len(part.metrics), "metrics")
    for metric in part.metrics:
        require(metric.weight in events.weights, "metrics")
        require(groupings.issuperset(metric.groupings or ()), "metrics")
        if metric.only:
            is_known = events.milestones if metric.only.name == "promoted" else part.kind == "heap"
            require(is_known, "metrics")


def _is_like(other: Events, events: Events) -> bool:
    return (
        other.weights.keys() == events.weights.keys()
        and other.categories.keys() == events.categories.keys()
        and (other.labels is None) == (events.labels is None)
        and other.end is None
    )

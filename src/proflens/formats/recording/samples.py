"""The CPU samples of a recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.formats.recording.owners import Owners, innermost_zones
from proflens.formats.recording.places import PlaceTable, read_places
from proflens.formats.recording.process import LATEST, Process, require, within
from proflens.model.arrays import constant
from proflens.model.profile import Metric, ProfileData
from proflens.model.samples import RUNNING, SAMPLES, WAITING, in_time_order, measured_time
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Events, Source
from proflens.wire.container import Section

_NODE = np.dtype([("place", "<i4"), ("parent", "<i4")])
_SAMPLE = np.dtype(
    [(name, "<i8") for name in ("time", "wall", "cpu")]
    + [(name, "<i4") for name in ("count", "thread", "node", "label")]
)
# Beyond this, a row stands for a few samples of a wait.
_MOST_ADDED_ROWS = 500_000


def read_part(processes: Sequence[Process], sources: tuple[Source, ...]) -> ProfileData:
    table, builder, owners = PlaceTable(), StackBuilder(), Owners(processes, Section.SAMPLES)
    stacks_of, samples_of = [], []
    for number, (process, source) in enumerate(zip(processes, sources, strict=True)):
        rows = table.rows(read_places(process.content(Section.PLACES, Section.SAMPLES)))
        nodes = process.records(Section.NODES, _NODE)
        samples = process.records(Section.SAMPLES, _SAMPLE)
        parent, place = (np.insert(nodes[name], 0, 0) for name in ("parent", "place"))
        is_ordered = np.all(parent[1:] < np.arange(1, len(parent)))
        require(is_ordered and within(parent, len(parent)) and within(place, len(rows)), "stacks")
        require(within(samples["node"], len(parent)), "samples")
        require(all(within(samples[n], LATEST) for n in _SAMPLE.names or ()), "samples")
        own = np.ascontiguousarray(samples["node"])
        stacks_of.append(builder.add_from_tree(parent, rows[place], own, constant(0, len(own))))
        samples_of.append(samples)
        owners.add(number, source.label, samples)
    stack, samples = np.concatenate(stacks_of), np.concatenate(samples_of)
    stacks = builder.stacks(stack)
    source_of, thread, labels = owners.columns()
    count, wall, cpu, time = (samples[name].copy() for name in ("count", "wall", "cpu", "time"))
    state = Category((cpu == 0).view(np.uint8), (RUNNING, WAITING))
    events = Events(
        stack,
        {"samples": count, "time": wall, "cpu": cpu},
        source_of,
        start=time,
        labels=labels,
        categories={"thread": thread, "state": state, **innermost_zones(labels)},
    )
    # The gaps are uneven on purpose, which makes each sample's weight vary too.
    wall_time = measured_time(_typical(wall / np.maximum(count, 1)))
    cpu_time = measured_time(_typical(cpu))._replace(name="cpu", weight="cpu")
    metrics: tuple[Metric, ...] = (SAMPLES, wall_time, cpu_time)
    if (first := processes[0].description).attached:
        # py-spy's gaps are exponential, which doubles the variance.
        metrics = (measured_time(2 * (first.cpu_period or 0)),)
        events = replace(events, weights={"time": wall}, categories={"thread": thread})
    else:
        events = _one_by_one(events, sources)
    locations = table.locations()
    return ProfileData("", "samples", locations, stacks, in_time_order(events), sources, metrics)


def _one_by_one(events: Events, sources: Sequence[Source]) -> Events:
    """A thread that goes on waiting is stored as one record. Its samples are spread evenly."""
    count = events.weights["samples"].astype(np.int64)
    pieces = np.maximum(count, 1)
    while pieces.sum() > len(events) + _MOST_ADDED_ROWS:
        pieces = (pieces + 1) // 2
    rows = np.repeat(np.arange(len(events)), pieces)
    if len(rows) == len(events):
        return events
    place = np.arange(len(rows)) - (np.cumsum(pieces) - pieces)[rows]
    events, pieces = events.take(rows), pieces[rows]
    weights = {
        name: (whole // pieces + (place < whole % pieces)).astype(whole.dtype)
        for name, whole in events.weights.items()
    }
    assert events.start is not None
    last = np.array([source.end for source in sources])[events.source]
    start = np.minimum(events.start + events.weights["time"] // pieces * place, last)
    return replace(events, weights=weights, start=start)


def _typical(weights: NDArray[Any]) -> float:
    """The variance of a sum of samples is that sum times this."""
    amounts = weights.astype(np.float64)
    return float(np.square(amounts).sum() / max(amounts.sum(), 1))

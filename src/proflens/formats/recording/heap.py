"""The heap of a recording: a memtrace stream from each process."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from proflens.formats.memtrace.decoder import MemtraceDecoder
from proflens.formats.recording.owners import Owners, innermost_zones
from proflens.formats.recording.places import CodePlace, PlaceTable, read_places
from proflens.formats.recording.process import LATEST, Process, require, within
from proflens.model.arrays import Indices, constant
from proflens.model.heap import Blocks, heap_events, heap_metrics
from proflens.model.profile import Noise, ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import NEVER, Events, Locations, Resident, Source
from proflens.wire import memtrace
from proflens.wire.container import Section

_OWNER = np.dtype([("thread", "<i4"), ("label", "<i4")])
_RESIDENT = np.dtype([("time", "<i8"), ("size", "<i8")])
_HEAPS = ("python", "numpy")


def read_part(processes: Sequence[Process], sources: tuple[Source, ...]) -> ProfileData:
    table, builder, owners = PlaceTable(), StackBuilder(), Owners(processes, Section.HEAP)
    last_time = max(process.time for process in processes)
    stacks_of, blocks_of, heap_sources, count = [], [], [], 0
    for number, (process, source) in enumerate(zip(processes, sources, strict=True)):
        trace, records = _trace(process), process.records(Section.HEAP_OWNERS, _OWNER)
        events = trace.events
        require(len(records) == len(events) and not trace.problems, "allocations")
        places = read_places(process.content(Section.PLACES, Section.HEAP))
        location = table.rows(_places_of(trace.locations, places))[trace.stacks.location]
        roots = constant(0, len(events))
        stacks_of.append(builder.add_from_tree(trace.stacks.parent, location, events.stack, roots))
        blocks_of.append(_blocks(events, count, process.time if process.time < last_time else None))
        owners.add(number, source.label, records)
        _, scale, rate, *_ = trace.sources[0]
        heap_sources.append(
            source._replace(scale=scale, sample_rate=rate, resident=_resident(process))
        )
        count += len(events)
    stack = np.concatenate(stacks_of)
    stacks = builder.stacks(stack)
    columns = zip(*blocks_of, strict=True)
    blocks = Blocks(*(None if each[0] is None else np.concatenate(each) for each in columns))  # type: ignore[arg-type]
    source_of, thread, labels = owners.columns()
    events = heap_events(stack, blocks, _HEAPS, thread, labels, source_of)
    events = replace(events, categories={**events.categories, **innermost_zones(events.labels)})
    metrics = heap_metrics(Noise.SAMPLED, has_promotions=False)
    return ProfileData(
        "",
        "heap",
        table.locations(),
        stacks,
        events,
        tuple(heap_sources),
        metrics,
        details={"word_size": 64},
    )


def _trace(process: Process) -> ProfileData:
    pieces = process.pieces(Section.HEAP)
    decoder = MemtraceDecoder(sum(map(len, pieces)))
    for piece in pieces:
        decoder.feed(bytes(piece))
    return decoder.finish()


def _places_of(locations: Locations, places: list[CodePlace]) -> list[CodePlace]:
    """The stream has less room for a position than the recording's own table."""
    known: dict[tuple[object, ...], CodePlace] = {
        (
            place.name or place.file,
            place.file,
            min(place.line, memtrace.MOST_LINE),
            min(max(place.column - 1, 0), memtrace.MOST_COLUMN),
            min(place.end_column, memtrace.MOST_END_COLUMN),
        ): place
        for place in reversed(places)
    }
    spans = (locations.line, locations.column, locations.end_column)
    keys = [
        (locations.name.text(row), locations.file.text(row), *(each.item(row) for each in spans))
        for row in range(1, len(locations))
    ]
    require(known.keys() >= set(keys), "places")
    return [known[key] for key in keys]


def _blocks(events: Events, earlier: int, exit_time: int | None) -> Blocks:
    """What a process still holds when it exits is freed just after, if others go on."""
    assert events.start is not None and events.end is not None and events.end_order is not None
    end = (
        events.end
        if exit_time is None
        else np.where(events.end == NEVER, exit_time + 1, events.end)
    )
    order: Indices = earlier + np.minimum(events.end_order, len(events))
    is_array = events.categories["heap"].is_any("external").view(np.uint8)
    samples, size = events.weights["samples"], events.quantities["size"]
    return Blocks(samples, size, is_array, events.start, None, end, order)


def _resident(process: Process) -> Resident:
    points = process.records(Section.RESIDENT, _RESIDENT)
    time, size = points["time"], points["size"]
    require(within(time, LATEST) and within(size, LATEST) and np.all(np.diff(time) >= 0), "times")
    return Resident(time, size)

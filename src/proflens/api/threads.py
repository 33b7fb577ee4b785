"""One thread of a zone profile, event by event, as Tharsis.prof's ranges give it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from proflens.analysis.zones.sweep_kernel import find_marked, parents_of
from proflens.formats.tharsis.events import TYPE_OF_STEP, Event, events_of
from proflens.formats.tharsis.events_kernel import EventReader
from proflens.model.arrays import Counts, Indices
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData
from proflens.model.tables import NEVER
from proflens.model.zone_log import log_of, node_depths
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import Step, Thread, text_of

_BATCH_ROWS = 1 << 16


class Zone(NamedTuple):
    """Times are nanoseconds."""

    id: int
    """From 1, in the order zones were entered."""
    parent: int
    """The id of the zone around it, or 0."""
    level: int
    """1 is outermost."""
    start: int
    duration: int
    self: int
    name: str
    open: bool
    """Whether it was never left, and so ends at the thread's last event."""


class MergedZone(NamedTuple):
    """The zones that have one path of names. The first to end gives its id and its name."""

    id: int
    parent: int
    level: int
    start: int
    """The earliest."""
    duration: int
    self: int
    name: str
    count: int  # type: ignore[assignment]
    min: int
    max: int


class Variable(NamedTuple):
    name: str
    time: int
    type: str
    """Int, Uint or Float."""
    value: int | float
    bits: int
    """The value as it was stored."""


class ZoneThread:
    def __init__(self, data: ProfileData, thread: Thread) -> None:
        self._data, self._thread = data, thread
        self.name = thread.name

    def events(self) -> Iterator[Event]:
        """Every event, in order, with names and checkpoints as events of their own."""
        zones = self._data.zone_tables()
        return events_of(
            log_of(self._data, self._thread)[0], zones.zone_names, zones.variable_names
        )

    def zones(self) -> Iterator[Zone]:
        """In the order they end, so children come before their parents."""
        return self._zones(self._in_ending_order())

    def _in_ending_order(self) -> Indices:
        data = self._data
        every_node = np.ones(len(data.stacks), np.uint8)
        return find_marked(data.events.stack[self._thread.rows], node_depths(data), every_node)[0]

    def _zones(self, order: Indices) -> Iterator[Zone]:
        data, rows = self._data, self._thread.rows
        nodes = data.events.stack[rows]
        level = node_depths(data)[nodes]
        is_open = np.zeros(len(nodes), np.bool_)
        is_open[self._thread.open_rows - rows.start] = True
        names = data.locations.name
        columns = (
            np.arange(1, len(nodes) + 1),
            parents_of(level)[1:],
            level,
            data.starts()[rows],
            data.zone_tables().duration[rows],
            data.events.weights["time"][rows],
            np.array(names.names, object)[names.codes[data.stacks.location]][nodes],
            is_open,
        )
        for first in range(0, len(order), _BATCH_ROWS):
            batch = order[first : first + _BATCH_ROWS]
            yield from map(Zone, *(column[batch].tolist() for column in columns))

    def variables(self) -> Iterator[Variable]:
        log = self._thread.marks.log
        log = log.take(log.is_variable())
        names = list(map(text_of, self._data.zone_tables().variable_names))
        for step, time, name, bits, value in zip(
            *(column.tolist() for column in (*log, log.values())), strict=True
        ):
            number = value if step >= Step.FLOAT else int(value)
            yield Variable(names[name], time, TYPE_OF_STEP[step], number, bits)

    def merged_zones(self, key: Callable[[str], Hashable] = str) -> list[MergedZone]:
        """The call tree, in the order its zones first end. Names with equal keys count as one."""
        data = self._data
        keys = list(map(key, data.locations.name.names))
        path_of: dict[tuple[int, Hashable], int] = {}
        paths = [0]
        for parent, location in zip(
            data.stacks.parent[1:].tolist(), data.stacks.location[1:].tolist(), strict=True
        ):
            place = paths[parent], keys[data.locations.name.codes[location]]
            paths.append(path_of.setdefault(place, len(path_of) + 1))
        rows = self._thread.rows
        path = np.array(paths)[data.events.stack[rows]]
        order = self._in_ending_order()
        used, firsts, merged = np.unique(path[order], return_index=True, return_inverse=True)
        id_of_path = np.zeros(len(paths), np.int64)
        id_of_path[used] = order[firsts] + 1

        def fold(how: np.ufunc, column: Counts, initial: int = 0) -> list[int]:
            folded = np.full(len(used), initial)
            how.at(folded, merged, column[order].astype(np.int64))
            return list(map(int, folded[np.argsort(firsts)]))

        durations = data.zone_tables().duration[rows]
        return [
            MergedZone(
                zone.id,
                zone.parent and id_of_path.item(path[zone.parent - 1]),
                zone.level,
                start,
                total,
                own,
                zone.name,
                *rest,
            )
            for zone, start, total, own, *rest in zip(
                self._zones(order[np.sort(firsts)]),
                fold(np.minimum, data.starts()[rows], NEVER),
                fold(np.add, durations),
                fold(np.add, data.events.weights["time"][rows]),
                fold(np.add, data.events.weights["count"][rows]),
                fold(np.minimum, durations, NEVER),
                fold(np.maximum, durations),
                strict=True,
            )
        ]

    def __repr__(self) -> str:
        rows = self._thread.rows
        return f"<ZoneThread {self.name!r}: {rows.stop - rows.start:,} zones>"


def profile_of_events(threads: Iterable[Iterable[Event]]) -> ProfileData:
    recording, count = ZoneRecording(), 0
    for events in threads:
        reader = EventReader(recording)
        for event in events:
            try:
                reader.add(*event)
            except (ValueError, TypeError) as error:
                raise InputError(f"the event {event!r} is invalid, as {error}") from None
        reader.finish()
        count += reader.events
    return recording.profile("tharsis", {"events": count})

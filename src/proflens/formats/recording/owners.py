"""Whose an event is: which thread, and inside which zones."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.formats.recording.process import Process, require, within
from proflens.formats.thread_names import distinct_names
from proflens.model.arrays import Indices
from proflens.model.tables import Category, LabelSets
from proflens.model.zones import text_of
from proflens.wire.container import Section

NO_ZONE = "(no zone)"


def thread_namer(process: Process) -> Callable[[int], str]:
    """From a thread's id. Every part of a recording uses the same names."""
    known = process.thread_names
    names = dict(zip(known, distinct_names(list(known.values()), list(known)), strict=True))
    return lambda thread: names.get(thread, f"thread {thread}")


def in_process(name: str, label: str, processes: Sequence[Process]) -> str:
    return f"{name} in {label}" if len(processes) > 1 else name


class Owners:
    """Gathers the columns of one part, a process at a time."""

    def __init__(self, processes: Sequence[Process], part: Section) -> None:
        self._processes, self._part = processes, part
        self._threads: dict[str, int] = {}
        self._paths: dict[tuple[str, ...], int] = {(): 0}
        self._columns: list[tuple[Indices, Indices, Indices]] = []

    def add(self, source: int, label: str, records: NDArray[Any]) -> None:
        """`records` has the fields `thread` and `label`."""
        process = self._processes[source]
        ids, thread = np.unique(records["thread"], return_inverse=True)
        own_names = map(thread_namer(process), ids.tolist())
        names = [in_process(name, label, self._processes) for name in own_names]
        threads = [self._threads.setdefault(name, len(self._threads)) for name in names]
        paths = [self._paths.setdefault(p, len(self._paths)) for p in _paths(process, self._part)]
        require(within(records["label"], len(paths)), "labels")
        self._columns.append(
            (
                np.full(len(records), source, np.int32),
                np.array(threads, np.int32)[thread],
                np.array(paths, np.int32)[records["label"]],
            )
        )

    def columns(self) -> tuple[Indices, Category, LabelSets | None]:
        """Source, thread, and the open zones, if any were recorded."""
        source, thread, path = map(np.concatenate, zip(*self._columns, strict=True))
        has_zones = any(process.description.zones for process in self._processes)
        labels = LabelSets(path, list(self._paths)) if has_zones else None
        return source, Category(thread, list(self._threads) or ["MainThread"]), labels


def innermost_zones(labels: LabelSets | None) -> dict[str, Category]:
    if labels is None:
        return {}
    zone = Category.of(path[-1] if path else NO_ZONE for path in labels.sets)
    return {"zone": Category(zone.codes[labels.codes], zone.names)}


def _paths(process: Process, part: Section) -> list[tuple[str, ...]]:
    data, at = process.content(Section.LABELS, part), 0
    paths: list[tuple[str, ...]] = [()]
    while at < len(data):
        stop = at + 4 + int.from_bytes(data[at : at + 4], "little")
        require(stop <= len(data), "labels")
        at, path = at + 4, []
        while at + 2 <= stop:
            name = data[at + 2 : at + 2 + data[at + 1]]
            path.append(text_of(process.long_names.get(name, name)))
            at += 2 + data[at + 1]
        require(at == stop, "labels")
        paths.append(tuple(path))
    return paths

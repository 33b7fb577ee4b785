"""Writes a heap profile as a version 2 trace, which every release of memtrace and Memthol reads."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from proflens.formats.memtrace.encoder_kernel import Happenings, encode_blocks
from proflens.formats.python import PYTHON
from proflens.model.arrays import Indices, Integers
from proflens.model.background import Background
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.tables import NEVER, Events, Locations, Source
from proflens.wire.memtrace import HEAPS, Frame, Process, Unwritable
from proflens.wire.memtrace_kernel import TraceEncoder

_NEAREST_HEAP = {"serialized": "major", "unknown": "minor"}
_PYTHON_HEAPS = {"python": "major", "numpy": "external"}


def encode(profile: ProfileData) -> bytes:
    try:
        return _encode(profile)
    except Unwritable as error:
        raise QueryError(f"this cannot be written as memtrace: {error}") from None


def _encode(profile: ProfileData) -> bytes:
    events = profile.events
    if events.end is None or "word_size" not in profile.details:
        raise Unwritable("the file does not give each block's size and lifetime")
    # The format has no block of weight 0, which a dump may list.
    if not events.weights["samples"].all():
        events = events.take(np.flatnonzero(events.weights["samples"]))
    used = [profile.sources[index] for index in np.flatnonzero(np.bincount(events.source))]
    if len(used) == 1 and used[0].end is not None:
        events = _held_for_ever(events, used[0].end)
    assert events.start is not None
    process, origin = (
        _process(profile, used or profile.sources[:1]),
        (profile.clock_origin or 0) // 1000,
    )
    ordering = Background(partial(_collections, events, origin))
    encoder = TraceEncoder(process, origin)
    codes = _codes(encoder, profile.locations, profile.stacks.location)
    heap_codes, heap_names = events.categories["heap"]
    heaps = [HEAPS.index((_NEAREST_HEAP | _PYTHON_HEAPS).get(name, name)) for name in heap_names]
    heap = np.array(heaps, np.uint8)[heap_codes]
    words = events.quantities["size"] // (process.word_size // 8)
    words -= heap != HEAPS.index("external")
    encode_blocks(
        encoder,
        profile.stacks,
        codes,
        events.stack,
        _clock(events.start, origin),
        words,
        events.weights["samples"],
        heap,
        _promotions(events, origin),
        *ordering.result(),
    )
    return encoder.take()


def _held_for_ever(events: Events, exit_time: int) -> Events:
    """In a trace of one process, nothing comes after its exit."""
    assert events.end is not None and events.end_order is not None
    is_held = events.end > exit_time
    order = np.where(is_held, np.int32(len(events) + 1), events.end_order)
    return replace(events, end=np.where(is_held, NEVER, events.end), end_order=order)


def _process(profile: ProfileData, used: Sequence[Source]) -> Process:
    """Without the host's name, which whoever gets the trace does not need."""
    if len({(source.scale, source.sample_rate) for source in profile.sources}) > 1:
        raise Unwritable("a trace has one sample rate and word size, and these have several")
    details = profile.details
    context, pid = details.get("context"), details.get("pid", 0)
    losses = _losses(profile.events, "threads" if profile.is_python else "domains")
    if profile.parts:
        context, pid = PYTHON, int(used[0].label.split()[1])
        losses += [f"{len(used)} processes merged, each freeing all as it exits"] * (len(used) > 1)
    if not 0 <= pid < 2**63:
        raise Unwritable(f"{pid} is no process id")
    return Process(
        profile.sources[0].sample_rate or 1,
        details["word_size"],
        executable=details.get("executable", used[0].program),
        runtime_parameters=details.get("runtime_parameters", ""),
        pid=pid,
        context="; ".join(filter(None, [context, *losses])),
    )


def _losses(events: Events, threads_are: str) -> list[str]:
    """The distinctions that the format does not have, for the trace's context to own up to."""
    losses = []
    threads, heaps = events.categories.get("thread"), events.categories["heap"]
    if threads and len(threads.names) > 1:
        count = np.count_nonzero(np.bincount(threads.codes))
        losses += [f"{count} {threads_are} merged"] if count > 1 else []
    for name, nearest in _NEAREST_HEAP.items():
        if name in heaps.names and heaps.is_any(name).any():
            losses.append(f"{name} blocks written as {nearest}")
    if events.labels and any(events.labels.sets):
        losses.append("labels left out")
    return losses


def _codes(encoder: TraceEncoder, locations: Locations, used: Indices) -> Indices:
    codes = np.zeros(len(locations), np.int32)
    codes[used] = 1
    rows = np.flatnonzero(codes)
    names, files = (
        [texts.names[code] for code in texts.codes[rows].tolist()]
        for texts in (locations.name, locations.file)
    )
    # A function with no name is shown by its file.
    functions = ("" if name == file else name for name, file in zip(names, files, strict=True))
    spans = (locations.line, locations.column, locations.end_column)
    frames = map(Frame, functions, files, *(each[rows].tolist() for each in spans))
    codes[rows] = list(map(encoder.locations.code_for, frames))
    return codes


def _promotions(events: Events, origin: int) -> Happenings:
    assert events.end is not None
    rows, times = events.milestones.get("promoted", (np.empty(0, np.int32), np.empty(0, np.int64)))
    # The clock of the domain that collected a block may be behind.
    times = _clock(np.minimum(times, events.end[rows]), origin)
    order = np.lexsort((rows, times))
    return Happenings(rows[order], times[order])


def _collections(events: Events, origin: int) -> tuple[Happenings, Indices]:
    """With the number of allocations before each, which decides the peak within a microsecond."""
    assert events.end is not None and events.end_order is not None
    # The time and that number rise together, so their sum sorts by both.
    key = events.end // 1000
    key += events.end_order
    rows = np.argsort(key, kind="stable")[: np.count_nonzero(events.end != NEVER)].astype(np.int32)
    times = _clock(events.end.take(rows, out=key[: len(rows)], mode="clip"), origin)
    return Happenings(rows, times), events.end_order[rows]


def _clock(nanoseconds: Integers, origin: int) -> Integers:
    microseconds = nanoseconds // 1000
    microseconds += origin
    return microseconds

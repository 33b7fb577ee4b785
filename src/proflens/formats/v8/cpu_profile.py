"""A `.cpuprofile`: a tree of calls, and the node and the time of each sample."""

from typing import Any

import msgspec
import numpy as np

from proflens.formats import json_records
from proflens.formats.json_kernel import ABSENT, AS_POSITION, AS_TEXT, index_lists, numbers
from proflens.formats.json_records import NOTHING, Records, bytes_of, check_total
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.errors import InputError
from proflens.model.places import Place, locations_of
from proflens.model.problems import ProblemLog
from proflens.model.profile import ProfileData
from proflens.model.samples import SAMPLES, measured_time
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Events, Source
from proflens.model.totals import whole_numbers

_WHAT = "a V8 CPU profile"
_NODE = {"id": 0, "parent": 0, "hitCount": 0, "callFrame": AS_TEXT, "children": AS_POSITION}
_NANOSECONDS = 3  # the power of ten from the file's microseconds


class _Document(msgspec.Struct, rename="camel"):
    nodes: msgspec.Raw = NOTHING
    samples: msgspec.Raw = NOTHING
    time_deltas: msgspec.Raw = NOTHING
    start_time: float | None = None
    end_time: float | None = None


class _CallFrame(msgspec.Struct, rename="camel", gc=False):
    function_name: str | None = None
    url: str | None = None
    line_number: float | None = None
    column_number: float | None = None


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    problems = stream.problems
    document = json_records.decode_whole(stream.read_all(), _Document, _WHAT, 2, problems)
    nodes = Records(document.nodes, _NODE)
    if not len(nodes):
        raise InputError(f"not {_WHAT}, or too little of one: it has no nodes")
    numbering = _Numbering(nodes["id"])
    places, location = _places(nodes)
    parent = _parents(nodes, numbering, problems)
    builder = StackBuilder(len(parent))
    every = np.arange(len(parent), dtype=np.int32)
    stack_of = builder.add_from_tree(parent, location, every, constant(0, len(every)))
    stacks = builder.stacks(stack_of)

    sampled = numbering.of(numbers(bytes_of(document.samples), 0))
    limits.EVENTS.check(len(sampled))
    message = "a sample's node is not in the file, so it has no stack"
    problems.add("unknown-location", message, count=len(sampled) - np.count_nonzero(sampled))
    span = _span(document)
    if len(sampled):
        events = _sampled(stack_of[sampled], document, problems)
    else:
        events = _counted(stack_of[1:], nodes["hitCount"], span)
    count, time = int(events.weights["samples"].sum()), events.weights.get("time")
    last = 0 if events.start is None else int(events.start[-1])
    return ProfileData(
        format="cpuprofile",
        kind="samples",
        locations=locations_of(places),
        stacks=stacks,
        events=events,
        sources=(Source("program"),),
        metrics=(SAMPLES,) if time is None else (SAMPLES, measured_time(int(time.sum()) / count)),
        duration=max(span, last) or None,
        details={"nodes": len(nodes)},
    )


class _Numbering:
    """Numbers the nodes from 1, in the file's order. An id that no node has gives 0."""

    def __init__(self, ids: Integers) -> None:
        self._ids, firsts = np.unique(ids, return_index=True)
        self._numbers = ((firsts + 1) * (self._ids != ABSENT)).astype(np.int32)

    def of(self, ids: Integers) -> Indices:
        # Ids nearly always run from 1, so that few have to be searched for.
        places = np.clip(ids - self._ids[0], 0, len(self._ids) - 1)
        missed = np.flatnonzero(self._ids[places] != ids)
        places[missed] = np.searchsorted(self._ids[:-1], ids[missed])
        found: Indices = self._numbers[places]
        found[missed[self._ids[places[missed]] != ids[missed]]] = 0
        return found


def _places(nodes: Records) -> tuple[list[Place], Indices]:
    """And the location of each node. That of `(root)` is 0, which leaves it out of the stacks."""
    frames = nodes.values("callFrame", _CallFrame | None)
    location_of = {Place("(root)"): 0}
    locations = [location_of.setdefault(_place(f), len(location_of)) for f in frames.distinct]
    return list(location_of)[1:], np.pad(np.array(locations, np.int32)[frames.codes], (1, 0))


def _place(frame: _CallFrame | None) -> Place:
    frame = frame or _CallFrame()
    if frame.function_name == "(root)" and not frame.url:
        return Place("(root)")
    line, column = frame.line_number, frame.column_number
    return Place(
        frame.function_name or "(anonymous)",
        (frame.url or "").removeprefix("file://"),
        0 if line is None else int(line) + 1,
        0 if column is None else int(column) + 1,
    )


def _parents(nodes: Records, numbering: _Numbering, problems: ProblemLog) -> Indices:
    parent = np.pad(numbering.of(nodes["parent"]), (1, 0))
    children, stops = index_lists(nodes.data, nodes["children"])
    owners = np.repeat(np.arange(1, len(parent)), np.diff(stops, prepend=0))
    parent[numbering.of(children.astype(np.int64))] = owners
    parent[0] = 0
    ancestor = parent
    for _ in range(len(parent).bit_length()):
        if ancestor.any():
            ancestor = ancestor[ancestor]
    # Every node of a cycle is some node's far ancestor, and no other node is.
    in_cycles = np.unique(ancestor[ancestor != 0])
    problems.add("damaged", "a node is its own caller, so it was given none", count=len(in_cycles))
    parent[in_cycles] = 0
    return parent


def _span(document: _Document) -> int:
    start, end = document.start_time, document.end_time
    if start is None or end is None or not 0 < end - start < 1e15:
        return 0
    return round((end - start) * 1000)


def _sampled(stack: Indices, document: _Document, problems: ProblemLog) -> Events:
    """A sample lasts until the next one in time, which may be ahead of it in the file."""
    count = len(stack)
    deltas = numbers(bytes_of(document.time_deltas), _NANOSECONDS)[:count]
    weights: dict[str, Any] = {"samples": constant(1, count)}
    if not len(deltas):
        return Events(stack, weights, constant(0, count))
    is_absent = deltas == ABSENT
    lost = count - len(deltas) + np.count_nonzero(is_absent)
    problems.add("no-weight", "a sample has no time, and was given none", count=lost)
    deltas[is_absent] = 0
    check_total(deltas)
    is_shuffled = deltas.min() < 0
    start = np.cumsum(deltas, out=deltas)
    if len(start) < count:
        start = np.pad(start, (0, count - len(start)), "edge")
    if is_shuffled:
        order = np.argsort(start, kind="stable")
        start, stack = start[order], stack[order]
        start -= min(start[0], 0)
    weights["time"] = np.zeros(count, np.int64)
    np.subtract(start[1:], start[:-1], out=weights["time"][:-1])
    return Events(stack, weights, constant(0, count), start)


def _counted(stack: Indices, hits: Integers, span: int) -> Events:
    """With no list of samples, the profile's time is shared out among the hits."""
    stack, hits = stack[hits > 0], hits[hits > 0]
    check_total(hits)
    weights = {"samples": hits}
    if span and len(hits):
        weights["time"] = whole_numbers(hits * (span / hits.sum()))
    return Events(stack, weights, constant(0, len(hits)))

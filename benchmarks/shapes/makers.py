"""Writes a program as each kind of profile, in a format that can hold its shape."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.makers import heap as snapshots
from benchmarks.makers.truffle import make_truffle
from benchmarks.shapes.programs import SHAPES, Program
from proflens import Profile
from proflens.model.arrays import constant
from proflens.model.heap import Blocks, heap_events, heap_metrics
from proflens.model.places import Place, locations_of
from proflens.model.profile import Noise, ProfileData
from proflens.model.samples import PERIODS, SAMPLES
from proflens.model.stack_kernel import depths
from proflens.model.tables import NEVER, Category, Events, Locations, Source, Tag
from proflens.model.zone_kernel import boundaries
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import FIRST_NAME, Log, Step

_MICROSECOND, _MILLISECOND = 1000, 1_000_000
_ZONES_OF_FRAME = 50
_BETWEEN_FRAMES = (Step.LEAVE, Step.INT, Step.ENTER)


def _heap(to: str, program: Program, path: Path) -> None:
    random = np.random.default_rng(4)
    stack, threads = _events(program)
    count, rows = len(stack), np.arange(len(stack))
    last = rows + random.geometric(0.01, count)
    last[random.random(count) < 0.1] = count
    blocks = Blocks(
        samples=random.geometric(0.7, count),
        size=8 * (1 + random.geometric(0.1, count)),
        heap=np.zeros(count, np.uint8),
        start=rows * 10 * _MICROSECOND,
        promoted=None,
        end=np.where(last < count, (last * 10 + 5) * _MICROSECOND, NEVER),
        end_order=(last + 1).astype(np.int32),
    )
    tables = _locations(program), program.stacks, heap_events(stack, blocks, ["minor"], threads)
    rest = (Source("shapes", 8e4, 1e-4),), heap_metrics(Noise.SAMPLED, False)
    data = ProfileData(to, "heap", *tables, *rest, count * 10 * _MICROSECOND)
    Profile(replace(data, details={"word_size": 64})).export(path, to)


def _samples(to: str, program: Program, path: Path) -> None:
    random = np.random.default_rng(5)
    stack, threads = _events(program)
    count = len(stack)
    events = Events(
        stack,
        {"samples": random.geometric(0.7, count)},
        constant(0, count),
        np.arange(count) * _MILLISECOND,
        categories={"thread": threads},
    )
    tables = _locations(program), program.stacks, events
    rest = (Source("shapes", _MILLISECOND),), (SAMPLES, PERIODS), count * _MILLISECOND
    Profile(ProfileData(to, "samples", *tables, *rest)).export(path, to)


def _zones(to: str, program: Program, path: Path) -> None:
    """The outermost zone is a frame, which is left now and then for a variable and the next."""
    random, recording = np.random.default_rng(6), ZoneRecording(100)
    for name in ["frame", *program.names[1:]]:
        recording.zone_names.code_of(name.encode())
    recording.variable_names.code_of(b"entities")
    depth = depths(program.stacks.parent)
    for thread, nodes in enumerate(np.split(np.arange(2, len(depth)), program.threads)):
        nodes = np.append(1, nodes).astype(np.int32)
        step, row = boundaries(np.arange(len(nodes), dtype=np.int32), depth[nodes])
        name = program.stacks.location[nodes[row]] + FIRST_NAME - 1
        starts = np.flatnonzero((step == Step.ENTER) & (depth[nodes[row]] == 2))
        cuts = starts[1:][np.diff(starts // (2 * _ZONES_OF_FRAME)) > 0].repeat(len(_BETWEEN_FRAMES))
        step = np.insert(step, cuts, np.resize(_BETWEEN_FRAMES, len(cuts)))
        name = np.insert(name, cuts, FIRST_NAME)
        time = np.cumsum(100 * random.geometric(0.1, len(step)))
        time[len(time) // 2 :] += 50 * _MILLISECOND * (thread == 0)
        recording.thread(thread).add(Log(step, time, name, random.integers(100, size=len(step))))
    Profile(recording.profile(to, {})).export(path, to)


def _objects(program: Program, path: Path) -> None:
    """A heap snapshot in which each call is an object that its caller holds."""
    stacks, types = program.stacks, snapshots.NODE_TYPES
    kind = np.where(stacks.location, types.index("object"), types.index("synthetic"))
    held = np.argsort(stacks.parent[1:], kind="stable") + 1
    strings = ["", *program.names, "next"]
    _write_graph(path, types, kind, stacks.location, strings, stacks.parent[held], held, -1)


def _units(program: Program, path: Path) -> None:
    """A Dart snapshot, with 50 functions in a class and 20 classes in a library."""
    functions = len(program.stacks) - 1
    counts = [1, functions // 1000 + 1, functions // 50 + 1, functions]
    _, libraries, classes, first = np.cumsum([0, *counts[:-1]])
    strings = [
        "<artificial root>",
        *(f"package:part{n // 10}/file{n}.dart" for n in range(counts[1])),
        *(f"Part{n}" for n in range(counts[2])),
        *(name.rpartition(".")[2] for name in program.names),
        *("library_", "owner_", "next"),
    ]
    of_class, of_function = np.arange(counts[2]), np.arange(functions)
    callers = program.stacks.parent[1:]
    source = [classes + of_class, first + of_function, (first + callers - 1) * (callers > 0)]
    target = [libraries + of_class // 20, classes + of_function // 50, first + of_function]
    label = np.repeat([-3, -2, -1], [*map(len, source)])
    order = np.argsort(np.concatenate(source), kind="stable")
    edges = (np.concatenate(source)[order], np.concatenate(target)[order], label[order])
    types = ["ArtificialRoot", "Library", "Class", "Function", "Field", "Code"]
    _write_graph(path, types, np.arange(4).repeat(counts), np.arange(sum(counts)), strings, *edges)


def _write_graph(
    path: Path,
    types: list[str],
    kind: np.ndarray,
    name: np.ndarray,
    strings: list[str],
    source: np.ndarray,
    target: np.ndarray,
    label: np.ndarray | int,
) -> None:
    """Edges are in the order of their sources, and labels count from the end of `strings`."""
    rows = np.arange(len(kind))
    size = 8 * np.random.default_rng(7).geometric(0.05, len(rows)) * (rows > 0)
    nodes = np.column_stack((kind, name, 2 * rows + 1, size, np.bincount(source, None, len(rows))))
    edge = snapshots.EDGE_TYPES.index("property"), len(strings) + label, nodes.shape[1] * target
    meta = snapshots.META | {
        "node_fields": snapshots.META["node_fields"][: nodes.shape[1]],
        "node_types": [types, "string", *["number"] * 3],
    }
    snapshots.write_snapshot(
        path, meta, nodes, np.column_stack(np.broadcast_arrays(*edge)), strings
    )


def _events(program: Program) -> tuple[np.ndarray, Category]:
    nodes = np.arange(2, len(program.stacks), dtype=np.int32)
    threads = np.arange(program.threads, dtype=np.int32).repeat(len(nodes) // program.threads)
    return nodes, Category(threads, [f"worker-{thread}" for thread in range(program.threads)])


def _locations(program: Program) -> Locations:
    return locations_of(
        [
            Place(name, f"shop/{name.partition('.')[0]}.src", 1 + row % 900, tag=Tag.LINE)
            for row, name in enumerate(program.names)
        ]
    )


_WRITERS: dict[tuple[str, str], Callable[[Program, Path], None]] = {
    ("heap", "wide"): partial(_heap, "memtrace"),
    ("heap", "deep"): partial(_heap, "memtrace"),
    ("heap", "names"): partial(_heap, "memtrace"),
    ("heap", "threads"): partial(_heap, "parquet"),
    ("size", "wide"): _objects,
    ("size", "deep"): _objects,
    ("size", "names"): _units,
    ("samples", "wide"): partial(_samples, "folded"),
    ("samples", "deep"): partial(_samples, "truffle"),
    ("samples", "names"): partial(_samples, "pprof"),
    ("samples", "threads"): partial(_samples, "speedscope"),
    ("zones", "wide"): partial(_zones, "tharsis"),
    ("zones", "deep"): partial(_zones, "tharsis"),
    ("zones", "names"): partial(_zones, "tharsis"),
    ("zones", "threads"): partial(_zones, "parquet"),
}
INPUTS = sorted([*_WRITERS, ("samples", "ordinary")], key=lambda each: each[0])
"""Each kind and shape."""


def make(kind: str, shape: str, size: int, path: Path) -> None:
    if shape == "ordinary":
        make_truffle(path, size / 20_000)
    else:
        _WRITERS[kind, shape](SHAPES[shape](size), path)

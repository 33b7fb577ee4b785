"""`--trace-precompiler-to`: what made the compiler keep each function. It holds no sizes."""

import dataclasses

import msgspec
import numpy as np

from proflens.formats import json_input
from proflens.formats.dart.assembly import size_profile, sizes_of
from proflens.formats.dart.names import TEAR_OFF, Cleaner
from proflens.formats.dart.trace_kernel import TABLE_CALL, TraceWalk
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.arrays import Counts, Indices
from proflens.model.errors import InputError
from proflens.model.graph import DYNAMIC_CALL, Graph, edge_lists
from proflens.model.problems import ProblemLog
from proflens.model.profile import ProfileData
from proflens.model.size import FIRST_NAMES, ROOT, SHARED, UnitBuilder, nearest, size_tables
from proflens.model.tables import Category, Locations, Tag

# A few libraries hold data but no traced code.
_MOST_UNTRACED = 0.25


class Trace(msgspec.Struct):
    trace: list[int | str]
    entities: list[int | str]
    strings: list[str]


def parse(data: memoryview) -> Trace:
    return json_input.decode(data, Trace, "a precompiler trace")


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    """On its own, a trace still says what depends on what."""
    trace = parse(stream.read_all())
    profile = size_profile("dart-trace", "no sizes", UnitBuilder().finish(), [], sizes_of([]))
    return join(profile, trace, options)


def join(profile: ProfileData, trace: Trace, options: ReadOptions) -> ProfileData:
    calls = _call_graph(trace, options, profile)
    library = profile.locations.owners["library"]
    unit = profile.stacks.location[profile.events.stack]
    sizes = np.bincount(library.codes[unit], profile.events.weights["bytes"])
    known = {*calls.locations.name.names, *FIRST_NAMES}
    strangers = {
        name: sizes[code]
        for code in np.flatnonzero(sizes).tolist()
        if (name := library.names[code]) not in known
    }
    log = ProblemLog()
    if any(":" not in name for name in strangers):
        log.add(
            "trace-mismatch",
            "the trace cannot be joined to obfuscated libraries: add --obfuscation-map",
        )
    elif sum(strangers.values()) > sizes.sum() * _MOST_UNTRACED:
        largest = max(strangers, key=strangers.__getitem__)
        log.add("trace-mismatch", f"the trace seems to be another build's: it has no {largest}")
    return dataclasses.replace(profile, calls=calls, problems=(*profile.problems, *log.summary()))


def _call_graph(trace: Trace, options: ReadOptions, sizes: ProfileData) -> Graph:
    """The graph, with each node weighed by the bytes that `sizes` has for it."""
    # A snapshot profile calls the class of top-level members `::`, and the other reports nothing.
    top_level = "::" if "::" in (sizes.locations.unit_names or ()) else ""
    walk = TraceWalk(
        trace.entities,
        trace.strings,
        Cleaner(options, trace.strings),
        top_level,
    )
    try:
        walk.follow_tokens(trace.trace)
    except (IndexError, ValueError, OverflowError, StopIteration):
        raise InputError("the trace is cut short, or has an index that is out of range") from None
    walk.link_dispatch()
    units = walk.units()
    unit_of_node = np.array(walk.unit_of_node, np.int32)
    locations, stacks, stack = size_tables(units, unit_of_node)
    edges = np.array(walk.edges, np.int64).reshape(-1, 2)
    # A unit's node is named after it. The root's and the call nodes' names are added on.
    own_names = {0: ("root", locations.name.text(SHARED)), **walk.calls}
    name, type_ = unit_of_node.copy(), units.kind[unit_of_node]
    types = [
        *("field" if tag == Tag.OTHER else tag.name.lower() for tag in Tag),
        "root",
        DYNAMIC_CALL,
        TABLE_CALL,
    ]
    name[list(own_names)] = len(locations) + np.arange(len(own_names))
    type_[list(own_names)] = [types.index(kind) for kind, _ in own_names.values()]
    return Graph(
        *edge_lists(edges[:, 0], edges[:, 1], len(name)),
        name=Category(name, [*locations.name.names, *(text for _, text in own_names.values())]),
        type=Category(type_, types),
        locations=locations,
        stacks=stacks,
        stack=stack,
        is_definition=unit_of_node != ROOT,
        size=_weigh(locations, unit_of_node, sizes),
    )


def _weigh(locations: Locations, unit_of_node: Indices, sizes: ProfileData) -> Counts:
    """Gives each unit's bytes to one node: its own, or else its closest ancestor's."""
    stacks, names = sizes.stacks, sizes.locations.name.names
    size_unit_of = dict(zip(names, range(len(names)), strict=True))
    # A snapshot profile puts a tear-off inside its function, and the trace puts it beside it.
    outer = np.empty(len(names), np.int32)
    outer[stacks.location] = stacks.location[stacks.parent[stacks.parent]]
    for unit, name in enumerate(sizes.locations.unit_names or ()):
        if name.startswith(TEAR_OFF):
            size_unit_of.setdefault(f"{names[outer[unit]]}.{name}", unit)
    size_unit = np.array([size_unit_of.get(name, ROOT) for name in locations.name.names])
    node_of_size_unit = np.zeros(len(names), np.int32)
    node_of_size_unit[size_unit[unit_of_node]] = np.arange(len(unit_of_node))
    node_of_size_unit[ROOT] = 0
    node_of_stack = node_of_size_unit[stacks.location]
    carrier = node_of_stack[nearest(stacks.parent, node_of_stack != 0)]
    weights = np.zeros(len(unit_of_node), np.int64)
    np.add.at(weights, carrier[sizes.events.stack], sizes.events.weights["bytes"].astype(np.int64))
    return weights

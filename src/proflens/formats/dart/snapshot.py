"""`--write-v8-snapshot-profile-to`: every object in the snapshot."""

import dataclasses
from functools import partial

import numpy as np

from proflens.formats import heap_graph
from proflens.formats.dart.assembly import size_profile, with_trace
from proflens.formats.dart.attribution import attribute
from proflens.formats.dart.names import Cleaner, has_closure_offsets
from proflens.formats.heap_graph import HeapGraph
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.errors import InputError
from proflens.model.graph import Graph
from proflens.model.problems import ProblemLog
from proflens.model.profile import ProfileData
from proflens.model.tables import Category


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    data = stream.read_all()
    graph = heap_graph.parse(data, "a snapshot profile")
    # With its keys in another order, the start of one of V8's own does not tell it apart.
    if "concatenated string" in graph.type.names and not any(options):
        from proflens.formats.v8.heap_snapshot import profile_of

        return profile_of(data)
    if "ArtificialRoot" not in graph.type.names:
        raise InputError("this heap snapshot is not from the Dart compiler")
    return with_trace(_profile(_with_properties_only(graph), options), options)


def _with_properties_only(graph: HeapGraph) -> HeapGraph:
    """Other edges get an empty name."""
    strings, labels = graph.name.names, graph.edge_label
    is_property = graph.edge_type.is_any("property")
    labels *= is_property
    labels += ~is_property * np.int32(len(strings))
    return graph._replace(name=Category(graph.name.codes, [*strings, ""]))


def _profile(graph: HeapGraph, options: ReadOptions) -> ProfileData:
    # An object that two closures share belongs to their function, unless they are merged first.
    merged = options._replace(collapse_anonymous_closures=True)
    problems = ProblemLog()
    cleaner = Cleaner(options, graph.names_of("Library"))
    cleaner.check_fits(graph.names_of("Library"), graph.names_of("Function"))
    units, owner, is_definition = attribute(graph, cleaner, problems)
    has_offsets = not options.collapse_anonymous_closures and has_closure_offsets(units.names)
    profile = size_profile(
        "dart-snapshot",
        "every object in the snapshot",
        units,
        owner,
        graph.size,
        graph.type,
        details={"objects": len(graph.size), "references": len(graph.target), **cleaner.details},
        problems=problems.summary(),
        for_diff=partial(_profile, graph, merged) if has_offsets else None,
    )
    objects = Graph(
        first_edge=graph.first_edge,
        target=graph.target,
        name=graph.name,
        type=graph.type,
        locations=profile.locations,
        stacks=profile.stacks,
        stack=profile.events.stack,
        is_definition=is_definition,
        size=graph.size,
        edge_names=Category(graph.edge_label, graph.name.names).take,
    )
    return dataclasses.replace(profile, objects=objects)

"""V8's `.heapsnapshot`: every object on a JavaScript heap, below the classes that retain it."""

import re
from functools import partial

import numpy as np

from proflens.formats import heap_graph
from proflens.formats.heap_graph import HeapGraph
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.formats.v8.dominance_kernel import class_stacks
from proflens.formats.v8.heap_classes import classes_of
from proflens.formats.v8.heap_edges import edge_names, retaining_targets
from proflens.model import limits
from proflens.model.arrays import constant
from proflens.model.background import Background
from proflens.model.dominators import DominatorTree
from proflens.model.errors import InputError
from proflens.model.graph import Graph
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.size import BYTES
from proflens.model.tables import Events, Source

_GROUPINGS = ("class", "name", "type")
_METRICS = (
    BYTES._replace(groupings=_GROUPINGS),
    Metric("count", "objects", Noise.EXACT, "count", groupings=_GROUPINGS),
)
_ESCAPE = re.compile(rb"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))")


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    return profile_of(stream.read_all())


def profile_of(data: memoryview) -> ProfileData:
    graph = _parse(data)
    count = len(graph.size)
    limits.EVENTS.check(count)
    classifying = Background(partial(classes_of, graph))
    target = retaining_targets(graph)
    tree = DominatorTree.of(graph.first_edge, target)
    locations, class_of = classifying.result()
    stacks, stack = class_stacks(*tree, class_of)
    weights = {"bytes": graph.size, "count": constant(1, count)}
    return ProfileData(
        format="heapsnapshot",
        kind="size",
        locations=locations,
        stacks=stacks,
        events=Events(stack, weights, constant(0, count), categories={"type": graph.type}),
        sources=(Source("heap"),),
        metrics=_METRICS,
        details={"objects": count, "references": len(target), "classes": len(locations) - 1},
        measures="every object on a JavaScript heap",
        objects=Graph(
            first_edge=graph.first_edge,
            target=target,
            name=graph.name,
            type=graph.type,
            locations=locations,
            stacks=stacks,
            stack=stack,
            is_definition=np.zeros(count, np.bool_),
            size=graph.size,
            edge_names=partial(edge_names, graph),
            ids=graph.ids,
            dominators=tree,
        ),
    )


def _parse(data: memoryview) -> HeapGraph:
    parse = partial(heap_graph.parse, what="a heap snapshot", is_live_heap=True)
    try:
        return parse(data)
    except InputError:
        # V8 escapes only the low 16 bits of a character, which may be half of a surrogate pair.
        mended = _ESCAPE.sub(lambda found: rb"\uFFFD" if found[1] else found[0], data)
        if mended == data:
            raise
    return parse(memoryview(mended))

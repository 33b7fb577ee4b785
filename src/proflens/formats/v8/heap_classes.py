"""The class of each object in a heap snapshot."""

import re
from dataclasses import replace

import numpy as np

from proflens.formats.heap_graph import HeapGraph
from proflens.model.arrays import Indices
from proflens.model.size import OTHER
from proflens.model.tables import Category, Locations
from proflens.model.texts_kernel import which

_NAMED_TYPES = ("object", "native")

# A snapshot does not say where a class was defined, so those of the language and the engine are
# known by name.
_BUILT_IN = re.compile(
    r"""
    \(.*\) | (system | Node | global | Window) (\ /\ .*)? | Object (\ /\ .*)?
    | (Big)?(Int | Uint | Float) \d+ (Clamped)? Array | Array | (Shared)?ArrayBuffer | Buffer
    | DataView | (Safe)?(Weak)?(Map | Set | Ref) | FinalizationRegistry | Promise | Proxy | Date
    | RegExp | Function | String | Number | Boolean | (Async)?Generator | Arguments | \w+\ Iterator
    | (Aggregate | Eval | Range | Reference | Syntax | Type | URI)? Error
    """,
    re.VERBOSE,
)


def classes_of(graph: HeapGraph) -> tuple[Locations, Indices]:
    """A location for each class, and each object's. Strings, code and so on go by their type."""
    strings, types = graph.name.names, graph.type.names
    keys = np.where(
        graph.type.is_any(*_NAMED_TYPES), graph.name.codes + len(types), graph.type.codes
    )
    row_of_key = np.zeros(len(types) + len(strings), np.int32)
    row_of_key[keys] = 1
    used = np.flatnonzero(row_of_key)
    classes = Category.of(
        f"({types[key]})" if key < len(types) else strings[key - len(types)]
        for key in used.tolist()
    )
    row_of_key[used] = classes.codes + 1
    names = [OTHER, *classes.names]
    name = Category(np.arange(len(names), dtype=np.int32), names)
    locations = replace(
        Locations.named(names),
        name=name,
        is_library=which(_BUILT_IN.fullmatch, names),
        owners={"class": name},
    )
    return locations, row_of_key.take(keys)

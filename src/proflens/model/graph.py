"""A directed graph of what keeps what in a program: its objects, or its calls."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from proflens.model.arrays import Counts, Indices, Integers, Mask
from proflens.model.tables import Category, Locations, Stacks

if TYPE_CHECKING:
    from proflens.model.dominators import DominatorTree

DYNAMIC_CALL = "dynamic call"
"""The type of a node that stands for every dynamic call of one selector."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Node 0 is the root. The edges of node `n` are `first_edge[n]` up to `first_edge[n + 1]`."""

    first_edge: Indices
    target: Indices
    name: Category
    type: Category
    locations: Locations
    stacks: Stacks
    """With `locations`, the tree of program units that the nodes belong to."""
    stack: Indices
    """Each node's unit in that tree; 0 if it has none."""
    is_definition: Mask
    """Whether a node is its unit, rather than something that the unit uses."""
    size: Counts
    """The bytes of the profile that go with each node."""
    edge_names: Callable[[Integers], Category] | None = None
    ids: Counts | None = None
    """The numbers that objects go by, in this and in other snapshots of one process."""
    dominators: "DominatorTree | None" = None
    """If `stacks` is this tree by class, so that a class's inclusive cost is what it retains."""

    def __len__(self) -> int:
        return len(self.stack)

    @cached_property
    def unit(self) -> Indices:
        """Each node's row in `locations`."""
        return self.stacks.location.take(self.stack)

    def sources(self) -> Indices:
        """The node that each edge leaves."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.first_edge))


def edge_lists(sources: Counts, targets: Counts, nodes: int) -> tuple[Indices, Indices]:
    """`first_edge` and `target` for these edges, without repeats or edges to self."""
    keys: Integers = np.sort((sources.astype(np.int64) * nodes + targets)[sources != targets])
    keys = keys[np.diff(keys, prepend=-1) != 0]
    first_edge = np.searchsorted(keys, np.arange(nodes + 1) * nodes)
    return first_edge.astype(np.int32), (keys % nodes).astype(np.int32)

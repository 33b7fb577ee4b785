"""What each node of a graph keeps in the program by itself."""

from typing import NamedTuple

import numpy as np

from proflens.model.arrays import Counts, Indices, Integers
from proflens.model.graph_kernel import dominators
from proflens.model.sums_kernel import sum_subtrees


class DominatorTree(NamedTuple):
    """A dominates B if B is in the program only by way of A."""

    dominator: Indices
    order: Indices
    """Every node, after its dominator."""

    @classmethod
    def of(cls, first_edge: Indices, target: Indices) -> "DominatorTree":
        return cls(*dominators(first_edge, target))

    def retained(self, sizes: Counts) -> Integers:
        """Each node's size and that of all it dominates."""
        place = np.empty(len(self.order), np.int32)
        place[self.order] = np.arange(len(self.order))
        parent = place[self.dominator[self.order]]
        return sum_subtrees(parent, sizes[self.order].astype(np.int64))[place]

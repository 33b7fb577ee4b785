"""What a graph's root leads to, given that dispatch reaches only classes that are allocated."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from proflens.model.arrays import Indices, Mask
from proflens.model.graph import Graph, edge_lists
from proflens.model.graph_kernel import DISPATCH, GATE, breadth_first


class Step(NamedTuple):
    node: int
    via: str | None


class Reach:
    """Searches a copy of the graph where each dispatched method lies behind a gate.

    A gate opens once both a call of the method's selector and its class have been reached.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._first_edge, self._target = graph.first_edge, graph.target
        is_call = graph.stack == 0
        self._role = (is_call * DISPATCH).astype(np.uint8)
        if not is_call.any():
            return
        sources = graph.sources()
        node_of_stack = np.zeros(len(graph.stacks), np.int32)
        node_of_stack[graph.stack] = np.arange(len(graph))
        methods, gate_of_edge = np.unique(graph.target[is_call[sources]], return_inverse=True)
        gates = len(graph) + np.arange(len(methods))
        classes = node_of_stack[graph.stacks.parent[graph.stack[methods]]]
        targets = graph.target.copy()
        targets[is_call[sources]] = gates[gate_of_edge]
        self._role = np.append(self._role, np.full(len(gates), GATE, np.uint8))
        self._first_edge, self._target = edge_lists(
            np.concatenate((sources, classes, gates)),
            np.concatenate((targets, gates, methods)),
            len(self._role),
        )

    def lost_without(self, is_removed: Mask) -> Mask:
        """The other nodes that are reached only by way of these."""
        is_lost = np.zeros(len(self._role), np.bool_)
        is_lost[self._search(np.zeros_like(is_removed))[0]] = True
        is_lost[self._search(is_removed)[0]] = False
        lost: Mask = is_lost[: len(is_removed)] & ~is_removed
        return lost

    def shortest_chain(self, is_goal: Mask) -> list[Step]:
        """From the root to the nearest goal. At a gate, it follows whichever came last."""
        order, reached_by = self._search(is_goal)
        order = order[order < len(is_goal)]
        nodes = order[is_goal[order]][:1].tolist()
        while nodes and nodes[-1]:
            nodes.append(bisect_right(self._first_edge.data, reached_by.item(nodes[-1])) - 1)
        nodes.reverse()
        if self._graph.edge_names:
            vias = self._graph.edge_names(reached_by[nodes[1:]].astype(np.int64)).texts()
        else:
            vias = ["dispatch" * (source >= len(is_goal)) for source in nodes[:-1]]
        steps = zip(nodes, ["", *vias], strict=False)
        return [Step(node, via or None) for node, via in steps if node < len(is_goal)]

    def _search(self, is_end: Mask) -> tuple[Indices, Indices]:
        ends = np.pad(is_end, (0, len(self._role) - len(is_end))).view(np.uint8)
        return breadth_first(self._first_edge, self._target, self._role, ends)

"""Turns a dominator tree of objects into stacks of their classes. Compiled."""

import cython
import numpy as np
from cython.cimports.proflens.model.stack_kernel import StackBuilder
from cython.cimports.proflens.model.views import I32s, InI32s

from proflens.model.arrays import Indices
from proflens.model.tables import Stacks


def class_stacks(dominator: InI32s, order: InI32s, class_of: InI32s) -> tuple[Stacks, Indices]:
    """The tree, and each object's stack: the classes of its dominators, and then its own.

    The root is in no other object's stack, and a run of one class, such as a list, is one level.
    """
    index: cython.Py_ssize_t
    node: cython.int
    above: cython.int
    builder: StackBuilder = StackBuilder(len(order))
    nodes = np.empty(len(order), np.int32)
    stack: I32s = nodes
    for index in range(len(order)):
        node = order[index]
        above = dominator[node]
        if above and class_of[above] == class_of[node]:
            stack[node] = stack[above]
        else:
            builder.reserve(1, 1)
            stack[node] = builder.child(stack[above] if above else 0, class_of[node])
    return builder.stacks(nodes), nodes

"""Seeded call trees of each shape. `size` is the number of events, or ten times the depth."""

from collections.abc import Callable
from math import isqrt
from typing import NamedTuple

import numpy as np

from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Stacks

_EVENTS_OF_TASK, _TASKS_OF_THREAD = 50, 5


class Program(NamedTuple):
    stacks: Stacks
    """Location 1 is the outermost call of every stack."""
    threads: int = 1
    """They take equal runs of the stacks from 2 on, and each stack has one event."""

    @property
    def names(self) -> list[str]:
        """Of the locations from 1 on, in no order that helps a sort."""
        numbers = np.random.default_rng(1).permutation(self.stacks.location.max() - 2).tolist()
        return ["main", "serve", *(f"Part{n // 50}.handle_{n}" for n in numbers)]


def wide(size: int) -> Program:
    """Each of many functions calls all of as many others."""
    side = isqrt(size)
    callers = np.arange(2, side + 2)
    parent = np.concatenate((np.ones(side), callers.repeat(side)))
    return _program(parent, np.concatenate((callers, np.tile(callers + side, side))))


def deep(size: int) -> Program:
    """One chain of calls, in which a function recurs ten times on average."""
    depth = size // 10
    location = np.random.default_rng(2).integers(3, 3 + depth // 10, depth)
    location[0] = 2
    return _program(np.arange(1, depth + 1), location)


def names(size: int) -> Program:
    """No name occurs twice, and half of them have one caller."""
    return _program(_callers(size) * (np.arange(size) % 2) + 1, np.arange(2, size + 2))


def threads(size: int) -> Program:
    """Each thread runs a few tasks, which have names of their own but make the same calls."""
    count = size // _EVENTS_OF_TASK // _TASKS_OF_THREAD
    tasks = np.arange(count * _TASKS_OF_THREAD)[:, None]
    calls = np.arange(_EVENTS_OF_TASK)
    parent = 2 + _EVENTS_OF_TASK * tasks + np.append(0, _callers(len(calls) - 1))
    location = np.where(calls, calls + 1, 1 + len(calls) + tasks)
    program = _program(np.where(calls, parent, 1).ravel(), location.ravel())
    return program._replace(threads=count)


SHAPES: dict[str, Callable[[int], Program]] = {
    "wide": wide,
    "deep": deep,
    "names": names,
    "threads": threads,
}


def _callers(count: int) -> np.ndarray:
    return np.random.default_rng(3).integers(np.arange(count) + 1)


def _program(parent: np.ndarray, location: np.ndarray) -> Program:
    """The arguments describe the nodes from 2 on."""
    parent, location = np.append([0, 0], parent), np.append([0, 1], location)
    nodes, builder = np.arange(len(parent), dtype=np.int32), StackBuilder()
    builder.add_from_tree(parent.astype(np.int32), location.astype(np.int32), nodes, 0 * nodes)
    return Program(builder.stacks(nodes[:0]))

"""The program tree of a size profile, one unit at a time."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from proflens.analysis.rank import own_by_node
from proflens.analysis.selection import Selection
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.size import NOT_CODE, SHARED, program_tree
from proflens.model.tables import Tag


class _Tree:
    def __init__(self, data: ProfileData, query: Query) -> None:
        self.locations, self.stacks = data.locations, data.stacks
        selection = Selection(data, query.measuring(None, "function"))
        self.names, self.own = program_tree(data, own_by_node(selection))
        self.before = np.concatenate(([0], np.cumsum(self.own)))


class Unit:
    """A package, library, class, function or other part of a program. The root is `@shared`."""

    def __init__(self, tree: _Tree, node: int) -> None:
        self._tree, self._node = tree, node
        self._row: int = tree.stacks.location.item(node) or SHARED

    @classmethod
    def root_of(cls, data: ProfileData, query: Query) -> "Unit":
        return cls(_Tree(data, query), 0)

    @property
    def name(self) -> str:
        return self._tree.names[self._row]

    @property
    def qualified_name(self) -> str:
        """Such as `package:app/main.dart::Cart.total`."""
        return self._tree.locations.name.text(self._row)

    @property
    def kind(self) -> str:
        """`package`, `library`, `class`, `function` or `other`."""
        return Tag(self._tree.locations.tag[self._row]).name.lower()

    @property
    def own_size(self) -> int:
        return int(self._tree.own[self._node])

    @property
    def total_size(self) -> int:
        before = self._tree.before
        return int(before[self._tree.stacks.subtree_end[self._node]] - before[self._node])

    @property
    def parent(self) -> "Unit | None":
        return Unit(self._tree, self._tree.stacks.parent.item(self._node)) if self._node else None

    @cached_property
    def children(self) -> Mapping[str, "Unit"]:
        """By name, in the order the report made them."""
        ends, children = self._tree.stacks.subtree_end, {}
        node = self._node + 1
        while node < ends[self._node]:
            child = Unit(self._tree, node)
            if child._row != SHARED and self._tree.locations.tag[child._row] not in NOT_CODE:
                children[child.name] = child
            node = ends.item(node)
        return children

    def lookup(self, *path: str) -> "Unit | None":
        """The unit at the end of these names, each a child of the one before."""
        unit: Unit | None = self
        for name in path:
            unit = unit and unit.children.get(name)
        return unit

    def walk(self) -> Iterator["Unit"]:
        """This unit and all inside it, each before its children."""
        waiting = [self]
        while waiting:
            yield (unit := waiting.pop())
            waiting += reversed(list(unit.children.values()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unit) and (other._tree, other._node) == (self._tree, self._node)

    def __hash__(self) -> int:
        return self._node

    def __repr__(self) -> str:
        return f"<{self.kind} {self.qualified_name!r}: {self.total_size:,} bytes>"

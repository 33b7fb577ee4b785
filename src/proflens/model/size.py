"""What size profiles have in common: a tree of program units in place of call stacks."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, overload

import numpy as np

from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, constant, number_rows
from proflens.model.errors import QueryError
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Locations, Stacks, Tag

OTHER = "@other"
ROOT, SHARED, STUBS, UNKNOWN = range(4)
"""The units that every tree starts with. The root's own bytes are kept in its child `SHARED`."""
FIRST_NAMES = (OTHER, "@shared", "@stubs", "@unknown")

NOT_CODE = (Tag.FILE, Tag.FOLDER)
CODE_GROUPINGS = ("function", "class", "library", "package", "name")
BYTES = Metric("bytes", "bytes", Noise.EXACT, "bytes", in_headline=True)


class Units(NamedTuple):
    """Parents precede their children. A unit's row is also its row in `Locations`."""

    parent: Indices
    names: Sequence[str]
    kind: Indices


class UnitBuilder:
    def __init__(self) -> None:
        self.names = list(FIRST_NAMES)
        self._parent = [ROOT] * len(FIRST_NAMES)
        self._kind = [Tag.LIBRARY] * len(FIRST_NAMES)
        self._unit_of = {(ROOT, name): unit for unit, name in enumerate(FIRST_NAMES) if unit}

    def child(self, parent: int, name: str, kind: Tag) -> int:
        """The child of that name, whatever its kind; else a new one."""
        unit = self._unit_of.setdefault((parent, name), len(self.names))
        if unit == len(self.names):
            self.names.append(name)
            self._parent.append(parent)
            self._kind.append(kind)
        return unit

    def finish(self) -> Units:
        return Units(np.array(self._parent, np.int32), self.names, np.array(self._kind, np.int32))


def levels_of(parent: Indices) -> Iterator[Indices]:
    """The units at each depth, from the root's children down."""
    is_current = np.arange(len(parent)) == ROOT
    for depth in range(len(parent)):
        is_current = is_current[parent]
        is_current[ROOT] = False
        if not is_current.any():
            return
        limits.UNIT_DEPTH.check(depth + 1)
        yield np.flatnonzero(is_current).astype(np.int32)


def nearest(parent: Indices, is_wanted: Any) -> Indices:
    """For each unit, itself or its closest ancestor that is wanted; else the root."""
    found = np.zeros(len(parent), np.int32)
    for units in levels_of(parent):
        found[units] = np.where(is_wanted[units], units, found[parent[units]])
    return found


def size_tables(units: Units, unit_of_event: Indices) -> tuple[Locations, Stacks, Indices]:
    """The locations and stacks for a tree of units, and each event's stack."""
    count = len(units.parent)
    builder = StackBuilder(count)
    builder.add_children(units.parent[1:], np.arange(1, count, dtype=np.int32))
    stack = np.array(unit_of_event, np.int32)
    stacks = builder.stacks(stack)
    function, class_, library, package, file = (
        nearest(units.parent, units.kind == kind)
        for kind in (Tag.FUNCTION, Tag.CLASS, Tag.LIBRARY, Tag.PACKAGE, Tag.FILE)
    )
    # What lies outside every library, such as a class built into the VM, is the root's.
    is_code = ~np.isin(units.kind, NOT_CODE) & (np.arange(count) != ROOT)
    library[is_code & (library == ROOT) & (package == ROOT)] = SHARED
    names = _qualified_names(units)
    owners = {
        "function": function,
        "class": class_,
        "library": library,
        "package": np.where(package == ROOT, library, package),
    } | ({"file": file} if file.any() else {})
    is_sdk = np.zeros(count, np.bool_)
    for unit in np.flatnonzero(np.bincount(library)).tolist():
        is_sdk[unit] = unit == STUBS or names[unit].startswith(("dart:", "package:flutter/"))
    rows, none = np.arange(count, dtype=np.int32), constant(0, count)
    texts = _Deferred(count, lambda: _search_texts(units, names, library, class_, function))
    locations = Locations(
        name=Category(rows, names),
        file=Category.constant("", count),
        line=none,
        column=none,
        end_column=none,
        tag=units.kind,
        is_library=is_sdk[library],
        owners={level: Category(codes, names) for level, codes in owners.items()},
        unit_names=units.names,
        search_text=Category(rows, texts),
    )
    return locations, stacks, stack


def program_tree(profile: ProfileData, own_by_node: Counts) -> tuple[Sequence[str], Integers]:
    """The units' own names, and each node's own bytes with those of `SHARED` back at the root."""
    if profile.locations.unit_names is None:
        raise QueryError(f"a {profile.format} {profile.kind} profile has no program tree")
    own, is_shared = own_by_node.astype(np.int64), profile.stacks.location == SHARED
    own[ROOT], own[is_shared] = own[ROOT] + own[is_shared].sum(), 0
    return profile.locations.unit_names, own


def _qualified_names(units: Units) -> list[str]:
    joint = np.full(len(Tag), ".", object)
    joint[[Tag.LIBRARY, Tag.FOLDER]] = "::", "/"
    names, has_joint = np.array(units.names, object), units.kind != Tag.PACKAGE
    has_joint[ROOT] = False
    for level in levels_of(units.parent):
        level = level[has_joint[units.parent[level]]]
        parent, examples = number_rows(units.parent[level])
        parents = units.parent[level[examples]]
        names[level] = (names[parents] + joint[units.kind[parents]])[parent] + names[level]
    qualified: list[str] = names.tolist()
    return qualified


def _search_texts(
    units: Units, names: list[str], library: Indices, class_: Indices, function: Indices
) -> list[str]:
    """`library::class.function`, with nothing for a part that is missing."""
    own, texts = np.array(units.names, object), np.array(names, object)
    functions = np.full(len(names), "", object)
    for level in levels_of(units.parent):
        functions[level] = functions[units.parent[level]]
        level = level[function[level] == level]
        functions[level[functions[level] != ""]] += "."
        functions[level] += own[level]
    rows = np.flatnonzero((library != ROOT) | (units.kind == Tag.PACKAGE))
    owners = np.where(library[rows] == ROOT, rows, library[rows])
    scope, examples = number_rows(owners, class_[rows])
    own[ROOT] = ""
    scopes = texts[owners[examples]] + "::" + own[class_[rows[examples]]] + "."
    texts[rows] = scopes[scope] + functions[rows]
    found: list[str] = texts.tolist()
    return found


class _Deferred(Sequence[str]):
    """Texts that are worked out when one is first needed."""

    def __init__(self, length: int, make: Callable[[], list[str]]) -> None:
        self._length, self._make = length, make

    @cached_property
    def _texts(self) -> list[str]:
        return self._make()

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        return self._texts[index]

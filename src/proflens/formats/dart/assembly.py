"""Puts a Dart report's units and bytes together as a profile."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from proflens.formats.dart.names import stable_names
from proflens.formats.options import ReadOptions
from proflens.model import limits
from proflens.model.arrays import Counts, Indices, constant
from proflens.model.errors import InputError
from proflens.model.profile import Metric, ProfileData
from proflens.model.size import BYTES, CODE_GROUPINGS, Units, size_tables
from proflens.model.tables import Category, Events, Source

# Leaves any sum of sizes within 64 bits.
_MOST_BYTES = 1 << 60


def sizes_of(values: Sequence[int]) -> Counts:
    if min(values, default=0) < 0 or sum(values) > _MOST_BYTES:
        raise InputError("the report holds a negative or impossibly large size")
    return np.array(values, np.int64)


def size_profile(
    format_name: str,
    measures: str,
    units: Units,
    unit_of_event: Indices | Sequence[int],
    sizes: Counts,
    types: Category | None = None,
    **fields: Any,
) -> ProfileData:
    limits.EVENTS.check(len(sizes))
    locations, stacks, stack = size_tables(units, np.asarray(unit_of_event, np.int32))
    categories: Mapping[str, Category] = {"type": types} if types else {}
    metric: Metric = BYTES._replace(groupings=(*CODE_GROUPINGS, *categories))
    return ProfileData(
        format=format_name,
        kind="size",
        locations=locations,
        stacks=stacks,
        events=Events(stack, {"bytes": sizes}, constant(0, len(sizes)), categories=categories),
        sources=(Source("program"),),
        metrics=(metric,),
        measures=measures,
        stable_names=stable_names,
        **fields,
    )


def with_trace(profile: ProfileData, options: ReadOptions) -> ProfileData:
    """Joins the precompiler trace that the user named, if any."""
    if options.trace is None:
        return profile
    from proflens.formats.dart import trace

    try:
        return trace.join(profile, trace.parse(options.trace.data), options)
    except InputError as error:
        raise type(error)(f"{options.trace.name}: {error}") from None

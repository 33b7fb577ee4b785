"""Series that are defined by filters: which events join each, and some to start with."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.filtering import HIDING, SETTINGS
from proflens.analysis.matching import match_locations
from proflens.analysis.recent import Recent
from proflens.analysis.selection import Selection
from proflens.model.arrays import Indices
from proflens.model.patterns import Pattern
from proflens.model.query import Query
from proflens.model.tables import Locations

# A bit for each event, and then four bytes for each.
_MEMBERS = Recent("members of a series", 96)
_SPLITS = Recent("series of each event", 2)


def series_of_events(selection: Selection, series: Iterable[Query]) -> Indices:
    """The first series whose filters each event passes, or else the number of series."""
    profile, queries = selection.profile, tuple(series)

    def split() -> Indices:
        count = len(profile.events)
        is_left = np.full((count + 7) // 8, 0xFF, np.uint8)
        index = np.zeros(count, np.min_scalar_type(len(queries)))
        for own in queries:
            is_left &= ~members(selection, own)
            index += np.unpackbits(is_left, count=count)
        return index.astype(np.int32)

    return _SPLITS.get(profile, (selection.query.only(*SETTINGS), queries), split)


def members(selection: Selection, own: Query) -> NDArray[np.uint8]:
    """Which events pass a series' filters, as packed bits. Only the selection's settings apply."""
    profile = selection.profile
    query = Query(filters=selection.query.only(*SETTINGS).filters + own.filters)

    def find() -> NDArray[np.uint8]:
        chosen = Selection(profile, query)
        if own.values_of("where") and not own.only(*HIDING).filters:
            chosen.innermost_of_event = selection.innermost_of_event
        passes = chosen.passes
        return np.packbits(np.ones(len(profile.events), np.bool_) if passes is None else passes)

    return _MEMBERS.get(profile, query, find)


def pattern_for(locations: Locations, name: str) -> str:
    """A pattern for one file or function: its bare name, unless that would match more."""
    exact = f"re:^{re.escape(name)}$"
    if name.startswith(("re:", "-")) or Pattern(name).with_lines():
        return exact
    loose, strict = (match_locations(locations, [Pattern(text)]) for text in (name, exact))
    return name if np.array_equal(loose, strict) else exact

"""Prepares a selection to be written as Parquet."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from proflens.analysis.excerpt import stack_excerpt
from proflens.analysis.selection import Selection
from proflens.analysis.tables.catalogue import TABLES, table_names
from proflens.analysis.tables.selected import Selected
from proflens.analysis.zones.excerpt import zone_excerpt
from proflens.analysis.zones.frame_times import chosen_threads
from proflens.api.parts import Needs, suited
from proflens.api.sql.tables import usable_parts
from proflens.formats.parquet.writer import write
from proflens.model.columns import Columns
from proflens.model.profile import ProfileData
from proflens.model.query import Query

if TYPE_CHECKING:
    from proflens.api.profile import Profile

# Only one of these has amounts, so that a sum over the whole file counts nothing twice.
_WRITTEN = (
    *("costs", "stacks", "locations", "labels", "variables", "resident"),
    *("sources", "metrics", "problems"),
)


def parts_to_write(profile: "Profile") -> list[ProfileData]:
    (first,) = suited(Needs(), profile)
    others = [
        profile.part(part.kind).data
        for part in (usable_parts(profile) if profile.chooses_part else ())
        if part.kind != first.kind and (not part.zones or chosen_threads(part, profile.query))
    ]
    return [first.data, *others]


def as_parquet(profile: "Profile") -> bytes:
    parts = [_excerpt(part, profile.query) for part in parts_to_write(profile)]
    return write([(part, _tables(part)) for part in parts], profile.data.parts is not None)


def _tables(part: ProfileData) -> dict[str, Columns]:
    selected = Selected(part, Query())
    return {name: TABLES[name].build(selected) for name in _WRITTEN if name in table_names(part)}


def _excerpt(part: ProfileData, query: Query) -> ProfileData:
    if not query.filters:
        return part
    if part.zones:
        return _zone_excerpt(part, query)
    excerpt = stack_excerpt(Selection(part, query), every_metric=True)
    # The peak is that of the whole run, which the events that are left cannot tell.
    fixed = {metric.name: metric for metric in excerpt.metrics if metric.name == "peak"}
    metrics = tuple(fixed.get(metric.name, metric) for metric in part.metrics)
    used = {*part.events.weights, *(metric.weight for metric in metrics)}
    weights = {name: column for name, column in excerpt.events.weights.items() if name in used}
    for_diff = part.for_diff
    return replace(
        excerpt,
        events=replace(excerpt.events, weights=weights),
        metrics=metrics,
        for_diff=for_diff and (lambda: _excerpt(replace(for_diff(), for_diff=None), query)),
    )


def _zone_excerpt(part: ProfileData, query: Query) -> ProfileData:
    """With the processes, problems and clock that a stream of zones would have no room for."""
    excerpt = zone_excerpt(Selection(part, query))
    zones, whole = excerpt.zone_tables(), part.zone_tables()
    sources = [whole.threads[index].source for index in chosen_threads(part, query)]
    threads = tuple(t._replace(source=s) for t, s in zip(zones.threads, sources, strict=True))
    source = np.repeat(np.array(sources, np.int32), [t.rows.stop - t.rows.start for t in threads])
    return replace(
        part,
        locations=excerpt.locations,
        stacks=excerpt.stacks,
        events=replace(excerpt.events, source=source),
        zones=zones._replace(threads=threads),
    )

"""Writes a selection in another format."""

from proflens.analysis.selection import Selection
from proflens.formats.registry import writable
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query


def exported(data: ProfileData, query: Query, to: str) -> bytes:
    chosen = writable(to)
    if data.kind not in chosen.writes:
        raise QueryError(f"a {data.kind} profile cannot be written as {to}")
    if data.zones and chosen.keeps_times:
        from proflens.analysis.zones.excerpt import zone_excerpt

        excerpt = zone_excerpt(Selection(data, query))
    else:
        from proflens.analysis.excerpt import stack_excerpt

        # A Flutter report's first metric is of its files, and a program tree is of its code.
        query = query._replace(by="function") if to == "dart-tree" else query
        selection = Selection(data.with_times() if chosen.keeps_times else data, query)
        excerpt = stack_excerpt(selection, every_metric=to == "pprof")
    written: bytes = chosen.module.write(excerpt)
    return written

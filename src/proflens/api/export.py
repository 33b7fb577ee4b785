"""Writes a selection in another format."""

from collections.abc import Mapping

from proflens.analysis.selection import Selection
from proflens.formats.registry import writable
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query

PICTURES = {"svg": None, "flamegraph": "flamegraph", "treemap": "treemap"}
"""The formats that are drawn, and the style of each. None suits the kind of profile."""


def check_format(to: str, drawing: Mapping[str, object]) -> None:
    """Refuses an unknown format, and the options of a picture for any other."""
    if to in PICTURES:
        return
    try:
        writable(to)
    except QueryError as error:
        raise QueryError(f"{error}; or for a picture, {', '.join(PICTURES)}") from None
    for name, value in drawing.items():
        if value is not None and value is not False:
            raise QueryError(
                f"--{name.replace('_', '-')} makes no sense for {to}; it is for a picture: "
                + ", ".join(PICTURES)
            )


def exported(data: ProfileData, query: Query, to: str) -> bytes:
    chosen = writable(to)
    if data.kind not in chosen.writes:
        raise QueryError(f"a {data.kind} profile cannot be written as {to}")
    # Times go with the metric of time alone, and a timed sample may have no known tier.
    keeps_times = chosen.keeps_times and not query.values_of("tier")
    if data.zones and keeps_times and query.metric not in (None, "time"):
        if "size" not in chosen.writes:
            raise QueryError(f"{to} holds zones with their times, so -m makes no sense for it")
        keeps_times = False
    if data.zones and keeps_times:
        from proflens.analysis.zones.excerpt import zone_excerpt

        excerpt = zone_excerpt(Selection(data, query))
    else:
        from proflens.analysis.excerpt import stack_excerpt

        # A Flutter report's first metric is of its files, and a program tree is of its code.
        query = query._replace(by="function") if to == "dart-tree" else query
        selection = Selection(data.with_times() if keeps_times else data, query)
        excerpt = stack_excerpt(selection, every_metric=to == "pprof")
    written: bytes = chosen.module.write(excerpt)
    return written

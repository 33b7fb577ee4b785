"""Writes a selection in another format."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from proflens.analysis.selection import Selection
from proflens.api.parts import Needs, suited
from proflens.api.profile import Profile
from proflens.formats.output import write_atomically
from proflens.formats.registry import FORMATS, writable
from proflens.formats.sql_extra import require
from proflens.model.amounts import TimeText
from proflens.model.errors import QueryError
from proflens.model.filters import flag_of
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData, problems_of
from proflens.model.query import Query

PICTURES = {"svg": None, "flamegraph": "flamegraph", "treemap": "treemap"}
"""The formats that are drawn, and the style of each. None suits the kind of profile."""
_TAKERS = {"baseline": ("html", *PICTURES), "source_roots": ("html",)}


def check_format(to: str, drawing: Mapping[str, object]) -> None:
    """Refuses an unknown format, and the options that it does not take."""
    if to not in (*PICTURES, "html"):
        try:
            writable(to)
        except QueryError as error:
            raise QueryError(f"{error}; html; or for a picture, {', '.join(PICTURES)}") from None
    for name, value in drawing.items():
        takers = _TAKERS.get(name, tuple(PICTURES))
        if value is not None and value is not False and value != () and to not in takers:
            flag = "--source-root" if name == "source_roots" else flag_of(name)
            what = "for a picture:" if takers == tuple(PICTURES) else "for"
            raise QueryError(f"{flag} makes no sense for {to}; it is {what} {', '.join(takers)}")


def format_named_by(output: object) -> str | None:
    """As `report.html` names html."""
    suffix = Path(output).suffix[1:].lower() if isinstance(output, str | os.PathLike) else ""
    return suffix if suffix in (*PICTURES, "html", *(f.name for f in FORMATS if f.writes)) else None


def problems_met(
    sides: Sequence[Profile], to: str, metric: str | None, by: str | None, at: TimeText | None
) -> Sequence[Problem]:
    """Those of the parts that `export` writes."""
    needs = _needs(to, metric, by, at)
    if to == "parquet":
        from proflens.api.sql.parquet import parts_to_write

        return list(dict.fromkeys(p for part in parts_to_write(sides[0]) for p in part.problems))
    return problems_of([side.data for side in reversed(suited(needs, *sides))])


def _needs(to: str, metric: str | None, by: str | None, at: object) -> Needs:
    if to == "parquet":
        if metric is not None or at is not None:
            raise QueryError("parquet holds every metric, so -m and --at make no sense for it")
        require("Parquet", "pyarrow")
    return Needs(metric, by, at, None if to in (*PICTURES, "html") else writable(to).writes)


def export(
    sides: Sequence[Profile],
    output: str | os.PathLike[str] | IO[bytes],
    to: str,
    metric: str | None,
    at: TimeText | None,
    drawing: Mapping[str, Any],
    source_roots: Sequence[str | os.PathLike[str]],
) -> None:
    """`sides` are a profile and perhaps its baseline. `drawing` has the options of a picture."""
    if to == "html" and at is not None:
        raise QueryError("--at makes no sense for html; there is --live-at")
    new, *old = suited(_needs(to, metric, drawing["by"], at), *sides)
    baseline = old[0] if old else None
    if to in PICTURES:
        options = {**drawing, "baseline": baseline}
        data = new.picture(metric, style=PICTURES[to], at=at, **options).to_svg().encode()
    elif to == "html":
        from proflens.api.viewer.opening import fixed_workbench
        from proflens.api.viewer.saved import saved_page

        data = saved_page(fixed_workbench(new, baseline, metric, source_roots)).encode()
    elif to == "parquet":
        from proflens.api.sql.parquet import as_parquet

        data = as_parquet(sides[0])
    else:
        data = _written(new.data, sides[0].query.measuring(metric, None, at), to)
    if isinstance(output, str | os.PathLike):
        inputs = tuple(name for side in (new, *old) for name in side.data.inputs)
        write_atomically(Path(output), data, inputs)
    else:
        output.write(data)


def _written(data: ProfileData, query: Query, to: str) -> bytes:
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

        query = query._replace(by=chosen.grouping or query.by)
        selection = Selection(data.with_times() if keeps_times else data, query)
        excerpt = stack_excerpt(selection, every_metric=chosen.keeps_metrics)
    written: bytes = chosen.module.write(excerpt)
    return written

"""Settles the style and the size of a picture, and finds the tree that fits it."""

from collections.abc import Sequence

from proflens.analysis.flame import FlameOptions, flame
from proflens.analysis.pairing import comparable, default_metric
from proflens.analysis.selection import Selection
from proflens.api.parts import Needs, suited
from proflens.api.profile import Profile
from proflens.model.amounts import TimeText
from proflens.model.errors import QueryError
from proflens.report.pictures.picture import Picture
from proflens.report.pictures.svg import detail_for

_STYLES = ("flamegraph", "treemap")
_DEPTHS = range(1, 10_001)
_WIDTH, _WIDTHS = 1200, range(300, 20_001)


def selections(
    sides: Sequence[Profile], metric: str | None, by: str | None, at: TimeText | None
) -> list[Selection]:
    """Of a profile, and of its baseline if it has one."""
    sides = suited(Needs(metric, by, at), *sides)
    if has_baseline := len(sides) > 1:
        metric = metric or default_metric(sides[1].data, sides[0].data)
    return [
        Selection(comparable(s.data) if has_baseline else s.data, s.query.measuring(metric, by, at))
        for s in sides
    ]


def picture_of(
    sides: Sequence[Selection],
    style: str | None,
    options: FlameOptions,
    depth: int | None,
    width: int | None,
) -> Picture:
    new, *old = sides
    if options.normalise and not old:
        raise QueryError("--normalise needs a --baseline")
    if style is None:
        style = "treemap" if new.profile.kind == "size" else "flamegraph"
    if style not in _STYLES:
        raise QueryError(f"a picture is a {' or a '.join(_STYLES)}, not {style!r}")
    depth = None if depth is None else _checked("--depth", depth, _DEPTHS)
    width = _checked("--width", _WIDTH if width is None else width, _WIDTHS)
    detail = detail_for(style == "treemap", width, depth)
    return Picture(flame(new, options._replace(detail=detail), *old), style, width)


def _checked(flag: str, value: int, allowed: range) -> int:
    if value not in allowed:
        raise QueryError(f"{flag} must be from {allowed[0]:,} to {allowed[-1]:,}, not {value!r}")
    return int(value)

"""Settles the style and the size of a picture, and finds the tree that fits it."""

from proflens.analysis.flame import FlameOptions, flame
from proflens.analysis.selection import Selection
from proflens.model.errors import QueryError
from proflens.report.pictures.picture import Picture
from proflens.report.pictures.svg import detail_for

_STYLES = ("flamegraph", "treemap")
_DEPTHS = range(1, 10_001)
_WIDTH, _WIDTHS = 1200, range(300, 20_001)


def picture_of(
    new: Selection,
    old: Selection | None,
    style: str | None,
    options: FlameOptions,
    depth: int | None,
    width: int | None,
) -> Picture:
    if options.normalise and old is None:
        raise QueryError("--normalise needs a --baseline")
    if style is None:
        style = "treemap" if new.profile.kind == "size" else "flamegraph"
    if style not in _STYLES:
        raise QueryError(f"a picture is a {' or a '.join(_STYLES)}, not {style!r}")
    depth = None if depth is None else _checked("--depth", depth, _DEPTHS)
    width = _checked("--width", _WIDTH if width is None else width, _WIDTHS)
    detail = detail_for(style == "treemap", width, depth)
    return Picture(flame(new, options._replace(detail=detail), old), style, width)


def _checked(flag: str, value: int, allowed: range) -> int:
    if value not in allowed:
        raise QueryError(f"{flag} must be from {allowed[0]:,} to {allowed[-1]:,}, not {value!r}")
    return int(value)

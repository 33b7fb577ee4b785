"""What a row of a report stands for: a function, a file, a thread and so on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from proflens.analysis.keys import Keys
from proflens.analysis.selection import Selection
from proflens.model.arrays import Indices, number_rows
from proflens.model.errors import QueryError
from proflens.model.profile import Metric, ProfileData
from proflens.model.tables import Category, Locations, Tag

NO_LABEL = "(no label)"
SPAN_MARK = ", columns "

_UNITS_BELOW = {
    "class": (Tag.FUNCTION, Tag.OTHER),
    "library": (Tag.FUNCTION, Tag.OTHER, Tag.CLASS),
}


class Grouping(NamedTuple):
    name: str
    size: int
    key: Keys
    codes: Indices
    """The group of each location, or else of each event."""
    of_locations: bool
    """If so, group 0 takes the cost that has no location."""

    def of_visible_locations(self, selection: Selection) -> Indices:
        hidden = selection.hidden
        return self.codes if hidden is None else np.where(hidden, np.int32(0), self.codes)

    def of_events(self, selection: Selection) -> Indices:
        return self.codes.take(selection.innermost_of_event) if self.of_locations else self.codes


def grouping_names(profile: ProfileData, metric: Metric) -> Sequence[str]:
    """The first is the default."""
    events, locations = profile.events, profile.locations
    spans = ["expression"] if locations.function_line is not None else []
    return metric.groupings or [
        *dict.fromkeys(("function", "name", "line", *spans, "file", *locations.owners)),
        *events.categories,
        "process",
        *(["label"] if events.labels else []),
    ]


def grouping_of(selection: Selection) -> Grouping:
    names = grouping_names(selection.profile, selection.metric)
    name = selection.query.by or names[0]
    if name not in names:
        subject = "this file" if len(selection.profile.metrics) == 1 else selection.metric.name
        others = (m for m in selection.profile.metrics if m.groupings not in (None, names))
        more = "".join(f"; or for {m.name}, {', '.join(m.groupings or ())}" for m in others)
        raise QueryError(f"{subject} cannot be grouped by {name!r}; use {', '.join(names)}{more}")
    return _named(selection, name)


def tree_grouping(selection: Selection, asked: Grouping) -> Grouping:
    """What the levels of a tree are: functions, or else every unit down to the one asked for."""
    locations = selection.profile.locations
    if locations.unit_names is None:
        return asked if asked.of_locations else _named(selection, "function")
    is_shown = ~np.isin(locations.tag, _UNITS_BELOW.get(asked.name, ()))
    if asked.name == "package":
        is_shown = locations.owners["package"].codes == locations.name.codes
    return _by_text(
        asked.name, Category(locations.name.codes * is_shown, locations.name.names), True
    )


def _named(selection: Selection, name: str) -> Grouping:
    profile = selection.profile
    locations, events = selection.locations, profile.events
    if name in ("function", "line", "expression") and name not in locations.owners:
        cache = profile.cache if locations is profile.locations else {}
        if (name, "grouping") not in cache:
            cache[name, "grouping"] = _by_place(name, locations)
        grouping: Grouping = cache[name, "grouping"]
        return grouping
    if texts := {
        "name": locations.name,
        "zone": locations.name if profile.kind == "zones" else None,
        "file": locations.file,
        **locations.owners,
    }.get(name):
        if texts.names[0] != (no_row := locations.name.text(0)):
            texts = Category(texts.codes, [no_row, *texts.names[1:]])
        return _by_text(name, texts, True)
    if name == "process":
        labels = Category.of(source.label for source in profile.sources)
        return _by_text(name, Category(labels.codes[events.source], labels.names), False)
    if name == "label" and events.labels:
        sets = Category.of(", ".join(labels) or NO_LABEL for labels in events.labels.sets)
        return _by_text(name, Category(sets.codes[events.labels.codes], sets.names), False)
    return _by_text(name, events.categories[name], False)


def _by_text(name: str, texts: Category, of_locations: bool) -> Grouping:
    codes = texts.codes.astype(np.int32, copy=False)
    keys = Keys.named(Category(np.arange(len(texts.names), dtype=np.int32), texts.names))
    return Grouping(name, len(keys), keys, codes, of_locations)


def _by_place(name: str, locations: Locations) -> Grouping:
    # Where a location spans a whole function, its position tells namesakes in one file apart.
    is_function = locations.tag == Tag.FUNCTION
    has_span = is_function | (name == "expression") & (locations.line > 0)
    line = locations.line * (is_function | (name != "function"))
    if name == "function" and locations.function_line is not None:
        line = locations.function_line
    column = locations.column * has_span
    span = [line, column]
    if locations.end_line is not None:
        span += [locations.end_line * has_span, locations.end_column * has_span]
    if locations.characters:
        span += [offsets * is_function for offsets in locations.characters]
    codes, examples = number_rows(locations.name.codes, locations.file.codes, *span)
    names = locations.name.take(examples)
    if name == "expression":
        rows = examples.tolist()
        names = Category.of(locations.name.text(row) + _span(locations, row) for row in rows)
    keys = Keys(names, locations.file.take(examples), line[examples], column[examples])
    return Grouping(name, len(keys), keys, codes, True)


def _span(locations: Locations, row: int) -> str:
    """Several expressions can start at one place, so a row's name says how far its own goes."""
    if not locations.column[row] or locations.end_line is None:
        return ""
    more = locations.end_line.item(row) - locations.line.item(row)
    end = f"{locations.end_column[row]} of line +{more}" if more > 0 else locations.end_column[row]
    return f"{SPAN_MARK}{locations.column[row]}-{end}"

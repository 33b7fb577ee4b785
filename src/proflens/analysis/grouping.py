"""What a row of a report stands for: a function, a file, a thread and so on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from proflens.analysis.selection import Selection
from proflens.model.arrays import Indices, number_rows
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.tables import NO_STACK, Category, Locations, Tag

DEFAULT = "function"
NO_LABEL = "(no label)"

_SYNONYMS = {"method": "function", "domain": "thread"}


class Key(NamedTuple):
    name: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def order(self) -> tuple[str, str, int, int]:
        return self.name, self.file or "", self.line or 0, self.column or 0


class Grouping(NamedTuple):
    name: str
    size: int
    key: Callable[[int], Key]
    codes: Indices
    """The group of each location, or else of each event."""
    of_locations: bool
    """If so, group 0 takes the cost that has no location."""

    def of_visible_locations(self, selection: Selection) -> Indices:
        hidden = selection.hidden
        return self.codes if hidden is None else np.where(hidden, np.int32(0), self.codes)

    def of_events(self, selection: Selection) -> Indices:
        return self.codes.take(selection.innermost_of_event) if self.of_locations else self.codes


def grouping_names(profile: ProfileData) -> list[str]:
    events = profile.events
    return [
        *("function", "name", "line", "file"),
        *profile.locations.owners,
        *events.categories,
        "process",
        *(["label"] if events.labels else []),
    ]


def grouping_of(profile: ProfileData, name: str | None) -> Grouping:
    name = _SYNONYMS.get(name, name) if name else DEFAULT
    if name not in grouping_names(profile):
        names = ", ".join(grouping_names(profile))
        raise QueryError(f"this file cannot be grouped by {name!r}; use {names}")
    locations, events = profile.locations, profile.events
    if name in ("function", "line"):
        if (name, "grouping") not in profile.cache:
            profile.cache[name, "grouping"] = _by_place(name, locations)
        grouping: Grouping = profile.cache[name, "grouping"]
        return grouping
    if texts := {"name": locations.name, "file": locations.file, **locations.owners}.get(name):
        return _by_text(name, Category(texts.codes, [NO_STACK, *texts.names[1:]]), True)
    if name == "process":
        labels = Category.of(source.label for source in profile.sources)
        return _by_text(name, Category(labels.codes[events.source], labels.names), False)
    if name == "label" and events.labels:
        sets = Category.of(", ".join(labels) or NO_LABEL for labels in events.labels.sets)
        return _by_text(name, Category(sets.codes[events.labels.codes], sets.names), False)
    return _by_text(name, events.categories[name], False)


def _by_text(name: str, texts: Category, of_locations: bool) -> Grouping:
    codes = texts.codes.astype(np.int32, copy=False)
    return Grouping(name, len(texts.names), lambda g: Key(texts.names[g]), codes, of_locations)


def _by_place(name: str, locations: Locations) -> Grouping:
    # Where a location spans a whole function, its position tells namesakes in one file apart.
    is_function = locations.tag == Tag.FUNCTION
    line = locations.line * (is_function | (name == "line"))
    column = locations.column * is_function
    codes, examples = number_rows(locations.name.codes, locations.file.codes, line, column)

    def key(group: int) -> Key:
        row = int(examples[group])
        return Key(
            locations.name.text(row),
            locations.file.text(row) or None,
            int(line[row]) or None,
            int(column[row]) or None,
        )

    return Grouping(name, len(examples), key, codes, True)

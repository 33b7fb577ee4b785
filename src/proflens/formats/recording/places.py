"""The places of Python code that a recording's stacks are made of."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from proflens.formats.python import as_python
from proflens.formats.recording.process import require
from proflens.model.arrays import Indices
from proflens.model.places import Place, locations_of
from proflens.model.tables import Locations, Tag
from proflens.model.zones import text_of
from proflens.wire.container import PLACE


class CodePlace(NamedTuple):
    name: str
    file: str
    function_line: int
    line: int
    end_line: int
    column: int
    end_column: int


def read_places(data: bytes) -> list[CodePlace]:
    places, at = [], 0
    while at < len(data):
        require(at + PLACE.size <= len(data), "places")
        *position, name_size, file_size = PLACE.unpack_from(data, at)
        name_end = at + PLACE.size + name_size
        at = name_end + file_size
        require(at <= len(data), "places")
        name, file = data[name_end - name_size : name_end], data[name_end:at]
        places.append(CodePlace(text_of(name), text_of(file), *position))
    return places


class PlaceTable:
    """One table for the places of all processes."""

    def __init__(self) -> None:
        self._row_of: dict[CodePlace, int] = {}

    def rows(self, places: Iterable[CodePlace]) -> Indices:
        """For a process's places, after 0 for none."""
        known = self._row_of
        return np.array([0, *(known.setdefault(p, len(known) + 1) for p in places)], np.int32)

    def locations(self) -> Locations:
        places = list(self._row_of)
        locations = locations_of(
            [
                Place(p.name, p.file, p.line, p.column, p.end_line, p.end_column, _tag_of(p))
                for p in places
            ]
        )
        return replace(
            as_python(locations),
            function_line=np.array([0, *(p.function_line for p in places)]).astype(np.int32),
        )


def _tag_of(place: CodePlace) -> Tag:
    """py-spy knows only the line."""
    return Tag.EXPRESSION if place.function_line or place.end_line else Tag.LINE

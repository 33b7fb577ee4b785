"""The file that holds named series, and the viewer's charts of them. It is JSON."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, cast

import msgspec

from proflens.formats.small_file import read_small
from proflens.model.defaults import CATCH_ALL
from proflens.model.errors import QueryError
from proflens.model.filters import SPECS, Filters
from proflens.model.query import Query

VERSION = 1

# What `--series 'NAME: FILTERS'` would take for the start of the filters.
_OPTION_IN_NAME = re.compile(r"(^|[:=]\s*)-")

Colour = Annotated[str, msgspec.Meta(pattern="^#[0-9a-fA-F]{6}\\Z")]


class Series(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    filters: dict[str, Any]
    """The keywords of `Profile.where`."""
    colour: Colour | None = None

    def query(self, names_before: Collection[str] = ()) -> Query:
        """Refuses a series that could not also be given to `--series`."""
        if not self.name or self.name != usable_name(self.name):
            raise QueryError("a name must not be empty, have spaces around it or hold an option")
        if self.name == CATCH_ALL or self.name in names_before:
            raise QueryError(f"the name {self.name!r} is taken")
        for name, value in self.filters.items():
            repeats = name in SPECS and SPECS[name].syntax.repeats
            values = value if repeats and isinstance(value, list) else [value]
            if name in SPECS and not all(isinstance(each, str | bool) for each in values):
                raise QueryError(f"the value of {name!r} must be text in quotes, true or false")
        query = Query().where(self.filters)
        if not query.filters:
            raise QueryError("a series needs a filter")
        return query


class Chart(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    mode: Literal["stacked", "lines", "percent"] = "stacked"
    hidden: list[str] = []


class SeriesFile(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    series: list[Series]
    charts: list[Chart] = []

    def check(self) -> None:
        names: set[str] = set()
        for series in self.series:
            try:
                series.query(names)
            except QueryError as error:
                raise QueryError(f"series {series.name!r}: {error}") from None
            names.add(series.name)
        for chart in self.charts:
            if unknown := set(chart.hidden) - names - {CATCH_ALL}:
                raise QueryError(f"chart {chart.name!r} hides {min(unknown)!r}, which is no series")

    def followed_by(self, more: Mapping[str, Filters]) -> dict[str, Filters]:
        """Its series and then those, as `Profile.timeline` takes them."""
        own = {series.name: cast(Filters, series.filters) for series in self.series}
        if twice := own.keys() & more:
            raise QueryError(f"the series file already has a series {min(twice)!r}")
        return {**own, **more}

    def to_text(self) -> str:
        self.check()
        return msgspec.json.format(msgspec.json.encode(self)).decode() + "\n"


class _Versioned(msgspec.Struct):
    version: int


def usable_name(text: str) -> str:
    return _OPTION_IN_NAME.sub("\\1\N{MINUS SIGN}", text.strip())


def parse_series_file(content: bytes, name: str) -> SeriesFile:
    try:
        text = content.decode("utf-8-sig")
        # First, since a later version may have keys that this one does not know.
        if (version := msgspec.json.decode(text, type=_Versioned).version) != VERSION:
            raise QueryError(f"it has version {version}, and this proflens reads version {VERSION}")
        parsed = msgspec.json.decode(text, type=SeriesFile)
        parsed.check()
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, QueryError) as error:
        raise QueryError(f"cannot use {name} as a series file: {error}") from None
    return parsed


def read_series_file(path: str | os.PathLike[str]) -> SeriesFile:
    content = read_small(path, f"cannot use {path} as a series file: it is larger than 1 MiB")
    return parse_series_file(content, os.fspath(path))

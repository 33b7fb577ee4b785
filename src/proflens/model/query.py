"""What to measure, how to group it, and which events count."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from proflens.model.filters import Filter, make_filter, make_filters

_SYNONYMS = {"method": "function", "domain": "thread", "object-type": "type"}


class Query(NamedTuple):
    metric: str | None = None
    """None is the profile's default."""
    by: str | None = None
    """None is the analysis's default."""
    at: Filter | None = None
    """When the `live` metric is measured."""
    filters: tuple[Filter, ...] = ()
    """An event counts if it passes them all."""

    def where(self, filters: Mapping[str, object]) -> "Query":
        return self._replace(filters=(*self.filters, *make_filters(filters)))

    def measuring(self, metric: str | None, by: str | None = None, at: object = None) -> "Query":
        return self._replace(
            metric=metric,
            by=by and _SYNONYMS.get(by, by),
            at=None if at is None else make_filter("live_at", at, "--at"),
        )

    def without(self, *names: str) -> "Query":
        return self._replace(filters=tuple(f for f in self.filters if f.name not in names))

    def only(self, *names: str) -> "Query":
        return Query(filters=tuple(f for f in self.filters if f.name in names))

    def describe(self) -> tuple[str, ...]:
        """The filters as command-line options."""
        at = [f"--at {self.at.texts[0]}"] if self.at else []
        return (*at, *map(str, self.filters))

    def values_of(self, name: str) -> list[Any]:
        return [f.value for f in self.filters if f.name == name]

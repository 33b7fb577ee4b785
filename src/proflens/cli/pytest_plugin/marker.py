"""Reads what a test's marks ask for."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import pytest

from proflens.model.amounts import parse_count, parse_duration, parse_size
from proflens.model.errors import QueryError

MEMORY = ("peak", "allocated", "leak")
_KEYWORDS = (*MEMORY, "zones", "repeat", "warmup")
_STATISTICS = ("total", "mean", "median", "p95", "p99", "max")
_SMALLEST_LIMIT = 1024
_MOST_CALLS = 10**7


class ZoneLimit(NamedTuple):
    zone: str
    statistic: str
    most: int


class Limits(NamedTuple):
    memory: Mapping[str, int]
    zones: tuple[ZoneLimit, ...]
    repeat: int
    warmup: int


def limits_of(nearest_first: Iterable[pytest.Mark]) -> Limits:
    given: dict[str, object] = {}
    for mark in nearest_first:
        if mark.args:
            raise QueryError(f'the marker takes only keywords, as in peak="50MiB": {mark.args!r}')
        given = {**mark.kwargs, **given}
    if unknown := [keyword for keyword in given if keyword not in _KEYWORDS]:
        raise QueryError(f"the marker has no keyword {unknown[0]!r}; use {', '.join(_KEYWORDS)}")
    memory = {name: _parsed(name, _size, given[name]) for name in MEMORY if name in given}
    zones = tuple(_zone_limits(given["zones"])) if "zones" in given else ()
    if not (memory or zones):
        raise QueryError("the marker sets no limit; give peak, allocated, leak or zones")
    repeat = _parsed("repeat", _calls, given.get("repeat", 1))
    if not repeat:
        raise QueryError("repeat: it must be at least 1")
    warmup = _parsed("warmup", _calls, given.get("warmup", max(1, repeat // 10)))
    return Limits(memory, zones, repeat, warmup)


def _zone_limits(zones: object) -> Iterator[ZoneLimit]:
    if not (isinstance(zones, Mapping) and zones and all(isinstance(n, str) for n in zones)):
        raise QueryError(f'zones: {zones!r} is not names with times, such as {{"parse": "5ms"}}')
    for zone, limit in zones.items():
        times = limit if isinstance(limit, Mapping) else {"median": limit}
        if not times:
            raise QueryError(f"zone {zone!r} has no limit")
        for statistic, time in times.items():
            if statistic not in _STATISTICS:
                known = ", ".join(_STATISTICS)
                raise QueryError(f"zone {zone!r}: there is no statistic {statistic!r}; use {known}")
            yield ZoneLimit(zone, statistic, _parsed(f"zone {zone!r}", parse_duration, time))


def _size(value: object) -> int:
    if (size := parse_size(value)) < _SMALLEST_LIMIT:
        raise QueryError(
            f"{value!r} is less than sampling can resolve; the smallest limit is 1KiB, and a "
            "higher repeat shows a smaller leak"
        )
    return size


def _calls(value: object) -> int:
    if (calls := parse_count(value)) > _MOST_CALLS:
        raise QueryError(f"it must be at most {_MOST_CALLS:,}")
    return calls


def _parsed(subject: str, parse: Callable[[object], int], value: object) -> int:
    try:
        return parse(value)
    except QueryError as error:
        raise QueryError(f"{subject}: {error}") from None

"""A budget's rules: what to measure, and how much of it is allowed."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import NamedTuple

from proflens.model import amounts
from proflens.model.amounts import Share
from proflens.model.errors import QueryError
from proflens.model.filters import SPECS
from proflens.model.query import Query

KINDS = ("heap", "size", "samples", "zones")
LEAKS = "leaks"
DURATIONS = ("mean", "median", "p95", "p99", "max")
"""Metrics of how long each frame or zone took."""

_TEXTS = ("name", "kind", "metric", "by", "at", "max", "max_growth")
_KEYS = (*_TEXTS, "normalise", *(name.rstrip("_") for name in SPECS))
_SYNONYMS = {"normalize": "normalise", "frame": "frames", "warmup": "skip", "domain": "thread"}
_METRICS = {name: name for name in (LEAKS, *DURATIONS, "peak", "live", "allocated")} | {
    "leak": LEAKS,
    "p50": "median",
}


class Rule(NamedTuple):
    name: str
    query: Query
    kind: str | None
    max: str | None
    max_growth: str | None
    """The limits as they were typed: what they mean depends on the metric's unit."""
    normalise: bool


def rule_of(table: Mapping[str, object]) -> Rule:
    values: dict[str, object] = {}
    for typed, value in table.items():
        key = typed.replace("-", "_").rstrip("_")
        key = _SYNONYMS.get(key, key)
        if key not in _KEYS:
            close = get_close_matches(key.lower(), _KEYS, 1)
            hint = f"did you mean {close[0]}?" if close else f"the keys are {', '.join(_KEYS)}"
            raise QueryError(f"there is no key {typed!r}; {hint}")
        if key in values:
            raise QueryError(f"{key} is given twice")
        values[key] = _as_typed(key, value)
    name, kind, metric, by, at, most, growth = (_text(key, values.pop(key, None)) for key in _TEXTS)
    normalise = values.pop("normalise", False)
    if not isinstance(normalise, bool):
        raise QueryError("normalise must be true or false")
    if most is None and growth is None:
        raise QueryError("it has no limit; give it max or max_growth")
    kind = kind and kind.lower()
    if kind not in (None, *KINDS):
        raise QueryError(f"there is no kind {kind!r}; use {', '.join(KINDS)}")
    metric = metric and _METRICS.get(metric.lower(), metric)
    if at and metric in (LEAKS, *DURATIONS):
        raise QueryError(f"at makes no sense for {metric}; use from and until")
    if by and metric in DURATIONS:
        raise QueryError(f"by makes no sense for {metric}, which blames single frames or zones")
    if growth is not None and metric == LEAKS:
        raise QueryError("leaks are growth already; give the rule max = 0, or a size")
    if normalise and (growth is None or metric in DURATIONS):
        raise QueryError("normalise goes with max_growth of an amount")
    filters = {"from_" if key == "from" else key: value for key, value in values.items()}
    query = Query().where(filters).measuring(metric, by, at)
    name = name or " ".join((metric or "total", *query.describe()))
    return Rule(name, query, kind, most, growth, normalise)


def parse_limit(key: str, text: str, unit: str, is_duration: bool = False) -> Share | int:
    """A share, or an amount in `unit`."""
    text = re.sub(r"(?i)(per ?cent|pct)\Z", "%", text.strip())
    is_growth = key == "max_growth"
    if is_growth:
        text = text.removeprefix("+")
    try:
        if text.endswith("%"):
            return amounts.parse_share(text, is_open_ended=is_growth)
        if re.fullmatch(r"0*\.?0+", text):
            return 0
        if is_growth and re.fullmatch(r"[\d_.]+", text):
            raise QueryError(f"{text} is ambiguous; write a share such as '2%', or add a unit")
        if unit != "nanoseconds" and re.fullmatch(r"0*\.\d+", text):
            raise QueryError(f"{text} is less than one of the {unit}; a share is written as '10%'")
        if unit == "nanoseconds":
            is_rate = is_duration and not is_growth
            return (amounts.parse_frame_time if is_rate else amounts.parse_duration)(text)
        if unit == "bytes":
            return amounts.parse_size(text)
        return amounts.parse_tally(text, unit)
    except QueryError as error:
        is_other_unit = " is not a " in str(error) and re.fullmatch(r"[\d._ ]+[^\W\d]+", text)
        hint = "; to limit something else, give the rule a metric" if is_other_unit else ""
        raise QueryError(f"{key}: {error}{hint}") from None


def _as_typed(key: str, value: object) -> object:
    """A number is read as it would be on the command line, where a time needs its unit."""
    if isinstance(value, list | tuple) and value:
        return [_as_typed(key, each) for each in value]
    if isinstance(value, bool | str):
        return value
    if isinstance(value, int | float):
        return str(value)
    raise QueryError(f"{key} must be text in quotes, a number, true, false or a list of some")


def _text(key: str, value: object) -> str | None:
    if value is None or (isinstance(value, str) and value.strip()):
        return value and value.strip()
    raise QueryError(f"{key} must be one value, and not empty")

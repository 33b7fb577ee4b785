"""Amounts and ranges as people type them: 1.5s, 200 ms, 4KiB, 10MB, 5%, 1s..2s, >4KiB."""

import re
from collections.abc import Callable
from datetime import timedelta
from numbers import Integral
from typing import Generic, Literal, NamedTuple, TypeVar

from proflens.model.errors import QueryError

TimeText = str | int | timedelta
"""Text with a unit, or nanoseconds."""
SizeText = str | int
"""Text with a unit, or bytes."""

_AMOUNT = re.compile(r"(\d[\d_]*\.?\d*|\.\d+)(?:e([+-]?\d{1,2}))?\s*([^\W\d_]*|%)", re.IGNORECASE)
_COMPARISON = re.compile(r"(>=|<=|>|<|=)?(.*)", re.DOTALL)
_LONGEST_TEXT = 64
# Far past any real time or size, and small enough for a 64-bit column to compare with.
_LARGEST = 1 << 62

_NANOSECONDS = {
    spelling: nanoseconds
    for nanoseconds, spellings in {
        1: "ns nsec nanosecond",
        10**3: "us µs μs usec microsecond",
        10**6: "ms msec millisecond",
        10**9: "s sec second",
        60 * 10**9: "m min minute",
        3600 * 10**9: "h hr hour",
        86_400 * 10**9: "d day",
    }.items()
    for spelling in spellings.split()
}
_BYTES = {"": 1, "b": 1, "byte": 1} | {
    spelling: base**power
    for power, prefix in enumerate(("kilo", "mega", "giga", "tera"), 1)
    for base, spellings in (
        (1000, "{0}b {0}byte {1}byte"),
        (1024, "{0}i {0}ib {0}ibyte {1:.2}bibyte"),
    )
    for spelling in spellings.format(prefix[0], prefix).split()
}


class Share(NamedTuple):
    """A part of some whole, from 0 to 1."""

    fraction: float


Moment = int | Share | Literal["peak", "end"]
"""Nanoseconds from the start, a share of the profile's length, or a named instant."""

_Bound = TypeVar("_Bound")


class Range(NamedTuple, Generic[_Bound]):
    """From `low` up to `high`. A missing bound is no bound."""

    low: _Bound | None = None
    high: _Bound | None = None
    includes_low: bool = True
    includes_high: bool = False


def parse_size(value: object) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
        return min(int(value), _LARGEST)
    unit = _split(value, "a size such as 512, 4KiB or 10MB")[2]
    if f"{unit}b" in _BYTES and unit in tuple("kmgt"):
        letter = unit.upper()
        raise QueryError(
            f"{value!r} is ambiguous: write {letter}B (powers of 1000) or {letter}iB (of 1024)"
        )
    return _in_units(value, _BYTES, "a size such as 512, 4KiB or 10MB")


def parse_duration(value: object) -> int:
    expected = "a time such as 1.5s or 200ms"
    if isinstance(value, timedelta):
        value = value // timedelta(microseconds=1) * 1000
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 0:
        return min(int(value), _LARGEST)
    digits, _, unit = _split(value, expected)
    if not unit and digits:
        raise QueryError(f"{value!r} needs a unit, such as {value}s or {value}ms")
    return _in_units(value, {**_NANOSECONDS, "": 0}, expected)


def parse_count(value: object) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdecimal() and len(text) <= _LONGEST_TEXT):
        raise QueryError(f"{value!r} is not a whole number")
    return min(int(text), _LARGEST)


def parse_tally(value: object, unit: str) -> int:
    """A number of things, which may be followed by what they are: 1e6, or 500 samples."""
    units = dict.fromkeys(("", unit.lower(), unit.lower().removesuffix("s")), 1)
    return _in_units(value, units, f"a number of {unit}")


def parse_frame_time(value: object) -> int:
    """A time, or a rate such as 60fps."""
    if isinstance(value, str) and value.strip().lower().endswith(("fps", "hz")):
        digits, exponent, _ = _split(value, "a rate such as 60fps")
        value = min(round(1e9 / (digits * 10.0**exponent)), _LARGEST) if digits else 0
    if time := parse_duration(value):
        return time
    raise QueryError("a frame's time, and its rate, must be more than zero")


def parse_share(value: object, is_open_ended: bool = False) -> Share:
    digits, exponent, unit = _split(value, "a share such as 5%")
    fraction = float(f"{digits}e{exponent - 2}")
    if (unit != "%" and digits) or (fraction > 1 and not is_open_ended):
        raise QueryError(f"{value!r} is not a share from 0% to 100%")
    return Share(fraction)


def parse_moment(value: object) -> Moment:
    match value.strip().lower() if isinstance(value, str) else None:
        case "start":
            return 0
        case "peak":
            return "peak"
        case "end":
            return "end"
        case str(text) if text.endswith("%"):
            return parse_share(value)
    return parse_duration(value)


def parse_range(value: object, parse_bound: Callable[[object], _Bound]) -> Range[_Bound]:
    """Reads `A..B`, `A..`, `..B`, `>A`, `>=A`, `<B`, `<=B`, one exact amount, or a pair."""
    if isinstance(value, str) and ".." in value:
        value = tuple(side.strip() or None for side in re.split(r"\.{2,3}", value, maxsplit=1))
    if isinstance(value, tuple | list) and len(value) == 2:
        low, high = (None if side is None else parse_bound(side) for side in value)
        if isinstance(low, int) and isinstance(high, int) and low >= high:
            raise QueryError(f"the range from {value[0]} up to {value[1]} is empty")
        return Range(low, high)
    sign = None
    if isinstance(value, str) and (comparison := _COMPARISON.match(value.strip())):
        sign, value = comparison.groups()
    bound = parse_bound(value)
    if sign in (">", ">="):
        return Range(low=bound, includes_low=sign == ">=")
    if sign in ("<", "<="):
        return Range(high=bound, includes_high=sign == "<=")
    return Range(bound, bound, includes_high=True)


def _split(value: object, expected: str) -> tuple[int, int, str]:
    """An amount as digits times a power of ten, so that 0.1s is exact, and its unit."""
    text = str(value).strip()
    found = _AMOUNT.fullmatch(text) if len(text) <= _LONGEST_TEXT else None
    if not found:
        hint = " (a comma is ambiguous: write 1.5 or 1500)" if "," in text else ""
        raise QueryError(f"{value!r} is not {expected}{hint}")
    whole, _, decimals = found[1].replace("_", "").partition(".")
    return int(whole + decimals), int(found[2] or 0) - len(decimals), found[3].lower()


def _in_units(value: object, units: dict[str, int], expected: str) -> int:
    digits, exponent, unit = _split(value, expected)
    size = units.get(unit, units.get(unit.removesuffix("s")) if len(unit) > 2 else None)
    if size is None:
        raise QueryError(f"{value!r} is not {expected}")
    scaled: int = digits * size * 10 ** max(exponent, 0) // 10 ** max(-exponent, 0)
    return min(scaled, _LARGEST)

"""Amounts as people read them."""

import math

_BYTES = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
_WIDEST_ON_AXIS = 9
_TIMES = ((1, "ns"), (10**3, "µs"), (10**6, "ms"), (10**9, "s"))


def amount(value: float, unit: str) -> str:
    if unit == "bytes":
        return size(value)
    if unit == "nanoseconds":
        return duration(value)
    return f"{value:,}" if isinstance(value, int) else number(value, 3)


def number(value: float, digits: int = 6) -> str:
    """Every digit of the whole part, and decimals up to that many digits in all."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def on_axis(value: float, unit: str, span: float) -> str:
    """A plain number gets the digits that tell it from others on an axis of that span."""
    if unit != "number":
        return amount(value, unit)
    text = number(value, 3 + max(0, round(math.log10(abs(value) / span))) if value else 1)
    return text if len(text) <= _WIDEST_ON_AXIS else f"{value:.2g}"


def change(value: float, unit: str) -> str:
    return ("+" if value > 0 else "-" if value < 0 else "") + amount(abs(value), unit)


def size(value: float) -> str:
    for name in _BYTES:
        if abs(value) < 1023.5 or name == _BYTES[-1]:
            break
        value /= 1024
    return f"{value:.0f} B" if name == "B" else f"{_three_digits(value)} {name}"


def duration(nanoseconds: float) -> str:
    if nanoseconds < 0:
        return f"-{duration(-nanoseconds)}"
    if nanoseconds == 0:
        return "0 s"
    seconds = round(nanoseconds / 1e9)
    if seconds >= 100 * 3600:
        return f"{seconds // 86_400:,} d {seconds // 3600 % 24:02} h"
    if seconds >= 6000:
        return f"{seconds // 3600} h {seconds // 60 % 60:02} min"
    if seconds >= 100:
        return f"{seconds // 60} min {seconds % 60:02} s"
    scale, name = next((unit for unit in _TIMES if nanoseconds < 999.5 * unit[0]), _TIMES[-1])
    return f"{_three_digits(nanoseconds / scale)} {name}"


def percent(part: float, whole: float) -> str:
    if not part or not whole:
        return ""
    share = 100 * part / whole
    return "<0.1%" if abs(share) < 0.05 else f"{share:.1f}%"


def relative_change(old: float, new: float) -> str:
    if old == new:
        return ""
    if not old or not new:
        return "gone" if old else "new"
    return f"×{_three_digits(new / old)}" if new >= 10 * old else f"{100 * (new / old - 1):+.1f}%"


def error(standard_error: float | None, value: float) -> str:
    """A relative sampling error, to two digits at most. Nothing if there is none."""
    if not standard_error or not value:
        return ""
    share = 100 * standard_error / abs(value)
    return f"±{share:.0f}%" if share >= 9.5 else f"±{math.ceil(share * 10 - 1e-9) / 10:.1f}%"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _three_digits(value: float) -> str:
    return f"{value:.{2 if abs(value) < 9.995 else 1 if abs(value) < 99.95 else 0}f}"


def tick(nanoseconds: int, step: int) -> str:
    """A time on an axis, with every digit that tells it from its neighbours."""
    scale, name = next((unit for unit in _TIMES if step * 10 < 1000 * unit[0]), _TIMES[-1])
    if nanoseconds >= 10**9:
        scale, name = _TIMES[-1]
    return f"{nanoseconds / scale:.9f}".rstrip("0").rstrip(".") + f" {name}" * (nanoseconds > 0)

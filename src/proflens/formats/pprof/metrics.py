"""pprof's sample types as metrics."""

from typing import NamedTuple

from proflens.formats.pprof.messages import File
from proflens.formats.pprof.schema import Profile, ValueType
from proflens.model.profile import Metric, Noise

_TIMES = {
    "ns nanosecond": 1,
    "us µs μs microsecond": 10**3,
    "ms millisecond": 10**6,
    "s sec second": 10**9,
    "minute": 60 * 10**9,
    "hr hour": 3600 * 10**9,
}
_SIZES = ("b byte", "kb kbyte kilobyte", "mb mbyte megabyte", "gb gbyte gigabyte", "tb terabyte")
_UNITS = {
    **{name: ("nanoseconds", size) for names, size in _TIMES.items() for name in names.split()},
    **{name: ("bytes", 1024**n) for n, names in enumerate(_SIZES) for name in names.split()},
}
_MOST_IN_HEADLINE = 4


class SampleType(NamedTuple):
    name: str
    unit: str
    factor: int
    """From the file's unit to ours."""


def read_types(file: File, field: int) -> list[SampleType]:
    names, units = map(file.texts, file.all(field).scalars(ValueType.TYPE, ValueType.UNIT))
    types: dict[str, SampleType] = {}
    for index, (name, unit) in enumerate(zip(names, units, strict=True), 1):
        unit = "samples" if name == "samples" and unit in ("", "count") else unit or "count"
        known = _UNITS.get(unit.lower()) or _UNITS.get(unit.lower().removesuffix("s"))
        name = name or f"value_{index}"
        while name in types:
            name += f"_{index}"
        types[name] = SampleType(name, *(known or (unit, 1)))
    return list(types.values())


def read_period(file: File) -> tuple[int, SampleType]:
    """In our units; 0 if the file does not say."""
    *_, kind = SampleType("", "", 1), *read_types(file, Profile.PERIOD_TYPE)
    return max(file.number(Profile.PERIOD), 0) * kind.factor, kind


def metrics_of(
    file: File, types: list[SampleType], period: int, period_type: SampleType
) -> tuple[Metric, ...]:
    named = file.text(Profile.DEFAULT_SAMPLE_TYPE)
    default = next((each for each in types if each.name == named), types[-1])
    metrics = []
    for index, (name, unit, _) in enumerate(sorted(types, key=lambda each: each != default)):
        # A count of objects is scaled by a factor of its own for each size, so it has no quantum.
        is_periods = period > 1 and unit == period_type.unit and unit in ("nanoseconds", "bytes")
        is_sampled = is_periods or (period > 0 and unit == "samples")
        metrics.append(
            Metric(
                name,
                unit,
                Noise.SAMPLED if is_sampled else Noise.UNKNOWN,
                weight=name,
                scaled=False,
                in_headline=index < _MOST_IN_HEADLINE,
                quantum=period if is_periods else 1,
            )
        )
    return tuple(metrics)

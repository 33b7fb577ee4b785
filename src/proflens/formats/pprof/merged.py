"""What a merged profile adds to pprof, in fields that other readers pass over.

docs/merging.md describes them. Files of every earlier version must go on opening.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec
import numpy as np

from proflens.formats import json_input
from proflens.formats.pprof.locations import Calls
from proflens.formats.pprof.messages import File, Messages
from proflens.formats.pprof.schema import Profile, Sample
from proflens.model import location_columns
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.errors import InputError
from proflens.model.merged import Merged, variance_columns
from proflens.model.profile import ProfileData
from proflens.model.size import FIRST_NAMES
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import Category, Events, LabelSets, Locations, Stacks, Tag

VERSION = 1

_WHAT = "a merged profile"
_Code = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Number = Annotated[int, msgspec.Meta(ge=-1, lt=2**31)]


@dataclass
class _Versioned:
    proflens_merge: int


@dataclass
class _Texts:
    names: list[str]
    codes: list[_Code]


@dataclass
class _Heading(_Versioned):
    merged: Merged
    location_texts: dict[str, _Texts]
    location_numbers: dict[str, list[_Number]]
    label_sets: list[tuple[str, ...]] | None
    categories: dict[str, list[str]]


def heading_of(profile: ProfileData, merged: Merged) -> bytes:
    texts = location_columns.text_columns(profile.locations)
    numbers = location_columns.number_columns(profile.locations)
    labels = profile.events.labels
    heading = _Heading(
        VERSION,
        merged,
        {key: _Texts(list(names), codes.tolist()) for key, (codes, names) in texts.items()},
        {key: column.astype(np.int32).tolist() for key, column in numbers.items()},
        list(labels.sets) if labels else None,
        {key: list(each.names) for key, each in profile.events.categories.items()},
    )
    return msgspec.json.encode(heading)


def sample_columns(profile: ProfileData, sample: Indices, examples: Indices) -> list[Any]:
    """Each sample's set of labels, its categories, and the variances of its values."""
    events = profile.events
    contexts = [each.codes for each in (events.labels, *events.categories.values()) if each]
    variances = [events.weights[name] for m in profile.metrics for name in m.variance or ()]
    return [
        *(codes[examples] for codes in contexts),
        *(sum_by(sample, column, len(examples)) for column in variances),
    ]


def read_merged(
    file: File,
    samples: Messages,
    weights: dict[str, Integers],
    read_stacks: Callable[[Calls, Indices], tuple[Stacks, Indices]],
) -> ProfileData:
    heading = _read_heading(file)
    merged, locations = heading.merged, _locations(heading)
    tallies = merged.named_tallies()
    _require(tallies.keys() == weights.keys(), "its metrics are not its sample types")
    sampled = [name for name in weights if tallies[name].noise == "sampled"]
    tables: list[Sequence[object]] = [*heading.categories.values()]
    tables[:0] = [] if heading.label_sets is None else [heading.label_sets]
    width = len(tables) + 2 * len(sampled)
    ends, numbers = samples.repeated(Sample.MERGED)
    is_whole = np.all(np.diff(ends, prepend=0) == width) and numbers.min(initial=0) >= 0
    _require(is_whole, "a sample is incomplete")
    columns = iter(numbers.reshape(len(samples), width).T)
    codes = [_checked(next(columns), table) for table in tables]
    for name in sampled:
        for key in variance_columns(name):
            weights[key] = next(columns).copy()
            _require(weights[key].sum(dtype=np.float64) < 2**63, "a variance is too large")
    labels = None if heading.label_sets is None else LabelSets(codes.pop(0), heading.label_sets)
    categories = dict(
        zip(heading.categories, map(Category, codes, heading.categories.values()), strict=True)
    )
    calls = _calls(file, len(locations))
    stacks, nodes = read_stacks(calls, constant(-1, len(calls.depth)))
    events = Events(nodes, weights, constant(0, len(nodes)), labels=labels, categories=categories)
    profile = merged.profile(locations, stacks, events)
    default = file.text(Profile.DEFAULT_SAMPLE_TYPE)
    return replace(
        profile,
        metrics=tuple(sorted(profile.metrics, key=lambda metric: metric.name != default)),
        problems=(*file.problems.summary(), *profile.problems),
        stable_names=_stable_names(merged, locations),
    )


def _read_heading(file: File) -> _Heading:
    found = file.all(Profile.MERGED)
    data = found.data[found.start[0] : found.stop[0]]
    version = json_input.decode(data, _Versioned, _WHAT).proflens_merge
    if version != VERSION:
        raise InputError(f"this is version {version} of merged profiles; upgrade proflens")
    heading: _Heading = json_input.decode(data, _Heading, _WHAT)
    _require(heading.merged.is_in_range(), "a number is out of range")
    return heading


def _locations(heading: _Heading) -> Locations:
    numbers = {key: np.array(each, np.int32) for key, each in heading.location_numbers.items()}
    texts = {
        key: np.array(each.names, object)[_checked(np.array(each.codes), each.names)].tolist()
        for key, each in heading.location_texts.items()
    }
    lengths = {len(column) for column in (*numbers.values(), *texts.values())}
    is_units = "unit_name" in texts
    needed = [*location_columns.NEEDED_TEXTS, *[f"{location_columns.OWNER}package"] * is_units]
    _require(
        texts.keys() >= set(needed)
        and numbers.keys() >= set(location_columns.NEEDED_NUMBERS)
        and len(lengths) == 1
        and min(lengths) >= (len(FIRST_NAMES) if is_units else 1),
        "its table of locations is incomplete",
    )
    _checked(numbers["tag"], list(Tag))
    return location_columns.locations_from(texts, numbers)


def _calls(file: File, count: int) -> Calls:
    """The id of a location is its row plus 1."""
    (ids,) = file.all(Profile.LOCATION).scalars(1)
    _require(np.all((ids > 1) & (ids <= count)), "a location is not in its table")
    places = np.append(np.sort(ids) - 1, 0).astype(np.int32)
    # One that is not defined stands for no call at all.
    return Calls(places, np.arange(len(places), dtype=np.int32), (places > 0).astype(np.int32))


def _stable_names(merged: Merged, locations: Locations) -> Any:
    if locations.unit_names is not None:
        from proflens.formats.dart import names

        return names.stable_names
    if "folded" in merged.formats:
        from proflens.formats.folded import frames

        return frames.stable_names
    return None


def _checked(codes: Any, table: Sequence[object]) -> Indices:
    _require(np.all((codes >= 0) & (codes < len(table))), "an index is out of range")
    checked: Indices = codes.astype(np.int32)
    return checked


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise InputError(f"this merged profile is damaged: {otherwise}")

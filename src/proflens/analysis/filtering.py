"""What each filter means."""

import dataclasses
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import numpy as np

from proflens.analysis import moments
from proflens.analysis.idle import idle_events
from proflens.analysis.matching import (
    match_category,
    match_labels,
    match_locations,
    match_stacks,
    match_texts,
)
from proflens.analysis.moments import period_of, time_of
from proflens.analysis.recent import Recent
from proflens.model.amounts import Moment, Range
from proflens.model.arrays import Indices, Integers, Mask
from proflens.model.errors import QueryError
from proflens.model.filters import SPECS, Filter, flag_of
from proflens.model.levels import lives_of
from proflens.model.patterns import Pattern, Sequence
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.samples import INTERPRETED_TIERS, UNKNOWN_TIER
from proflens.model.tables import Category, LabelSets, Locations

_STACK_MATCHES = Recent("stack matches", 4)
HIDING = ("hide", "mine", "own")
SETTINGS = (*HIDING, "group", "frame_zone", "frame_level")
"""These change how events are seen, not which ones count."""


def hidden_locations(locations: Locations, query: Query) -> Mask | None:
    hidden = np.zeros(len(locations), np.bool_)
    for patterns in query.values_of("hide"):
        hidden |= match_locations(locations, patterns)
    if own := [pattern for patterns in query.values_of("own") for pattern in patterns]:
        hidden |= ~match_locations(locations, own)
    elif query.values_of("mine"):
        hidden |= locations.is_library
    hidden[0] = False
    return hidden if hidden.any() else None


def renamed_locations(profile: ProfileData, query: Query) -> Locations:
    """Those that match a `--group` are named after the first such pattern, and have no place."""
    locations = profile.locations
    patterns = [pattern for patterns in query.values_of("group") for pattern in patterns]
    if not patterns:
        return locations
    names = Category.of([*locations.name.names, *(pattern.text for pattern in patterns)])
    files = Category.of([*locations.file.names, ""])
    codes, is_kept = locations.name.codes.astype(np.int32), np.ones(len(locations), np.bool_)
    for index, pattern in enumerate(patterns, len(locations.name.names)):
        matches = match_locations(locations, [pattern]) & is_kept
        codes[matches], is_kept[matches] = index, False
    starts = locations.function_line
    return dataclasses.replace(
        locations,
        name=Category(names.codes[codes], names.names),
        file=Category(files.codes[np.where(is_kept, locations.file.codes, -1)], files.names),
        line=locations.line * is_kept,
        column=locations.column * is_kept,
        function_line=None if starts is None else starts * is_kept,
    )


def check_usable(profile: ProfileData, filters: Iterable[Filter]) -> None:
    usable = usable_filters(profile)
    for chosen in filters:
        if chosen.name not in usable:
            raise QueryError(
                f"{flag_of(chosen.name)} makes no sense for this file; its filters are "
                + ", ".join(map(flag_of, usable))
            )


def passing_events(profile: ProfileData, chosen: Filter, innermost: Callable[[], Indices]) -> Mask:
    """`innermost` gives each event's last visible location."""
    if chosen.name == "where":
        return match_locations(profile.locations, chosen.value).take(innermost())
    test = partial(_TESTS[chosen.name], profile, chosen.value)
    is_slow = chosen.name in ("focus", "ignore", "stack", "ignore_stack")
    return _STACK_MATCHES.get(profile, chosen, test) if is_slow else test()


def usable_filters(profile: ProfileData) -> list[str]:
    events = profile.events
    has_column = {
        "thread": "thread" in events.categories,
        "zone": profile.kind == "zones" or "zone" in events.categories,
        "label ignore_label": events.labels is not None,
        "from_ until": profile.with_times().events.start is not None,
        "allocated collected live_at live_throughout live_during lifetime": (
            events.end_order is not None
        ),
        "size": "size" in events.quantities,
        "heap": "heap" in events.categories,
        "promoted": "promoted" in events.milestones,
        "tier": "tier" in events.categories,
        "idle": profile.kind in ("samples", "zones"),
        "group": profile.locations.unit_names is None,
        "frames skip frame_zone frame_level": (
            "zones" in (profile.parts or [profile.kind]) and not profile.merged
        ),
    }
    unusable = {name for names, has in has_column.items() if not has for name in names.split()}
    return [name for name in SPECS if name not in unusable]


def _each_stack(profile: ProfileData, sequences: tuple[Sequence, ...]) -> Mask:
    return reduce(np.logical_and, (match_stacks(profile, s) for s in sequences))


def _no_stack(profile: ProfileData, sequences: tuple[Sequence, ...]) -> Mask:
    return reduce(np.logical_and, (~match_stacks(profile, s) for s in sequences))


def _anywhere(patterns: tuple[Pattern, ...]) -> tuple[Sequence, ...]:
    return tuple(map(Sequence.anywhere, patterns))


def _labelled(profile: ProfileData, sequences: tuple[Sequence, ...]) -> list[Mask]:
    labels = profile.events.labels
    assert isinstance(labels, LabelSets)
    return [match_labels(labels, sequence) for sequence in sequences]


def _in_zones(profile: ProfileData, patterns: tuple[Pattern, ...]) -> Mask:
    if profile.kind == "zones":
        return _each_stack(profile, _anywhere(patterns))
    if profile.merged and (labels := profile.events.labels):
        labels = profile.merged.without_inputs(labels)
        profile = dataclasses.replace(
            profile, events=dataclasses.replace(profile.events, labels=labels)
        )
    return reduce(np.logical_and, _labelled(profile, _anywhere(patterns)))


def _process(profile: ProfileData, patterns: tuple[Pattern, ...]) -> Mask:
    labels = [source.label for source in profile.sources]
    return match_texts(labels, patterns)[profile.events.source]


def _live_throughout(profile: ProfileData, bounds: Range[Moment]) -> Mask:
    lives, period = lives_of(profile), period_of(profile, bounds)
    return (lives.start <= period.start) & (lives.end >= period.stop)


def _live_during(profile: ProfileData, bounds: Range[Moment]) -> Mask:
    lives, period = lives_of(profile), period_of(profile, bounds)
    return (lives.start < period.stop) & (lives.end > period.start)


def lifetimes_of(profile: ProfileData) -> Integers:
    """A block that was never collected counts as living to the end."""
    lives = lives_of(profile)
    lifetimes: Integers = np.minimum(lives.end, profile.duration or 0)
    lifetimes -= lives.start
    return lifetimes


def _promoted(profile: ProfileData, wanted: bool) -> Mask:
    is_promoted = profile.events.milestones["promoted"].is_reached(len(profile.events))
    return is_promoted if wanted else ~is_promoted


def in_heaps(profile: ProfileData, lists: tuple[tuple[str, ...], ...]) -> Mask:
    heap = profile.events.categories["heap"]
    known = [*heap.names, *(["promoted"] if "promoted" in profile.events.milestones else [])]
    passes = np.zeros(len(heap.codes), np.bool_)
    for name in {name for names in lists for name in names}:
        if name not in known:
            raise QueryError(f"--heap: this file has no heap {name!r}; use {', '.join(known)}")
        passes |= (
            _promoted(profile, True) if name == "promoted" else heap.codes == known.index(name)
        )
    return passes


def _in_tiers(profile: ProfileData, lists: tuple[tuple[str, ...], ...]) -> Mask:
    tier = profile.events.categories["tier"]
    meanings = {name: [name] for name in tier.names} | {
        "interpreted": [*INTERPRETED_TIERS],
        "compiled": [n for n in tier.names if n not in (*INTERPRETED_TIERS, UNKNOWN_TIER)],
    }
    asked = [name for names in lists for name in names]
    for name in asked:
        if name not in meanings and not (name.isdecimal() and "0" in meanings):
            raise QueryError(f"--tier: this file has no tier {name!r}; use {', '.join(meanings)}")
    return tier.is_any(*(meant for name in asked for meant in meanings.get(name, ())))


_TESTS: dict[str, Callable[[ProfileData, Any], Mask]] = {
    "focus": lambda p, patterns: _each_stack(p, _anywhere(patterns)),
    "ignore": lambda p, patterns: _no_stack(p, _anywhere(patterns)),
    "stack": _each_stack,
    "ignore_stack": _no_stack,
    "thread": lambda p, patterns: match_category(p.events.categories["thread"], patterns),
    "process": _process,
    "zone": _in_zones,
    "label": lambda p, sequences: reduce(np.logical_and, _labelled(p, sequences)),
    "ignore_label": lambda p, sequences: ~reduce(np.logical_or, _labelled(p, sequences)),
    "from_": lambda p, moment: p.starts() >= time_of(p, moment),
    "until": lambda p, moment: p.starts() < time_of(p, moment),
    "allocated": lambda p, bounds: period_of(p, bounds).holds(p.starts()),
    "collected": lambda p, bounds: period_of(p, bounds).holds(lives_of(p).end),
    "live_at": moments.live_at,
    "live_throughout": _live_throughout,
    "live_during": _live_during,
    "size": lambda p, bounds: period_of(p, bounds).holds(p.events.quantities["size"]),
    "lifetime": lambda p, bounds: period_of(p, bounds).holds(lifetimes_of(p)),
    "heap": in_heaps,
    "tier": _in_tiers,
    "idle": lambda p, wanted: idle_events(p) == wanted,
    "promoted": _promoted,
}

"""Adds profiles up, one at a time, in memory that grows with their distinct stacks."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.excerpt import stack_excerpt
from proflens.analysis.selection import Selection
from proflens.model import location_columns, variance
from proflens.model.arrays import Floats, Indices, Integers, constant, number_rows
from proflens.model.errors import LimitError, QueryError
from proflens.model.limits import MOST_METRICS
from proflens.model.location_columns import CHARACTERS, OWNER
from proflens.model.merged import INPUT, SKIPPED, Kind, Merged, Tally, variance_columns
from proflens.model.problems import Problem
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.query import Query
from proflens.model.rows_kernel import RowTable
from proflens.model.samples import UNKNOWN_TIER, tier_order
from proflens.model.size import FIRST_NAMES, OTHER
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import NO_STACK, Category, Events, LabelSets, Locations, Stacks, Tag
from proflens.model.totals import whole_numbers
from proflens.model.vocabulary import Examiner

_CATEGORY = "category:"
# These change with every run, so with them a sum would grow with every input.
_THREAD_IDS = re.compile(r" \(\d+\)| in pid \d+( \(#\d+\))?")
_LARGEST = 0.99 * 2.0**63


class Sum:
    """Amounts are integers and the result is sorted, so the order of adding leaves no trace."""

    def __init__(self) -> None:
        self._merged: Merged | None = None
        self._first_name = ""
        self._problems: list[Problem] = []
        self._stable_names: Any = None
        self._texts: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self._label_sets: dict[tuple[str, ...], int] = defaultdict(count(1).__next__, {(): 0})
        self._category_names: dict[str, set[str]] = defaultdict(set)
        self._text_columns: set[str] = set()
        self._coders: dict[str, Examiner] = defaultdict(lambda: Examiner(self._codes))
        self._locations, self._events, self._stacks = RowTable(), RowTable(), StackBuilder()
        self._amounts: dict[tuple[str, str, int], Integers] = {}
        """By a metric's name and unit: 0 is its value, and 1 and 2 are its variance."""
        self._sizes: dict[tuple[str, str, int], float] = defaultdict(float)

    def add(self, profile: ProfileData, query: Query, name: str, is_labelled: bool = False) -> None:
        name = _storable(name)
        self._note(profile, query, name)
        if query.filters or profile.zones or any(metric.only for metric in profile.metrics):
            plain = replace(profile, timed_events=None, tier_totals=None)
            try:
                profile = stack_excerpt(Selection(plain, query), every_metric=True)
            except QueryError as error:
                raise QueryError(f"{name}: {error}") from None
        rows, amounts = _amounts(profile)
        events, stacks = profile.events, profile.stacks
        location = self._add_locations(profile.locations).take(stacks.location)
        roots = constant(0, len(rows))
        nodes = self._stacks.add_from_tree(stacks.parent, location, events.stack[rows], roots)
        keys = {"stack": nodes} | self._contexts(events, rows, name if is_labelled else None)
        self._add_amounts(self._events.number(keys), amounts)

    def skip(self, message: str) -> None:
        self._problems.append(Problem(SKIPPED, _storable(f"skipped {message}")))

    def absorb(self, other: "Subtotal") -> None:
        profile, problems = other
        self._problems += problems
        if profile:
            self.add(profile, Query(), profile.name)

    def subtotal(self) -> "Subtotal":
        """For another `Sum` to absorb. This one is used up."""
        if self._merged is None:
            return None, self._problems
        return replace(self._profile(self._merged), name=self._first_name), self._problems

    def result(self) -> ProfileData:
        """This sum is used up."""
        problems = tuple(sorted(self._problems, key=lambda each: (*each[:2], each.occurrences)))
        if self._merged is None:
            raise QueryError(f"none of the inputs could be read; {problems[0].message}")
        merged = replace(self._merged, problems=problems)
        if all(tally.inputs < merged.inputs for tally in merged.tallies):
            have = (f"{t.name} ({t.unit}) in {t.inputs:,}" for t in merged.tallies)
            raise QueryError(f"no metric is in all {merged.inputs:,} inputs: {', '.join(have)}")
        return self._profile(merged)

    def _note(self, profile: ProfileData, query: Query, name: str) -> None:
        own = profile.merged or _described(profile)
        inherited = set(own.shown_problems() if profile.merged else ())
        self._problems += own.problems
        self._problems += (
            Problem(p.code, _storable(f"{name}: {p.message}"), occurrences=p.occurrences)
            for p in profile.problems
            if p not in inherited
        )
        filters = {*own.filters, *map(_storable, query.describe())}
        own = replace(own, filters=tuple(sorted(filters)), problems=())
        self._stable_names = self._stable_names or profile.stable_names
        if self._merged is None:
            self._merged, self._first_name = own, name
            return
        known, first = self._merged, self._first_name
        if own.kind != known.kind:
            raise QueryError(
                f"only profiles of one kind can be merged: {first} is of {known.kind}, "
                f"but {name} of {own.kind}"
            )
        if own.measures != known.measures:
            raise QueryError(
                f"these cannot be merged: {first} counts {known.measures}, "
                f"but {name} {own.measures}"
            )
        self._merged = known.plus(own)
        if len(self._merged.tallies) > MOST_METRICS:
            raise LimitError(f"with {name}, the sum would have over {MOST_METRICS:,} metrics")

    def _codes(self, texts: Sequence[str]) -> Indices:
        return np.fromiter(map(self._texts.__getitem__, texts), np.int32, len(texts))

    def _add_locations(self, locations: Locations) -> Indices:
        """Each column is kept so that 0 means what its absence does. Row 0 is all zeros."""
        texts = location_columns.text_columns(locations)
        self._text_columns.update(texts)
        # Even one with no name and no place is not row 0.
        columns: dict[str, NDArray[Any]] = {"#real": constant(1, len(locations))}
        for key, (codes, names) in texts.items():
            column = self._coders[key](names).take(codes)
            if key == f"{OWNER}name":
                column *= column != columns["name"]
            elif key.startswith(OWNER):
                column *= codes != codes[0]
            columns[key] = column
        columns |= location_columns.number_columns(locations)
        if locations.function_line is not None:
            columns["function_line"] = locations.function_line - _usual_function_line(columns)
        columns |= {key: columns[key] + 1 for key in CHARACTERS if key in columns}
        if locations.unit_names is not None:
            # Every tree of units starts with the same ones, which must stay first.
            columns["#first"] = np.minimum(np.arange(len(locations)) - len(FIRST_NAMES), 0)
        if not len(self._locations):
            self._locations.number({"name": constant(0, 1)})
        codes = self._locations.number({key: column[1:] for key, column in columns.items()})
        return np.append(np.int32(0), codes)

    def _contexts(self, events: Events, rows: Indices, label: str | None) -> dict[str, Indices]:
        """The labels and categories of these events. One that has an input already keeps it."""
        categories, labels = dict(events.categories), events.labels
        if label is not None:
            codes, names = categories.get(INPUT) or Category.constant(label, len(events))
            categories[INPUT] = Category(codes, [label if n == _none(INPUT) else n for n in names])
            codes, sets = labels or LabelSets(constant(0, len(events)), [()])
            key = f"{INPUT}="
            is_known = INPUT in events.categories
            sets = [
                each if is_known and each and each[-1].startswith(key) else (*each, key + label)
                for each in sets
            ]
            labels = LabelSets(codes, sets)
        columns = {}
        if labels:
            numbers = np.fromiter(map(self._label_sets.__getitem__, labels.sets), np.int32)
            columns["labels"] = numbers[labels.codes[rows]]
        for key, (codes, names) in categories.items():
            if key == "thread":
                names = [_THREAD_IDS.sub("", text) for text in names]
            names = ["" if text == _none(key) else text for text in names]
            self._category_names[key].update(filter(None, names))
            columns[_CATEGORY + key] = self._codes(names)[codes[rows]]
        return columns

    def _add_amounts(self, rows: Indices, amounts: dict[tuple[str, str, int], Integers]) -> None:
        for key, column in amounts.items():
            self._sizes[key] += _size_of(column) if key[2] < 2 else 0
            _check_size(self._sizes[key], key[0])
            np.add.at(self._column(key), rows, column)

    def _column(self, key: tuple[str, str, int]) -> Integers:
        column = self._amounts.get(key, np.zeros(0, np.int64))
        if len(column) < len(self._events):
            longer = self._amounts[key] = np.zeros(2 * len(self._events), np.int64)
            longer[: len(column)] = column
            return longer
        return column

    def _profile(self, merged: Merged) -> ProfileData:
        texts = np.array(list(self._texts), object)
        rank = _ranks(list(self._texts))
        parent, location = self._stacks.in_order_made()
        locations, new_location = self._sorted_locations(location, texts, rank, merged.kind)
        keys = self._events.columns()
        stacks, nodes = _sorted_stacks(parent, new_location[location], keys["stack"])
        labels = None
        if "labels" in keys:
            sets = list(self._label_sets)
            codes, examples = number_rows(_ranks(sets)[keys["labels"]])
            labels = LabelSets(codes, [sets[each] for each in keys["labels"][examples].tolist()])
        categories = {
            key: self._sorted_category(key, keys[_CATEGORY + key])
            for key in sorted(self._category_names)
        }
        weights = {}
        for name, tally in merged.named_tallies().items():
            value, high, low = (
                self._column((tally.name, tally.unit, part))[: len(nodes)] for part in range(3)
            )
            weights[name] = value
            if tally.noise == "sampled":
                weights |= zip(variance_columns(name), variance.carried(high, low), strict=True)
        events = Events(
            nodes, weights, constant(0, len(nodes)), labels=labels, categories=categories
        )
        contexts = [each.codes for each in (labels, *categories.values()) if each]
        events = events.take(np.lexsort([*contexts[::-1], nodes]))
        return replace(merged.profile(locations, stacks, events), stable_names=self._stable_names)

    def _sorted_locations(
        self, used: Indices, texts: NDArray[Any], rank: Indices, kind: Kind
    ) -> tuple[Locations, Indices]:
        columns = dict(sorted(self._locations.columns().items()))
        is_used = np.zeros(len(self._locations), np.bool_)
        is_used[used] = True
        is_used |= columns.get("#first", 0) != 0
        rows = np.flatnonzero(is_used)[1:]
        keys = [(rank[c] if key in self._text_columns else c)[rows] for key, c in columns.items()]
        rows = np.append(0, rows[np.lexsort(keys[::-1])])
        new_row = np.zeros(len(is_used), np.int32)
        new_row[rows] = np.arange(len(rows))

        numbers = {key: column[rows] for key, column in columns.items()}
        del numbers["#real"]
        is_units = numbers.pop("#first", None) is not None
        spelt = {key: texts[numbers.pop(key)] for key in sorted(self._text_columns)}
        spelt["name"][0] = OTHER if kind == "size" else NO_STACK
        for key, column in spelt.items():
            if key == f"{OWNER}name":
                spelt[key] = np.where(column == "", spelt["name"], column)
            elif is_units and key.startswith(OWNER):
                column[column == ""] = OTHER
        if is_units:
            spelt["unit_name"][0], numbers["tag"][0] = OTHER, Tag.LIBRARY
        if "function_line" in numbers:
            numbers["function_line"] += _usual_function_line(numbers)
        numbers |= {key: numbers[key] - 1 for key in CHARACTERS if key in numbers}
        listed = {key: column.tolist() for key, column in spelt.items()}
        return location_columns.locations_from(listed, numbers), new_row

    def _sorted_category(self, key: str, codes: Indices) -> Category:
        order: Callable[[str], Any] = tier_order if key == "tier" else str
        names = sorted(self._category_names[key], key=order)
        new_code = np.full(len(self._texts), len(names), np.int32)
        new_code[self._codes(names)] = np.arange(len(names))
        return Category(new_code[codes], names if names and codes.all() else [*names, _none(key)])


Subtotal = tuple[ProfileData | None, list[Problem]]
"""A sum of some of the inputs, unless they were all skipped, and their problems."""


def _described(profile: ProfileData) -> Merged:
    tallies = []
    periods: list[float] = []
    for position, metric in enumerate(profile.metrics):
        is_sampled = metric.noise == Noise.SAMPLED
        quanta = [float(s * metric.quantum) for s in _scales(profile, metric) if is_sampled]
        if metric.unit != "samples":
            periods = periods or quanta
        # A sum has no frames whose times could vary.
        noise = Noise.UNKNOWN if metric.noise == Noise.FRAMES else metric.noise
        tallies.append(
            Tally(
                metric.name,
                metric.unit,
                1,
                position,
                cast(Any, noise.value),
                min(quanta, default=0.0),
                max(quanta, default=0.0),
                metric.in_headline,
                metric.is_inherited,
                metric.is_floor,
                metric.groupings or (),
            )
        )
    # The period that a sampler was given is steadier than the one that it kept.
    if isinstance(period := profile.details.get("period"), int | float) and period > 1:
        periods = [float(period)]
    return Merged(
        cast(Kind, profile.kind),
        profile.measures,
        1,
        (profile.format,),
        (),
        tuple(sorted(tallies, key=lambda each: (each.name, each.unit))),
        min(int(profile.duration or 0), 2**63 - 1),
        int(profile.clock_origin or 0) or None,
        float(min((source.scale for source in profile.sources), default=1)),
        (min(periods), max(periods)) if periods else (),
    )


def _amounts(profile: ProfileData) -> tuple[Indices, dict[tuple[str, str, int], Any]]:
    """An event for each stack and context that has a cost, and their amounts in whole units."""
    events = profile.events
    amounts: dict[tuple[str, str, int], Any] = {}
    if profile.merged:
        tallies = profile.merged.named_tallies()
        for metric in profile.metrics:
            tally = tallies[metric.name]
            for part, column in enumerate((metric.weight, *(metric.variance or ()))):
                amounts[tally.name, tally.unit, part] = events.weights[column]
        return np.arange(len(events), dtype=np.int32), amounts

    keys: dict[str, Any] = {"stack": events.stack, "source": events.source}
    keys |= {_CATEGORY + key: each.codes for key, each in events.categories.items()}
    if events.labels:
        keys["labels"] = events.labels.codes
    table = RowTable()
    group = table.number(keys)
    rows = np.empty(len(table), np.int32)
    rows[group] = np.arange(len(group), dtype=np.int32)
    sums = {m.weight: sum_by(group, events.weights[m.weight], len(rows)) for m in profile.metrics}
    has_cost = np.flatnonzero(np.any(list(sums.values()), axis=0))
    rows = rows[has_cost]
    source = events.source[rows]
    rates = np.array([each.sample_rate or 0 for each in profile.sources], np.float64)[source]
    for metric in profile.metrics:
        weights, key = sums[metric.weight][has_cost], (metric.name, metric.unit)
        scales = np.array(_scales(profile, metric))[source]
        sizes: Floats = np.abs(weights, dtype=np.float64) * scales
        _check_size(sizes.sum(), metric.name)
        amounts[*key, 0] = whole_numbers(weights * scales)
        if metric.noise == Noise.SAMPLED:
            spread = sizes * scales * (1 - rates) * metric.quantum
            _check_size(spread.sum() / variance.HIGH_UNIT, metric.name)
            amounts[*key, 1], amounts[*key, 2] = variance.split(spread)
    return rows, amounts


def _scales(profile: ProfileData, metric: Metric) -> list[float]:
    return [source.scale if metric.scaled else 1 for source in profile.sources]


def _size_of(column: Integers) -> float:
    return float(np.abs(column, dtype=np.float64).sum())


def _check_size(size: float, metric: str) -> None:
    if not size < _LARGEST:
        raise LimitError(f"the sum of {metric}, or its variance, is more than 64 bits can hold")


def _usual_function_line(columns: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """What tells namesakes apart in a profile that has no such column."""
    lines: NDArray[Any] = columns["line"] * (columns["tag"] == Tag.FUNCTION)
    return lines


def _none(category: str) -> str:
    return UNKNOWN_TIER if category == "tier" else f"(no {category})"


def _storable(text: str) -> str:
    """The name of a file need not be Unicode."""
    return text.encode(errors="backslashreplace").decode()


def _ranks(values: Sequence[Any]) -> Indices:
    rank = np.empty(len(values), np.int32)
    rank[sorted(range(len(values)), key=values.__getitem__)] = np.arange(len(values))
    return rank


def _sorted_stacks(parent: Indices, location: Indices, nodes: Indices) -> tuple[Stacks, Indices]:
    """With each node's children in the order of their locations."""
    order = np.lexsort((location, depths(parent)))
    new_node = np.empty(len(order), np.int32)
    new_node[order] = np.arange(len(order))
    builder = StackBuilder(len(order))
    builder.add_children(new_node[parent[order[1:]]], location[order[1:]])
    nodes = new_node[nodes]
    return builder.stacks(nodes), nodes

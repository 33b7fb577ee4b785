"""Writes the parts of a profile as one Parquet file."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from proflens.formats.parquet import header
from proflens.formats.parquet.header import Span
from proflens.formats.parquet.sheet import Sheet
from proflens.model.columns import Columns
from proflens.model.graph import Graph
from proflens.model.profile import Metric, ProfileData
from proflens.model.tables import Category, Events, LabelSets, Locations, Source, Stacks
from proflens.model.zones import Zones


def write(parts: Sequence[tuple[ProfileData, Mapping[str, Columns]]], is_recording: bool) -> bytes:
    """Each part comes with the tables that other programs are to find."""
    sheet = Sheet([(part.kind, *table) for part, tables in parts for table in tables.items()])
    stored = [_Writer(sheet).part(part) for part, _ in parts]
    plain = msgspec.to_builtins(header.Header(sheet.rows, stored, is_recording), enc_hook=_item)
    return sheet.written(json.dumps(plain, separators=(",", ":")).encode())


def _item(number: np.generic) -> object:
    return number.item()


class _Writer:
    def __init__(self, sheet: Sheet) -> None:
        self._numbers, self._texts = sheet.numbers, sheet.texts

    def part(self, part: ProfileData) -> header.Part:
        details = dict(part.details)
        names_module = part.stable_names and part.stable_names.__module__
        for_diff = part.for_diff and replace(part.for_diff(), objects=None, for_diff=None)
        return header.Part(
            original_format=details.pop("original_format", part.format),
            kind=part.kind,
            locations=self._locations(part.locations),
            stacks=self._stacks(part.stacks),
            events=self._events(part.events),
            sources=list(map(self._source, part.sources)),
            metrics=list(map(_metric, part.metrics)),
            duration=part.duration,
            clock_origin=part.clock_origin,
            details=details,
            problems=list(part.problems),
            objects=self._graph(part.objects, part),
            calls=self._graph(part.calls, part),
            zones=part.zones and self._zones(part.zones),
            timed_events=None if part.timed_events is None else self._events(part.timed_events),
            tier_totals=None if part.tier_totals is None else self._events(part.tier_totals),
            measures=part.measures,
            stable_names=names_module
            and {v: k for k, v in header.STABLE_NAMES.items()}[names_module],
            for_diff=self.part(for_diff) if for_diff else None,
            is_python=part.is_python,
            merged=part.merged,
        )

    def _optional(self, values: NDArray[Any] | None) -> Span | None:
        return None if values is None else self._numbers(values)

    def _pair(self, first: NDArray[Any], second: NDArray[Any]) -> tuple[Span, Span]:
        return self._numbers(first), self._numbers(second)

    def _listed(self, values: Iterable[int]) -> Span:
        return self._numbers(np.fromiter(values, np.int64))

    def _category(self, category: Category) -> header.Category:
        return header.Category(self._numbers(category.codes), self._texts(category.names))

    def _locations(self, table: Locations) -> header.Locations:
        characters = table.characters
        return header.Locations(
            name=self._category(table.name),
            file=self._category(table.file),
            line=self._numbers(table.line),
            column=self._numbers(table.column),
            end_column=self._numbers(table.end_column),
            tag=self._numbers(table.tag),
            is_library=self._numbers(table.is_library),
            owners={name: self._category(owner) for name, owner in table.owners.items()},
            unit_names=None if table.unit_names is None else self._texts(table.unit_names),
            search_text=table.search_text and self._category(table.search_text),
            end_line=self._optional(table.end_line),
            function_line=self._optional(table.function_line),
            characters=characters and self._pair(*characters),
        )

    def _stacks(self, stacks: Stacks) -> header.Stacks:
        return header.Stacks(self._numbers(stacks.parent), self._numbers(stacks.location))

    def _events(self, events: Events) -> header.Events:
        return header.Events(
            stack=self._numbers(events.stack),
            weights={name: self._numbers(column) for name, column in events.weights.items()},
            source=self._numbers(events.source),
            start=self._optional(events.start),
            end=self._optional(events.end),
            end_order=self._optional(events.end_order),
            labels=events.labels and self._labels(events.labels),
            categories={name: self._category(each) for name, each in events.categories.items()},
            quantities={name: self._numbers(each) for name, each in events.quantities.items()},
            milestones={name: self._pair(*each) for name, each in events.milestones.items()},
        )

    def _labels(self, labels: LabelSets) -> header.Labels:
        texts = self._texts([label for each in labels.sets for label in each])
        return header.Labels(
            self._numbers(labels.codes), self._listed(map(len, labels.sets)), texts
        )

    def _source(self, source: Source) -> header.Source:
        fields = source._asdict()
        fields["resident"] = source.resident and self._pair(*source.resident)
        return header.Source(**fields)

    def _zones(self, zones: Zones) -> header.Zones:
        threads = zones.threads
        marks = zip(*((*t.marks.log, t.marks.entered, t.marks.depth) for t in threads), strict=True)
        return header.Zones(
            duration=self._numbers(zones.duration),
            tick=zones.tick,
            threads=header.Threads(
                names=self._texts([thread.name for thread in threads]),
                zones=self._listed(thread.rows.stop - thread.rows.start for thread in threads),
                open_zones=self._listed(len(thread.open_rows) for thread in threads),
                marks=self._listed(len(thread.marks.depth) for thread in threads),
                last_time=self._listed(thread.last_time for thread in threads),
                source=self._listed(thread.source for thread in threads),
            ),
            marks=header.Marks(*(self._numbers(np.concatenate(column)) for column in marks)),
            zone_names=self._texts(zones.zone_names),
            variable_names=self._texts(zones.variable_names),
        )

    def _graph(self, graph: Graph | None, part: ProfileData) -> header.Graph | None:
        if graph is None:
            return None
        is_shared = graph.locations is part.locations and graph.stacks is part.stacks
        names = graph.edge_names and graph.edge_names(np.arange(len(graph.target))).compact()
        return header.Graph(
            first_edge=self._numbers(graph.first_edge),
            target=self._numbers(graph.target),
            name=self._category(graph.name),
            type=self._category(graph.type),
            tree=None
            if is_shared
            else (self._locations(graph.locations), self._stacks(graph.stacks)),
            stack=self._numbers(graph.stack),
            is_definition=self._numbers(graph.is_definition),
            size=self._numbers(graph.size),
            edge_name=self._category(names) if names else None,
            ids=self._optional(graph.ids),
            has_dominators=graph.dominators is not None,
        )


def _metric(metric: Metric) -> header.Metric:
    fields = metric._asdict()
    fields["only"] = metric.only and {v: k for k, v in header.FILTERS.items()}[metric.only]
    return header.Metric(**fields)

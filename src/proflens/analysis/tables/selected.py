"""What the tables of one part share."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from proflens.analysis.excerpt import stack_excerpt
from proflens.analysis.selection import Selection
from proflens.model.arrays import Indices
from proflens.model.columns import Column, Columns, Nullable, unused_name
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.tables import Category

_NOT_FOR_METRICS = """stack location source process start_time end_time duration promoted_time
size object label label_set name file line is_library caller callee""".split()  # noqa: SIM905


class Selected:
    def __init__(self, profile: ProfileData, query: Query) -> None:
        self.selection = Selection(profile, query)
        self.profile, self.query = profile, query

    @cached_property
    def excerpt(self) -> ProfileData:
        """Without hidden locations, and with only the events that pass."""
        profile, own = self.profile, {}
        if profile.zones:
            start = profile.starts()
            if windows := self.selection.windows:
                lengths = [thread.rows.stop - thread.rows.start for thread in profile.zones.threads]
                start = np.maximum(start, np.repeat([each.start for each in windows], lengths))
            own = {"start_time": start, "duration": self.selection.clipped.duration}
        elif profile.objects:
            own = {"object": np.arange(len(profile.events), dtype=np.int32)}
        if own:
            events = replace(profile.events, quantities={**own, **profile.events.quantities})
            profile = replace(profile, events=events)
        return stack_excerpt(Selection(profile, self.query), every_metric=True)

    @cached_property
    def metric_columns(self) -> dict[str, str]:
        """A file may give a metric any name, even that of another column."""
        profile = self.profile
        taken = {*_NOT_FOR_METRICS, *profile.events.categories, *profile.locations.owners}
        columns = {}
        for metric in profile.metrics:
            columns[metric.name] = unused_name(metric.name, taken)
            taken.add(columns[metric.name].lower())
        return columns

    def processes(self, source: Indices) -> Category:
        return Category(source, [each.label for each in self.profile.sources])

    def places(self, rows: Indices | None = None) -> Columns:
        """What describes these locations, or all of them."""
        locations = self.selection.locations

        def texts(column: Category) -> Category:
            if rows is None:
                return column
            kind = np.min_scalar_type(-len(column.names) - 1)
            return Category(column.codes.astype(kind)[rows], column.names)

        chosen = slice(None) if rows is None else rows
        owners: dict[str, Column] = {
            name: Nullable(texts(owner), "") for name, owner in locations.owners.items()
        }
        return {
            "name": texts(locations.name),
            "file": Nullable(texts(locations.file), ""),
            "line": Nullable(locations.line if rows is None else locations.line[rows], 0),
            **owners,
            "is_library": locations.is_library[chosen],
        }

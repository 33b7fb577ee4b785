"""The tables of events, and of what they refer to."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.grouping import NO_LABEL
from proflens.analysis.tables.selected import Selected
from proflens.model.columns import Columns, Nullable
from proflens.model.profile import Metric
from proflens.model.tables import NEVER, Category, Events, Tag


def events(selected: Selected) -> Columns:
    excerpt, table = selected.excerpt, selected.excerpt.events
    metric_of = {metric.name: metric for metric in excerpt.metrics}
    columns: Columns = {
        column: _amounts(selected, table, metric_of[name])
        for name, column in selected.metric_columns.items()
    }
    if table.start is not None:
        columns["start_time"] = table.start
    if table.end is not None:
        columns["end_time"] = Nullable(table.end, NEVER)
    for name, milestone in table.milestones.items():
        columns[f"{name}_time"] = Nullable(milestone.as_column(len(table)), NEVER)
    columns |= table.quantities
    columns |= table.categories
    if table.labels:
        texts = [", ".join(each) or NO_LABEL for each in table.labels.sets]
        columns |= {"label": Category(table.labels.codes, texts), "label_set": table.labels.codes}
    source = np.ascontiguousarray(table.source)
    return columns | {
        "process": selected.processes(source),
        "source": source,
        "stack": table.stack,
        "location": excerpt.stacks.location[table.stack],
    }


def costs(selected: Selected) -> Columns:
    columns = events(selected)
    location = columns["location"]
    assert isinstance(location, np.ndarray)
    return selected.places(location) | columns


def timed_costs(selected: Selected) -> Columns:
    return costs(Selected(selected.profile.with_times(), selected.query))


def locations(selected: Selected) -> Columns:
    table = selected.selection.locations
    lines = {"end_line": table.end_line, "function_line": table.function_line}
    return {
        "id": np.arange(len(table), dtype=np.int32),
        **selected.places(),
        "start_column": table.column,
        "end_column": table.end_column,
        **{name: Nullable(line, 0) for name, line in lines.items() if line is not None},
        "tag": Category(table.tag, [tag.name.lower() for tag in Tag]),
    }


def labels(selected: Selected) -> Columns:
    assert selected.profile.events.labels
    sets = selected.profile.events.labels.sets
    return {
        "label_set": np.repeat(np.arange(len(sets), dtype=np.int32), list(map(len, sets))),
        "depth": np.array([n for each in sets for n in range(1, len(each) + 1)], np.int32),
        "label": Category.of(label for each in sets for label in each),
    }


def sources(selected: Selected) -> Columns:
    rows = selected.profile.sources
    return {
        "id": np.arange(len(rows), dtype=np.int32),
        "process": Category.of(source.label for source in rows),
        "program": Nullable(Category.of(source.program for source in rows), ""),
        "scale": np.array([source.scale for source in rows], np.float64),
        "sample_rate": Nullable(np.array([source.sample_rate or 0.0 for source in rows], float), 0),
        "start_time": np.array([source.start for source in rows], np.int64),
        "end_time": Nullable(np.array([NEVER if s.end is None else s.end for s in rows]), NEVER),
    }


def resident(selected: Selected) -> Columns:
    curves = {n: s.resident for n, s in enumerate(selected.profile.sources) if s.resident}
    source = np.repeat(np.array([*curves], np.int32), [len(c.time) for c in curves.values()])
    return {
        "source": source,
        "process": selected.processes(source),
        "timestamp": np.concatenate([curve.time for curve in curves.values()]),
        "resident": np.concatenate([curve.size for curve in curves.values()]),
    }


def metrics(selected: Selected) -> Columns:
    rows = selected.profile.metrics
    return {
        "metric": Category.of(metric.name for metric in rows),
        "column_name": Category.of(selected.metric_columns[metric.name] for metric in rows),
        "unit": Category.of(metric.unit for metric in rows),
        "noise": Category.of(metric.noise.value for metric in rows),
    }


def problems(selected: Selected) -> Columns:
    rows = selected.profile.problems
    return {
        "code": Category.of(problem.code for problem in rows),
        "message": Category.of(problem.message for problem in rows),
        "occurrences": np.array([problem.occurrences for problem in rows], np.int64),
    }


def objects(selected: Selected) -> Columns:
    from proflens.analysis.retention import dominator_tree

    graph = selected.profile.objects
    assert graph
    return {
        "id": np.arange(len(graph), dtype=np.int32),
        "name": graph.name,
        "type": graph.type,
        "size": graph.size,
        "retained": dominator_tree(selected.profile, graph).retained(graph.size),
    }


def edges(selected: Selected) -> Columns:
    graph = selected.profile.objects
    assert graph
    retains = graph.target != 0
    return {"from_object": graph.sources()[retains], "to_object": graph.target[retains]}


def _amounts(selected: Selected, table: Events, metric: Metric) -> NDArray[Any]:
    """Whole numbers, unless a scale is fractional."""
    weights = table.weights[metric.weight]
    scales = np.array([each.scale if metric.scaled else 1 for each in selected.profile.sources])
    if (scales == 1).all():
        return weights
    amounts: NDArray[Any] = weights * (
        scales[0] if (scales == scales[0]).all() else scales[table.source]
    )
    return amounts

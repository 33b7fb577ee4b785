"""The questions that every kind of profile answers."""

from typing import Any

import numpy as np

from proflens.analysis.diff import total_change
from proflens.analysis.flame import FlameOptions, flame
from proflens.analysis.flame_growth import Detail
from proflens.analysis.lines import line_costs
from proflens.analysis.moments import time_of, window_of
from proflens.analysis.selection import Selection
from proflens.analysis.summary import summarise, total_of
from proflens.analysis.zones.frame_times import chosen_threads
from proflens.analysis.zones.windows import WINDOWING, period_around
from proflens.api.comparing import diff
from proflens.api.profile import Profile
from proflens.api.viewer.workbench import Answer, Question
from proflens.model.arrays import number_rows
from proflens.model.errors import QueryError

_ROWS, _MOST_ROWS = 1000, 5000
_NODES, _MOST_NODES = 10_000, 100_000
_NEIGHBOURS = 12
_POINTS, _MOST_POINTS = 400, 2000


def totals(question: Question) -> Answer:
    metrics = {
        metric.name: total_of(_measured(question, question.profile, metric.name))
        for metric in question.workbench.metrics
    }
    return {"metrics": metrics, "profile": summarise(question.profile.data)}


def total_changes(question: Question) -> Answer:
    sides = _baseline(question), question.profile
    return {
        "totals": {
            metric.name: total_change(*(_measured(question, side, metric.name) for side in sides))
            for metric in question.workbench.metrics
        }
    }


def top(question: Question) -> Any:
    return question.profile.top(**question.measure, **_ranking(question))


def changes(question: Question) -> Any:
    return diff(_baseline(question), question.profile, **question.measure, **_ranking(question))


def callers(question: Question) -> Any:
    return _neighbours(question, callers=question.need("name"))


def callees(question: Question) -> Any:
    return _neighbours(question, callees=question.need("name"))


def timeline(question: Question) -> Any:
    metric, by = question.get("metric"), question.get("by")
    if not metric and question.workbench.parts and question.profile.kind == "samples":
        metric = "cpu"  # Every thread is sampled all the time, so their number shows nothing.
    # Sums over short periods only show the rhythm of the frames or of the sampler.
    usual = _POINTS if question.profile.kind == "heap" else _POINTS // 4
    points = question.count("points", usual, _MOST_POINTS)
    return question.profile.timeline(metric, by, points=points, n=question.count("n", 6, 64) or 1)


def moments(question: Question) -> Answer:
    """The times that the filters mean, which may be written as `25%`, `peak` or in frames."""
    selection = question.selection()
    data, query = selection.profile, selection.query
    return {"period": selected_period(question), "at": query.at and time_of(data, query.at.value)}


def selected_period(question: Question) -> list[int] | None:
    profile = question.profile
    if not profile.query.only(*WINDOWING).filters:
        return None
    if "zones" in profile.parts:
        profile = question.of_part("zones").profile
    data, query = profile.data, profile.query
    windows = Selection(data, query).windows
    if windows and data.parts:
        windows = [windows[thread] for thread in chosen_threads(data, query)]
    return [*period_around(windows, window_of(data, query))]


def flame_graph(question: Question) -> Answer:
    nodes = max(1, question.count("nodes", _NODES, _MOST_NODES))
    options = FlameOptions(
        question.is_on("invert"),
        question.is_on("collapse"),
        _zoom_path(question.get("zoom") or ""),
        # By default, a pixel of a flame graph's width; a program's tree is shallow, and has room.
        Detail((1 if question.profile.kind == "size" else 8) / nodes, nodes, nodes // 100 + 20),
    )
    old = question.selection(question.baseline) if question.baseline else None
    tree = flame(question.selection(), options, old)
    # Each name is sent once. A merged node's has its count in it.
    label, examples = number_rows(tree.key, tree.merged, np.arange(len(tree)) == 0)
    labels = [(*tree.key_of(n)[:3], tree.key.item(n) in tree.libraries) for n in examples.tolist()]
    before = tree.baseline
    return {
        "unit": tree.unit,
        "key": tree.key,
        "parent": tree.parent,
        "label": label,
        "labels": labels,
        "self": tree.self,
        "total": tree.total,
        "tiers": tree.tiers or None,
        "old": before
        and {
            "self": before.self,
            "total": before.total,
            "significant": before.significant,
            "per_frame": before.frames is not None,
        },
    }


def source(question: Question) -> Answer:
    file, profile = question.need("file"), question.profile
    if file not in profile.data.locations.file.names:
        raise QueryError(f"the profile does not mention {file}")
    lines = question.workbench.sources.lines_of(file)
    selection = question.selection()
    costs = line_costs(selection, file)
    return {"file": file, "unit": selection.metric.unit, "lines": lines, "costs": costs}


def _measured(question: Question, profile: Profile, metric: str) -> Selection:
    at = question.get("at") if metric == "live" else None
    return Selection(profile.data, profile.query.measuring(metric, None, at))


def _ranking(question: Question) -> dict[str, Any]:
    return {
        "sort": question.get("sort") or "self",
        "n": question.count("n", _ROWS, _MOST_ROWS) or 1,
    }


def _baseline(question: Question) -> Profile:
    if question.baseline is None:
        raise QueryError("there is nothing to compare with")
    return question.baseline


def _neighbours(question: Question, **way: Any) -> Any:
    metric, at = question.get("metric"), question.get("at")
    return question.profile.tree(metric, at=at, depth=2, n=_NEIGHBOURS + 1, **way)


def _zoom_path(text: str) -> list[int]:
    try:
        return [int(number, 36) for number in text.split(".") if number]
    except ValueError:
        raise QueryError(f"{text!r} is no place to zoom to") from None

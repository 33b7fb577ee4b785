"""What the page must know of the profiles before it asks anything else."""

from typing import Any

from proflens.analysis.filtering import usable_filters
from proflens.analysis.grouping import grouping_names
from proflens.api.viewer.workbench import OF_STACKS, Answer, Question, Workbench
from proflens.model.filters import SPECS, flag_of
from proflens.model.profile import ProfileData, problems_of


def about(question: Question) -> Answer:
    workbench = question.workbench
    return _part(workbench) | {"parts": [_part(workbench.part(kind)) for kind in workbench.parts]}


def _part(workbench: Workbench) -> dict[str, Any]:
    data = workbench.new.data
    sides = [side.data for side in (workbench.old, workbench.new) if side]
    usable = set.intersection(*(set(usable_filters(side)) for side in sides))
    tiers = data.events.categories.get("tier")
    threads = data.events.categories.get("thread")
    has = {
        "times": "from_" in usable,
        "lives": "live_at" in usable,
        "tiers": tiers,
        "threads": threads and len(threads.names) > 1,
        "libraries": data.locations.is_library.any(),
        "deps": data.calls,
        "why": data.calls or data.objects,
        "objects": data.objects,
        "source": workbench.sources,
    }
    return {
        "kind": data.kind,
        "format": data.format,
        "new": _side(data),
        "old": workbench.old and _side(workbench.old.data),
        "options": workbench.options,
        "metrics": [
            {"name": metric.name, "unit": metric.unit, "groupings": grouping_names(data, metric)}
            for metric in workbench.metrics
        ],
        "implied_metric": workbench.implied_metric,
        "filters": [_filter(name) for name in SPECS if name in usable],
        "has": [name for name, is_there in has.items() if is_there],
        "tiers": tiers.names if tiers else [],
        "problems": problems_of(sides),
        "start": workbench.start,
        "saved": None,
    }


def _side(data: ProfileData) -> dict[str, Any]:
    return {"name": data.name, "inputs": data.arguments, "duration": data.duration}


def _filter(name: str) -> dict[str, Any]:
    syntax, help_text, aliases = SPECS[name]
    return {
        "name": name,
        "flag": flag_of(name),
        "opposite": next((f"--{alias}" for alias in aliases if not alias.startswith("-")), None),
        "aliases": [alias for alias in aliases if alias.startswith("-")],
        "placeholder": syntax.placeholder,
        "repeats": syntax.repeats,
        "of_stacks": name in OF_STACKS,
        "help": help_text,
    }

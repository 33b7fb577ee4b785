"""The table of questions. Each has one answer function, for the server and a saved page alike."""

import json
from importlib import import_module
from typing import Any

from proflens.api.viewer.workbench import Pairs, Question, Workbench
from proflens.model.errors import QueryError
from proflens.report.machine import to_plain

# The module and function of each, imported when it is first asked.
QUESTIONS = {
    "about": "about.about",
    "totals": "general.totals",
    "total-changes": "general.total_changes",
    "top": "general.top",
    "diff": "general.changes",
    "flame": "general.flame_graph",
    "callers": "general.callers",
    "callees": "general.callees",
    "timeline": "general.timeline",
    "moments": "general.moments",
    "row": "rows.row",
    "source": "general.source",
    "retained": "retained.retained",
}
_BY_KIND = ("heap", "size", "samples", "zones")


def answer(workbench: Workbench, name: str, params: Pairs) -> str:
    return json.dumps(plain_answer(workbench, name, params), separators=(",", ":"))


def plain_answer(workbench: Workbench, name: str, params: Pairs) -> Any:
    """A question of one kind is `KIND.NAME`, and is in that module's `QUESTIONS`.

    The parameter `kind` says which part of a recording is meant.
    """
    if part := dict(params).get("kind"):
        workbench = workbench.part(part)
    kind, _, own_name = name.partition(".")
    if name in QUESTIONS:
        module, _, function = QUESTIONS[name].partition(".")
        work = getattr(import_module(f"{__package__}.{module}"), function)
    elif (kind in _BY_KIND and kind == workbench.new.kind) or (
        kind == "recording" and workbench.parts
    ):
        work = import_module(f"{__package__}.{kind}").QUESTIONS.get(own_name)
    else:
        work = None
    if work is None:
        raise QueryError(f"there is no question {name!r} for this profile")
    return to_plain(work(Question(workbench, params)))

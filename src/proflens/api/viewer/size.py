"""The questions that a size profile answers."""

from collections.abc import Iterator
from typing import Any

from proflens.api.viewer.workbench import Pairs, Question, Workbench
from proflens.model.errors import QueryError

_DEPENDENCIES = 400
_OBJECTS = 300
_EXPLAINED = 20


def _deps(question: Question) -> Any:
    return question.profile.deps(question.get("level"), n=_DEPENDENCIES)


def _why(question: Question) -> Any:
    if question.workbench.is_cut:
        raise QueryError(
            "the chain is not saved, as it may pass through what the filters leave out"
        )
    return question.profile.whole().why(question.need("name"))


def _objects(question: Question) -> Any:
    return question.profile.objects(
        sort="total" if question.get("sort") == "total" else "self", n=_OBJECTS
    )


QUESTIONS = {"deps": _deps, "why": _why, "objects": _objects}


def saved_questions(workbench: Workbench, metric: Pairs) -> Iterator[tuple[str, Pairs]]:
    data = workbench.new.data
    if data.calls:
        yield from (("size.deps", level) for level in ([], [("level", "library")]))
        for row in workbench.new.deps(n=_EXPLAINED).rows:
            yield "size.why", [("name", row.name)]
    if data.objects:
        yield from (("size.objects", order) for order in ([], [("sort", "total")]))

"""The questions that a size profile answers."""

from typing import Any

from proflens.api.viewer.workbench import Question

_DEPENDENCIES = 400
_OBJECTS = 300


def _deps(question: Question) -> Any:
    return question.profile.deps(question.get("level"), n=_DEPENDENCIES)


def _why(question: Question) -> Any:
    return question.profile.whole().why(question.need("name"))


def _objects(question: Question) -> Any:
    return question.profile.objects(
        sort="total" if question.get("sort") == "total" else "self", n=_OBJECTS
    )


QUESTIONS = {"deps": _deps, "why": _why, "objects": _objects}

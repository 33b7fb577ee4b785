"""The questions that a profile of samples answers."""

from collections.abc import Iterator
from typing import Any

from proflens.api.viewer.workbench import Answer, Pairs, Question, Workbench
from proflens.model.patterns import exactly

_MOST_TRACKS = 24
_POINTS = 200
_FUNCTIONS = 6


def _tracks(question: Question) -> Answer:
    """For each of the busiest threads: its costliest functions and, if known, their course."""
    profile, metric = question.profile, question.get("metric")
    threads = profile.top(metric, "thread", n=_MOST_TRACKS)
    has_times = profile.data.with_times().events.start is not None
    tracks = []
    for thread in threads.rows:
        own = profile.where(thread=exactly(thread.name))
        tracks.append(
            {
                "name": thread.name,
                "total": thread.self,
                "functions": own.top(metric, n=_FUNCTIONS).rows,
                "timeline": own.timeline(metric, "function", points=_POINTS, n=_FUNCTIONS)
                if has_times
                else None,
            }
        )
    return {
        "unit": threads.unit,
        "total": threads.total,
        "tracks": tracks,
        "more": threads.rest.rows,
    }


def _interpreted(question: Question) -> Any:
    return question.profile.interpreted(question.get("metric"), n=8)


QUESTIONS = {"tracks": _tracks, "interpreted": _interpreted}


def saved_questions(workbench: Workbench, metric: Pairs) -> Iterator[tuple[str, Pairs]]:
    return ((f"samples.{name}", metric) for name in QUESTIONS)

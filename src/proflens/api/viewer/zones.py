"""The questions that a zone profile answers.

A double cannot hold every time, so an instant is text, or is counted from one that is.
"""

from collections.abc import Iterator
from typing import Any

from proflens.analysis.moments import Period
from proflens.analysis.selection import Selection
from proflens.analysis.zones import landmarks
from proflens.analysis.zones.bands import Screen, bands_on
from proflens.analysis.zones.causes import FrameFinding
from proflens.analysis.zones.excerpt import zone_excerpt
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.histogram import zone_histogram
from proflens.api.viewer.workbench import Answer, Pairs, Question, Workbench
from proflens.model.amounts import parse_count
from proflens.model.errors import QueryError
from proflens.model.zones import LATEST_TIME
from proflens.report.views.findings import explanation

_WORST = 5
_POINTS = 600
_TREE_ROWS, _TREE_ROWS_OF_THREAD = 400, 60
_MOST_ROWS = 1000
_MOST_PIXELS = 16_384
# A saved page zooms in on what it has. A frame's zones are few enough to be kept very fine.
_SAVED_PIXELS, _SAVED_FRAME_PIXELS = 4096, 1 << 20
_SAVED_HISTOGRAMS = 20


def _frames(question: Question) -> Answer:
    frames = question.profile.frames(frame_budget=question.get("budget"), n=_WORST, points=_POINTS)
    times = _times(question)
    has_threads = sum(thread.frames > 0 for thread in frames.threads) > 1
    plain = (
        "count process hint rate median p95 p99 max slow sustained budget over_budget points last"
    )
    is_unframed = not len(times.real_lineup.start)
    return {
        **{name: getattr(frames, name) for name in plain.split()},
        "worst": [finding_of(frame, has_threads) for frame in frames.worst],
        "pauses": [p._asdict() | {"start": str(p.start)} for p in frames.pauses if p.unusual],
        "candidates": landmarks.frame_candidates(times.selection) if is_unframed else [],
    } | (
        {"hint": "There are no frames.", "candidates": []}
        if is_unframed and question.workbench.is_cut
        else {}
    )


def _frame(question: Question) -> Answer:
    """The worst frame, unless another that passes the filters is asked for."""
    times, asked = _times(question), question.get("frame")
    if not len(times.numbers):
        return {"frame": None}
    missing = None
    try:
        tree = question.profile.frame(asked or "worst", n=_TREE_ROWS_OF_THREAD)
    except QueryError as error:
        tree, missing = question.profile.frame(n=_TREE_ROWS_OF_THREAD), str(error)
    start, stop = landmarks.period_of_frame(times, tree.frame.index)
    # Among hundreds of threads, the one at fault must not be far down.
    rows = sorted(tree.rows, key=lambda row: row.thread != tree.frame.thread)[:_TREE_ROWS]
    # Leaving zones out moves those inside them up a level.
    is_moved = question.workbench.is_cut and times.is_filtered
    blamed = [] if is_moved else landmarks.blamed_zones(times, tree.frame)
    return {
        "frame": {
            **finding_of(tree.frame, len(tree.threads) > 1),
            "missing": missing,
            "start": str(start),
            "span": stop - start,
            "steps": landmarks.steps_from(times, tree.frame.index),
            "blamed": [spot._replace(start=spot.start - start) for spot in blamed],
            "threads": tree.threads,
            "rows": [row._replace(parent=None) for row in rows],
            "complete": tree.complete and len(rows) == len(tree.rows),
        }
    }


def screen_of(question: Question) -> Screen:
    top = question.count("top", 0, LATEST_TIME)
    return Screen(
        *_period_and_pixel(question),
        range(top, top + question.count("rows", _MOST_ROWS, _MOST_ROWS)),
        set(map(parse_count, question.all("open"))),
        question.get("search") or "",
    )


def _timeline(question: Question) -> Answer:
    screen = screen_of(question)
    return {
        "start": str(screen.period.start),
        **bands_on(drawn(question), screen)._asdict(),
        "frames": landmarks.frame_spans(_times(question), screen.period),
    }


def _durations(question: Question) -> Answer:
    found = zone_histogram(_selection(question), question.need("name"))
    if found is None:
        return {"runs": 0}
    longest = found.longest
    return found._asdict() | {
        "longest": longest._asdict() | {"start": str(longest.start)},
        "frame": landmarks.frame_at(_times(question), longest.start),
    }


QUESTIONS = {"frames": _frames, "frame": _frame, "timeline": _timeline, "durations": _durations}


def saved_questions(workbench: Workbench, metric_params: Pairs) -> Iterator[tuple[str, Pairs]]:
    """What a saved page needs. Frames are always timed, so it is the same for every metric."""
    if workbench.new.data.merged:
        return
    for name in ("frames", "frame", "timeline"):
        yield f"zones.{name}", []
    profile = workbench.new
    frames = profile.frames(n=_WORST, points=1)
    paused = [pause.after for pause in frames.pauses if pause.unusual]
    for number in dict.fromkeys([*(frame.index for frame in frames.worst), *paused]):
        for name in ("frame", "timeline"):
            yield f"zones.{name}", [("frame", str(number))]
    causes = [frame.cause for frame in frames.worst if frame.cause is not None]
    costly = [row.name for row in profile.top(sort="total", n=_SAVED_HISTOGRAMS).rows]
    for name in dict.fromkeys([*causes, *costly]):
        yield "zones.durations", [("name", name)]


def _times(question: Question) -> FrameTimes:
    return FrameTimes(question.profile.data, question.profile.query)


def _selection(question: Question) -> Selection:
    return Selection(question.profile.data, question.profile.query)


def drawn(question: Question) -> Selection:
    """Zones that do not pass are drawn in grey, unless the page must not hold them."""
    if not question.workbench.is_cut:
        return _selection(question)
    data, query = question.profile.data, question.profile.query
    whose = ("thread", "process")
    return Selection(zone_excerpt(Selection(data, query.without(*whose))), query.only(*whose))


def finding_of(frame: FrameFinding, has_threads: bool) -> dict[str, Any]:
    plain = "index duration usual slow thread cause late_start"
    return {
        **{name: getattr(frame, name) for name in plain.split()},
        "words": [{"text": t.text, "style": t.style} for t in explanation(frame, has_threads)],
    }


def _period_and_pixel(question: Question) -> tuple[Period, int]:
    """Without a `start`: a frame and as much again on either side, or else the whole run."""
    if question.get("start") is not None:
        start = question.count("start", 0, LATEST_TIME - 1)
        span = max(1, min(parse_count(question.need("span")), LATEST_TIME - start))
        pixels = max(1, question.count("pixels", _SAVED_PIXELS, _MOST_PIXELS))
    elif (asked := question.get("frame")) is not None:
        times = _times(question)
        if (number := parse_count(asked)) not in times.numbers:
            raise QueryError(f"there is no frame {asked}")
        first, stop = landmarks.period_of_frame(times, number)
        start = max(0, 2 * first - stop)
        span, pixels = min(2 * stop - first + 1, LATEST_TIME) - start, _SAVED_FRAME_PIXELS
    else:
        start, span, pixels = 0, (question.profile.data.duration or 0) + 1, _SAVED_PIXELS
    # Six pixels, the length of a run, must still fit in 64 bits.
    return Period(start, start + span), max(1, min(span // pixels, LATEST_TIME >> 8))

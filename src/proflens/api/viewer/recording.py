"""The questions that take all the parts of a recording together."""

from collections.abc import Iterator
from typing import Any

from proflens.analysis.selection import Selection
from proflens.analysis.tracks import passes, tracks_on
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.landmarks import steps_from
from proflens.api.profile import Profile
from proflens.api.viewer import zones
from proflens.api.viewer.general import selected_period
from proflens.api.viewer.workbench import Answer, Pairs, Question, Workbench
from proflens.model.amounts import parse_count
from proflens.model.patterns import exactly
from proflens.model.query import Query

_ROWS, _WAITING_ROWS = 6, 3
_SAVED_FRAMES = 5


def _tracks(question: Question) -> Answer:
    """`thread` and `process` are those of the selection, which is marked rather than cut out."""
    asked = {kind: question.of_part(kind) for kind in question.profile.parts}
    parts = {kind: Selection(each.profile.data, each.profile.query) for kind, each in asked.items()}
    framing = parts.get("zones")
    if framing:
        parts["zones"] = zones.drawn(asked["zones"])
    screen = zones.screen_of(asked.get("zones", question))
    found = tracks_on(parts, framing, screen, set(map(parse_count, question.all("folded"))))
    marked = Query().where({key: question.all(key) or None for key in ("thread", "process")})
    labels = [source.label for source in question.profile.data.sources]
    samples = parts.get("samples")
    threads = {*samples.profile.events.categories["thread"].names} if samples else set()
    return {
        "start": str(screen.period.start),
        **found._asdict(),
        "processes": len(labels),
        "threads": len(threads),
        "tracks": [
            track._asdict()
            | {
                "process": labels[track.source],
                "is_thread": track.name in threads,
                "is_marked": passes(
                    marked, labels[track.source], None if track.thread is None else track.name
                ),
            }
            for track in found.tracks
        ],
    }


def _contents(question: Question) -> Answer:
    """What ran, waited and was allocated in the selection."""
    parts = {kind: question.of_part(kind).profile for kind in question.profile.parts}
    samples, heap = parts.get("samples"), parts.get("heap")
    return {
        "period": selected_period(question),
        "ran": samples and _costs(samples.where(idle=False), "time", None, _ROWS),
        "waited": samples and _costs(samples.where(idle=True), "time", None, _WAITING_ROWS),
        "allocated": heap and _costs(heap, "allocated", "line", _ROWS),
    }


def _frame(question: Question) -> Answer:
    """The frame that is asked for, or else the worst. Steps from none lead to the first."""
    profile = question.of_part("zones").profile
    times, asked = FrameTimes(profile.data, profile.query), question.get("frame")
    if not len(times.numbers):
        return {"frame": None}
    worst = times.numbers.item(times.durations[times.numbers].argmax())
    found = profile.frame(asked or worst, n=1)
    # What ran in it is shown in full beside these words.
    finding = zones.finding_of(found.frame._replace(contents=None), len(found.threads) > 1)
    steps = steps_from(times, found.frame.index if asked else -1)
    return {"frame": finding | {"steps": steps, "worst": worst, "process": found.process}}


def _costs(part: Profile, metric: str, by: str | None, rows: int) -> dict[str, Any]:
    top = part.top(metric, by, n=rows)
    return {
        "unit": top.unit,
        "total": top.total,
        "samples": Selection(part.data, part.query.measuring("samples")).total().value.item(),
        "rows": [row for row in top.rows if row.self],
    }


QUESTIONS = {"tracks": _tracks, "contents": _contents, "frame": _frame}


def saved_questions(workbench: Workbench) -> Iterator[tuple[str, Pairs]]:
    """The whole run, and what is in the worst frames."""
    for name in ("old", "new") if workbench.old else ("",):
        side = [("side", name)] if name else []
        yield "recording.contents", side
        yield "recording.tracks", side
        if "zones" not in workbench.parts:
            continue
        yield "recording.frame", side
        frames = Question(workbench.part("zones"), side).profile.frames(n=_SAVED_FRAMES, points=1)
        if frames.process:
            side = [*side, ("f.process", exactly(frames.process))]
        for frame in frames.worst:
            yield "recording.contents", [*side, ("f.frames", str(frame.index))]
            yield "recording.frame", [*side, ("frame", str(frame.index))]

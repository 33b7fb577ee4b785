"""One frame's tree of zones, beside a typical one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from proflens.analysis.nesting import depth_first
from proflens.analysis.rank import check_limit
from proflens.analysis.summary import Report, report_fields
from proflens.analysis.zones.causes import MOST_THREADS, FrameFinding, Investigator
from proflens.analysis.zones.frame_contents import Inspector
from proflens.analysis.zones.frame_times import FrameTimes
from proflens.analysis.zones.frames import process_of
from proflens.analysis.zones.paths import Comparison
from proflens.model.amounts import parse_count
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.query import Query


class PathRow(NamedTuple):
    name: str
    thread: str
    depth: int
    parent: int | None
    """An index into the rows."""
    total: int
    self: int
    calls: int
    usual_total: int
    usual_self: int
    usual_calls: int
    on_path: bool
    """Whether it leads to the cause."""


class ThreadStart(NamedTuple):
    name: str
    delay: int
    """After the first thread."""
    usual_delay: int


@dataclass(frozen=True, repr=False)
class FrameValues(Report):
    count: int
    frame: FrameFinding
    threads: tuple[ThreadStart, ...]
    rows: tuple[PathRow, ...]
    """Depth first, in the order they were entered. Usual zones that the frame lacks come last."""
    complete: bool
    process: str | None
    """Whose frame it is, if there are several processes."""


def frame_tree(profile: ProfileData, query: Query, index: int | str, limit: int) -> FrameValues:
    check_limit(limit)
    times = FrameTimes(profile, query)
    number = _number_of(times, index)
    investigator = Investigator(times)
    finding = investigator.finding(number)._replace(contents=Inspector(times).contents(number))
    rows: list[PathRow] = []
    present_threads = {i: each for i, each in times.threads.items() if number < len(each.row)}
    starts, complete = [], not limit or len(present_threads) <= MOST_THREADS
    if not complete:
        longest = sorted(
            present_threads.items(), key=lambda p: p[1].start[number] - p[1].end[number]
        )
        present_threads = dict(longest[:MOST_THREADS])
    for thread, frames in present_threads.items():
        name, usual = (
            profile.zone_tables().threads[thread].name,
            investigator.usual_frame(number, thread),
        )
        starts.append(
            ThreadStart(name, frames.start.item(finding.index) - finding.start, usual.delay)
        )
        paths = usual.compare(finding.index)
        size = np.maximum(paths.actual.total, paths.usual.total)
        is_there = (size if times.is_filtered else paths.actual.calls + paths.usual.calls) > 0
        is_there[0] = True
        present = np.flatnonzero(is_there)
        shown = present[np.argsort(-size[present], kind="stable")[: limit or None]]
        complete = complete and len(shown) == len(present)
        blamed = next(
            (b.path for b in (finding.blame, *finding.also) if b and b.thread == name), ()
        )
        order = shown[np.argsort(paths.first_seen[shown])].tolist()
        rows += _rows(paths, order, name, blamed, len(rows))
    return FrameValues(
        *report_fields(profile, query),
        len(times.numbers),
        finding,
        tuple(starts),
        tuple(rows),
        complete,
        process_of(times),
    )


def _number_of(times: FrameTimes, index: int | str) -> int:
    numbers = times.numbers
    if not len(numbers):
        raise QueryError("there are no frames; see proflens frames")
    if index == "worst":
        return numbers.item(times.durations[numbers].argmax())
    if (number := parse_count(index)) not in numbers:
        raise QueryError(f"there is no frame {index}; they run from {numbers[0]} to {numbers[-1]}")
    return number


def _rows(
    paths: Comparison, order: list[int], thread: str, blamed: tuple[str, ...], first_row: int
) -> Iterator[PathRow]:
    # Shifted by one, as the frame itself is a row too.
    parents = [0, 0, *(paths.parent[1:] + 1).tolist()]
    on_path: list[bool] = []
    for node, depth, parent in depth_first([path + 1 for path in order], parents):
        name = paths.name.text(node - 1)
        on_path.append(blamed[depth : depth + 1] == (name,) and (parent is None or on_path[parent]))
        costs = (column.item(node - 1) for column in (*paths.actual, *paths.usual))
        place = depth, None if parent is None else first_row + parent
        yield PathRow._make((name, thread, *place, *costs, on_path[-1]))

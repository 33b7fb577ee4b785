"""Writes zones as evented profiles and all else as sampled ones, a profile for each thread."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from proflens.formats.json_output import (
    Samples,
    Text,
    closed_logs,
    encode,
    listed,
    numbered_rows,
    samples_by_thread,
)
from proflens.formats.pieces import Paths, Pieces, joined
from proflens.model import limits
from proflens.model.arrays import Indices
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import depths
from proflens.model.tables import Locations, Tag
from proflens.model.zones import Step

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def file_of(profile: ProfileData) -> bytes:
    is_used = np.zeros(len(profile.locations), np.bool_)
    is_used[profile.stacks.location[1:]] = True
    frame_of = np.cumsum(is_used, dtype=np.int32) - 1
    frames = [_frame(profile.locations, row) for row in np.flatnonzero(is_used).tolist()]
    name = (profile.name or "profile").encode(errors="replace").decode()
    # The frames come first, so that a file that is cut short keeps its names.
    head = {"$schema": _SCHEMA, "name": name, "exporter": "proflens", "shared": {"frames": frames}}
    profiles = _evented(profile, frame_of) if profile.zones else _sampled(profile, frame_of)
    return b"".join([encode(head)[:-1], b',"profiles":', *listed(profiles), b"}\n"])


def _frame(locations: Locations, row: int) -> dict[str, Any]:
    """Only a function has a column, even if 0, which is how it is told from a line of one."""
    place = {"file": locations.file.text(row), "line": locations.line.item(row)}
    frame = {"name": locations.name.text(row)} | {key: v for key, v in place.items() if v}
    if place["line"] and locations.tag.item(row) == Tag.FUNCTION:
        frame["col"] = locations.column.item(row)
    return frame


def _opening(kind: str, name: str, unit: str, end: int) -> bytes:
    head = {"type": kind, "name": name, "unit": unit, "startValue": 0, "endValue": end}
    return b"\n" + encode(head)[:-1]


def _evented(profile: ProfileData, frame_of: Indices) -> Iterator[Text]:
    heads = Pieces.of([b'{"type":"O","frame":', b'{"type":"C","frame":'])
    frames = Pieces.of([b'%d,"at":' % frame for frame in range(frame_of[-1] + 1)])
    for name, log in closed_logs(profile):
        log = log.take(log.step <= Step.LEAVE)
        choices = (heads, log.step.astype(np.int32)), (frames, frame_of[log.name])
        yield _opening("evented", name, "nanoseconds", int(log.time.max(initial=0)))
        yield from (b',"events":', *listed(numbered_rows(choices, log.time, 0, b"},")), b"},")


def _sampled(profile: ProfileData, frame_of: Indices) -> Iterator[Text]:
    metric, stacks, events = profile.metrics[0], profile.stacks, profile.events
    unit = metric.unit if metric.unit in ("nanoseconds", "bytes") else "none"
    threads = list(samples_by_thread(profile, metric, events.stack, events.start is not None))
    depth = depths(stacks.parent)
    limits.STACK_NODES.check(sum(int(depth[each.node].sum()) for each in threads))
    paths = Paths(stacks, Pieces.of([b"%d," % frame for frame in frame_of.tolist()]))
    nothing = Samples("main", events.stack[:0], np.zeros(0, np.int64), None)
    for name, node, amount, _ in threads or [nothing]:
        yield _opening("sampled", name, unit, int(amount.sum()))
        yield from (b',"samples":', *listed(_arrays(paths, node)))
        yield from (b',"weights":', *listed(numbered_rows([], amount, 0, b",")), b"},")


def _arrays(paths: Paths, nodes: Indices) -> Iterator[Text]:
    for _, frames in paths.batches(nodes, outermost_first=True):
        without_last_comma = frames._replace(size=np.maximum(frames.size - 1, 0))
        yield joined([Pieces.of([b"["]), without_last_comma, Pieces.of([b"],"])]).data.data

"""Writes zones as evented profiles and all else as sampled ones, a profile for each thread."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from proflens.formats.json_output import (
    Samples,
    Text,
    closed_logs,
    encode,
    joined,
    listed,
    samples_by_thread,
)
from proflens.formats.json_output_kernel import Pieces, path_widths, paths, rows
from proflens.model import limits
from proflens.model.arrays import Indices, constant
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import depths
from proflens.model.tables import Locations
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
    return joined([encode(head)[:-1], b',"profiles":', *listed(profiles), b"}\n"])


def _frame(locations: Locations, row: int) -> dict[str, Any]:
    place = {
        "file": locations.file.text(row),
        "line": locations.line.item(row),
        "col": locations.column.item(row),
    }
    return {"name": locations.name.text(row)} | {key: v for key, v in place.items() if v}


def _opening(kind: str, name: str, unit: str, end: int) -> bytes:
    head = {"type": kind, "name": name, "unit": unit, "startValue": 0, "endValue": end}
    return b"\n" + encode(head)[:-1]


def _evented(profile: ProfileData, frame_of: Indices) -> Iterator[Text]:
    heads = Pieces([b'{"type":"O","frame":', b'{"type":"C","frame":'])
    frames = Pieces([b'%d,"at":' % frame for frame in range(frame_of[-1] + 1)])
    for name, log in closed_logs(profile):
        log = log.take(log.step <= Step.LEAVE)
        events = rows(
            heads, log.step.astype(np.int32), frames, frame_of[log.name], log.time, 0, b"},"
        )
        yield _opening("evented", name, "nanoseconds", int(log.time.max(initial=0)))
        yield from (b',"events":', *listed([events]), b"},")


def _sampled(profile: ProfileData, frame_of: Indices) -> Iterator[Text]:
    metric, stacks, events = profile.metrics[0], profile.stacks, profile.events
    unit = metric.unit if metric.unit in ("nanoseconds", "bytes") else "none"
    threads = list(samples_by_thread(profile, metric, events.stack, events.start is not None))
    depth = depths(stacks.parent)
    limits.STACK_NODES.check(sum(int(depth[each.node].sum()) for each in threads))
    label = frame_of[stacks.location]
    width = path_widths(stacks.parent, label)
    for name, node, amount, _ in threads or [
        Samples("main", events.stack[:0], np.zeros(0, np.int64), None)
    ]:
        blank = Pieces([b""]), constant(0, len(node))
        yield _opening("sampled", name, unit, int(amount.sum()))
        yield from (b',"samples":', *listed([paths(stacks.parent, label, width, node)]))
        yield from (
            b',"weights":',
            *listed([rows(*blank, *blank, amount, 0, b",")]),
            b"},",
        )

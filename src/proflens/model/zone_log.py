"""A thread's log, as it was before it became a profile."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from proflens.model.arrays import Indices, Mask
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import depths
from proflens.model.zone_kernel import boundaries
from proflens.model.zones import Log, Step, Thread


def node_depths(profile: ProfileData) -> Indices:
    """Kept, since each of thousands of threads may need them."""
    if "depths" not in profile.cache:
        profile.cache["depths"] = depths(profile.stacks.parent)
    found: Indices = profile.cache["depths"]
    return found


def log_of(
    profile: ProfileData, thread: Thread, is_kept: Mask | None = None
) -> tuple[Log, Indices]:
    """The log of the kept events and of every mark, and each step's event; -1 for a mark."""
    zones, starts = profile.zone_tables(), profile.starts()
    nodes = profile.events.stack
    step, row = boundaries(nodes[thread.rows], node_depths(profile))
    length = len(step) - len(thread.open_rows)
    step, row = step[:length], row[:length] + thread.rows.start
    time = starts[row] + zones.duration[row] * (step == Step.LEAVE)
    marks = thread.marks
    places = 2 * marks.entered.astype(np.int64) - marks.depth
    own = Log(step, time, profile.stacks.location[nodes[row]], np.zeros(length, np.int64))
    pairs: Iterable[tuple[Any, Any]] = zip(own, marks.log, strict=True)
    log = Log._make(np.insert(column, places, marked) for column, marked in pairs)
    row = np.insert(row, places, -1)
    if is_kept is None:
        return log, row
    stays = np.append(is_kept, True)[row]
    return log.take(stays), row[stays]

"""Whether a process's resident memory outgrows the heap that was traced."""

import math

import numpy as np

from proflens.analysis.moments import Period
from proflens.model.arrays import Integers
from proflens.model.tables import Source

_LEAST_BYTES = 8 << 20
_SLICES = 48
# Allocators round sizes up, and leave gaps.
_OVERHEAD = 0.5


def untraced_growth(
    source: Source,
    period: Period,
    start: Integers,
    end: Integers,
    weight: Integers,
    imports: Integers,
) -> float | None:
    """The bytes gained steadily beyond what these blocks explain, if that is beyond doubt.

    `imports` are the times at which an import was seen to allocate.
    """
    resident = source.resident
    if resident is None or len(resident.time) < 2:
        return None
    first = max(period.start, resident.time.item(0))
    if first >= period.stop:
        return None
    edges = np.linspace(first, period.stop, _SLICES + 1).astype(np.int64)
    # Freed memory is seldom given back at once, so the highest levels so far are compared.
    held = _highest(resident.time, resident.size, edges)
    times = np.concatenate((start, end))
    order = np.argsort(times, kind="stable")
    level = np.cumsum(np.concatenate((weight, -weight))[order])
    traced = _highest(times[order], level, edges) * float(source.scale)
    # An import also maps the code and data of compiled modules.
    is_quiet = np.diff(np.searchsorted(imports, edges)) == 0
    gains, traced_gains = np.diff(held)[is_quiet], np.diff(traced)[is_quiet]
    if len(gains) < _SLICES / 4:
        return None
    explained = traced_gains.sum()
    excess = float(gains.sum() - explained)
    doubt = _OVERHEAD * explained + 3 * math.sqrt(explained * source.scale)
    thirds = [third.sum() for third in np.array_split(gains - traced_gains, 3)]
    is_steady = min(thirds[1:]) > excess / 6
    # Pages of a large block become resident only as they are first written.
    exceeds_heap = held[-1] - resident.size[0] - traced[-1] > excess / 2
    is_large = excess > max(_LEAST_BYTES, 6 * source.scale) + doubt
    return excess if is_large and is_steady and exceeds_heap else None


def _highest(times: Integers, levels: Integers, edges: Integers) -> Integers:
    highest: Integers = np.maximum.accumulate(np.append(0, levels))
    return highest[np.searchsorted(times, edges, "right")]

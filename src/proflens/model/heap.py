"""What heap profiles have in common, whichever format they were read from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Counts, Indices, Integers, constant
from proflens.model.filters import make_filter
from proflens.model.profile import Metric, Noise
from proflens.model.tables import NEVER, Category, Events, LabelSets, Milestone


class Blocks(NamedTuple):
    """The columns of allocations, in the order the file lists them."""

    samples: Counts
    size: Counts
    heap: NDArray[np.uint8]
    start: Integers
    promoted: Milestone | None
    end: Integers
    end_order: Indices
    """How many allocations the file lists before the block's collection, if it has one."""


def heap_metrics(noise: Noise, has_promotions: bool) -> tuple[Metric, ...]:
    allocated = Metric("allocated", "bytes", noise, "samples", in_headline=True)
    promoted = Metric("promoted", "bytes", noise, "samples", only=make_filter("promoted", True))
    return (
        allocated,
        allocated._replace(name="peak", only=make_filter("live_at", "peak")),
        allocated._replace(name="live", only=make_filter("live_at", "end")),
        *([promoted] if has_promotions else []),
        Metric("samples", "samples", noise, "samples", scaled=False),
    )


def heap_events(
    stack: Indices,
    blocks: Blocks,
    heap_names: Sequence[str],
    threads: Category | None = None,
    labels: LabelSets | None = None,
    source: Indices | None = None,
) -> Events:
    """The events table: sorted by time, with ties left in file order. May change `blocks`."""
    count = len(stack)
    is_shuffled = bool(np.any(blocks.start[1:] < blocks.start[:-1]))
    order: Integers | slice = (
        np.argsort(blocks.start, kind="stable") if is_shuffled else slice(None)
    )
    start, end, end_order = blocks.start[order], blocks.end[order], blocks.end_order[order]
    if is_shuffled or threads is None or len(threads.names) > 1:
        end_order = _order_by_time(start, np.arange(count)[order], end, end_order)
    end_order[end == NEVER] = count + 1
    promoted = blocks.promoted
    if promoted and is_shuffled:
        promoted = Milestone(
            np.argsort(np.arange(count)[order]).astype(np.int32)[promoted.rows], promoted.times
        )
    categories = {"heap": Category(blocks.heap[order], heap_names)}
    if threads is not None:
        categories["thread"] = Category(threads.codes[order], threads.names)
    return Events(
        stack=stack[order],
        weights={"samples": blocks.samples[order]},
        source=constant(0, count) if source is None else source[order],
        start=start,
        end=end,
        end_order=end_order,
        labels=labels and LabelSets(labels.codes[order], labels.sets),
        categories=categories,
        quantities={"size": blocks.size[order]},
        milestones={"promoted": promoted} if promoted else {},
    )


def _order_by_time(
    start: Integers, file_row: Integers, end: Integers, end_in_file: Indices
) -> Indices:
    """For each collection, the number of allocations before it by time and then by file order."""
    count = len(start)
    if count == 0:
        return end_in_file
    # A tick is named by its first row, which leaves room in the key for the place in the file.
    start_keys = np.searchsorted(start, start) * (count + 1) + file_row
    tick = np.searchsorted(start, end)
    is_tied = start[np.minimum(tick, count - 1)] == end
    end_keys = tick * (count + 1) + np.where(is_tied, end_in_file, 0)
    return np.searchsorted(start_keys, end_keys).astype(np.int32)

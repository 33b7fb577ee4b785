"""What the writers of JSON formats share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from proflens.formats.pieces import Pieces, joined
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, number_rows
from proflens.model.errors import QueryError
from proflens.model.profile import Metric, ProfileData
from proflens.model.tables import Category
from proflens.model.totals import amounts_by, whole_numbers
from proflens.model.zone_log import log_of
from proflens.model.zones import Log

Text = bytes | memoryview

_BATCH = 1 << 14

encode = msgspec.json.encode


def listed(items: Iterable[Text]) -> list[Text]:
    """The pieces of an array, from text that has a comma after each element."""
    pieces = [piece for piece in items if len(piece)]
    return [b"[", *pieces[:-1], *(last[:-1] for last in pieces[-1:]), b"]"]


def numbered_rows(
    choices: Sequence[tuple[Pieces, Indices]], numbers: Integers, decimals: int, tail: bytes
) -> Iterator[Text]:
    """For each row: the piece that it picks from each choice, its number, and `tail`."""
    limits.INPUT_BYTES.check(sum(int(pieces.size[picks].sum()) for pieces, picks in choices))
    for first in range(0, len(numbers), _BATCH):
        rows = slice(first, first + _BATCH)
        columns = [pieces.take(picks[rows]) for pieces, picks in choices]
        columns += [Pieces.of_numbers(numbers[rows], decimals), Pieces.of([tail])]
        yield joined(columns).data.data


def closed_logs(profile: ProfileData) -> Iterator[tuple[str, Log]]:
    """Each thread's name and log. Open zones are left at its end, as they are counted."""
    for thread in profile.zone_tables().threads:
        log, _ = log_of(profile, thread._replace(open_rows=thread.open_rows[:0]))
        yield thread.name, log


class Samples(NamedTuple):
    """A thread's stacks that have an amount: in time order, or else once each and depth first."""

    thread: str
    node: Indices
    amount: Integers
    start: Integers | None


def samples_by_thread(
    profile: ProfileData, metric: Metric, stack: Indices, is_timed: bool
) -> Iterator[Samples]:
    events = profile.events
    threads = events.categories.get("thread") or Category.constant("main", len(events))
    if is_timed:
        rows = np.argsort(threads.codes, kind="stable").astype(np.int32)
        index = np.empty(len(rows), np.int32)
        index[rows] = np.arange(len(rows), dtype=np.int32)
    else:
        index, rows = number_rows(threads.codes, stack)
    amounts = whole_numbers(amounts_by(profile, metric, index, len(rows)))
    if amounts.min(initial=0) < 0:
        raise QueryError(f"some stacks have negative {metric.name}, which this format cannot show")
    rows, amounts = rows[amounts != 0], amounts[amounts != 0]
    bounds = np.searchsorted(threads.codes[rows], np.arange(len(threads.names) + 1)).tolist()
    for name, first, stop in zip(threads.names, bounds, bounds[1:], strict=False):
        if first < stop:
            own = rows[first:stop]
            start = profile.starts()[own] if is_timed else None
            yield Samples(name, stack[own], amounts[first:stop], start)

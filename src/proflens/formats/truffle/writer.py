"""Writes any profile of samples as the sampler of GraalVM 25 would."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from proflens.formats.counts import SHORTEST_PERIOD
from proflens.formats.truffle.fields import MILLISECOND
from proflens.model import limits
from proflens.model.arrays import Counts, Indices, Integers, Mask, constant, number_rows
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.sums_kernel import sum_by, sum_subtrees
from proflens.model.tables import Category, Events, Locations, Stacks, Tag
from proflens.model.totals import amounts_by, whole_numbers

# The older samplers do not say which compiler it was.
_TIER_NUMBERS = {"interpreted": 0, "compiled": 2, **{str(tier): tier for tier in range(16)}}
_ONLY_THREAD = "Thread[main,5,main]"
_MICROSECOND = 1000


class _Forest(NamedTuple):
    """Below the root is a node for each thread of each context, and below that its stacks."""

    stacks: Stacks
    nodes: list[Indices]
    """Of the events of each table."""
    threads: list[tuple[int, str]]
    """The context and the name, by the location of a thread's node."""


def write(profile: ProfileData) -> bytes:
    events, totals = profile.events, profile.tier_totals
    counts, periods = _counts_and_periods(profile)
    timed = events if events.start is not None else profile.timed_events
    if "samples" not in events.weights or not np.array_equal(counts, events.weights["samples"]):
        timed = totals = None
    labels = _labels(profile.locations)
    forest = _forest(profile.stacks, labels, [events, timed, totals])
    stacks, (nodes, timed_nodes, total_nodes) = forest.stacks, forest.nodes
    own = sum_by(nodes, counts, len(stacks))
    total = sum_subtrees(stacks.parent, own)
    own_tiers = _lists(*_by_tier(events, counts, nodes, len(stacks)))
    total_tiers = [""] * len(stacks)
    if totals and "tier" in totals.categories:
        by_tier, _ = _by_tier(totals, totals.weights["samples"], total_nodes, len(stacks))
        by_tier = np.array([sum_subtrees(stacks.parent, row) for row in by_tier])
        total_tiers = [f',"tier_count":[{text}]' for text in _lists(by_tier, total > 0)]
    times = _hit_times(timed, timed_nodes, profile.clock_origin or 0, own)

    trees: list[list[str]] = [[] for _ in profile.sources]
    samples = [0] * len(trees)
    depth = depths(stacks.parent)
    # A node is closed, with those that end with it, when the next one is no child of it.
    closed = (depth - np.append(depth[1:], [1]) + 1).tolist()
    columns = depth.tolist(), stacks.location.tolist(), total.tolist(), own.tolist(), closed
    rows = zip(*columns, own_tiers, total_tiers, times, strict=True)
    next(rows)
    for level, location, hits, own_hits, closes, own_tier, total_tier, hit_times in rows:
        end = "]}" * closes + "," * bool(closes)
        if level == 1:
            context, thread = forest.threads[location]
            samples[context] += hits
            parts = trees[context]
            parts.append(f'{{"thread":{json.dumps(thread)},"samples":[{end}')
        else:
            parts.append(
                f'{{{labels.names[location]},"hit_count":{hits},"self_hit_count":{own_hits}'
                f'{total_tier},"self_tier_count":[{own_tier}],"self_hit_times":[{hit_times}],'
                f'"children":[{end}'
            )
    return "".join(_document(trees, samples, periods, timed is not None)).encode()


def _document(
    trees: list[list[str]], samples: list[int], periods: Sequence[float | None], is_timed: bool
) -> Iterator[str]:
    yield '{"tool":"cpusampler","version":"0.5.0","contexts":['
    for context, (parts, count, period) in enumerate(zip(trees, samples, periods, strict=True)):
        yield f'{"," * bool(context)}{{"sample_count":{count},'
        if period:
            yield f'"period":{repr(period / MILLISECOND).removesuffix(".0")},'
        yield f'"gathered_hit_times":{json.dumps(is_timed)},"profile":['
        yield from parts[:-1]
        yield "".join(parts[-1:]).removesuffix(",") + "]}"
    yield "]}\n"


def _counts_and_periods(profile: ProfileData) -> tuple[Integers, Sequence[float | None]]:
    """Hits of each event, and nanoseconds for a hit of each source, that give the first metric."""
    events, metric = profile.events, profile.metrics[0]
    clocks = [each for each in profile.metrics if each.unit == "nanoseconds"]
    rows = np.arange(len(events), dtype=np.int32)
    counts = events.weights[metric.weight].astype(np.int64)
    if counts.min(initial=0) < 0:
        raise QueryError("Truffle's JSON cannot hold negative amounts")
    if any(each.scaled and each.weight == metric.weight for each in clocks):
        return counts, [source.scale for source in profile.sources]
    counts, period = whole_numbers(amounts_by(profile, metric, rows, len(rows))), None
    if metric in clocks:
        # Time that is no whole number of periods is counted in ticks, too short to be samples.
        step = round(metric.quantum)
        if step < SHORTEST_PERIOD or np.any(counts % step):
            step = int(np.gcd.reduce(counts, initial=_MICROSECOND))
        counts, period = counts // step, float(step)
    elif clocks and metric.unit == "samples" and counts.any():
        time = amounts_by(profile, clocks[0], constant(0, len(rows)), 1).item()
        mean = time / int(counts.sum())
        period = mean if mean >= SHORTEST_PERIOD else None
    return counts, [period] * len(profile.sources)


def _labels(locations: Locations) -> Category:
    """The name and the section of each location, as JSON. Lines of one function become one."""
    is_function = locations.tag == Tag.FUNCTION
    spans = {"start_line": locations.line, "start_column": locations.column}
    if locations.end_line is not None:
        spans["end_line"] = locations.end_line
    spans["end_column"] = locations.end_column
    languages = locations.owners.get("language") or Category.constant("", len(locations))
    texts = [
        _each(locations.name, [f'"root_name":{json.dumps(n)}' for n in locations.name.names]),
        _each(locations.file, list(map(_file_members, locations.file.names))),
        _each(languages, [n and f',"language":{json.dumps(n)}' for n in languages.names]),
    ]
    texts += [
        [f',"{key}":{number}' if number else "" for number in (column * is_function).tolist()]
        for key, column in spans.items()
    ]
    # Code 0 is kept free, since it would be left out of the stacks.
    labels = (
        f'{name},"source_section":{{{"".join(members)[1:]}}}'
        for name, *members in zip(*texts, strict=True)
    )
    codes, names = Category.of(labels)
    return Category(codes + 1, ["", *names])


def _each(column: Category, texts: list[str]) -> list[str]:
    return [texts[code] for code in column.codes.tolist()]


def _file_members(file: str) -> str:
    if file.startswith("<"):
        return f',"source_name":{json.dumps(file)}'
    short = file.replace("\\", "/").rpartition("/")[2]
    return file and f',"path":{json.dumps(file)},"source_name":{json.dumps(short)}'


def _forest(stacks: Stacks, labels: Category, tables: Sequence[Events | None]) -> _Forest:
    present = [table for table in tables if table is not None]
    threads = [
        table.categories.get("thread") or Category.constant(_ONLY_THREAD, len(table))
        for table in present
    ]
    source = np.concatenate([table.source for table in present])
    thread = np.concatenate([each.codes for each in threads])
    stack = np.concatenate([table.stack for table in present])
    group, examples = number_rows(source, thread)
    # A sample needs a frame, so the empty stack gets a node of its own.
    stack[stack == 0] = len(stacks)
    parent = np.append(stacks.parent, np.int32(0))
    location = labels.codes[np.append(stacks.location, [0])].astype(np.int32)

    builder = StackBuilder(len(parent))
    numbers = np.arange(len(examples), dtype=np.int32)
    roots = builder.add_children(constant(0, len(numbers)), numbers)
    order = np.argsort(group, kind="stable")
    nodes = np.empty(len(stack), np.int32)
    # Each thread may repeat the whole tree, so the size is checked every few threads.
    step = max(limits.RESULT_ROWS.value // len(parent), 1)
    for rows in np.split(order, np.searchsorted(group[order], numbers[step::step])):
        nodes[rows] = builder.add_from_tree(parent, location, stack[rows], roots[group[rows]])
        limits.RESULT_ROWS.check(builder.count)
    return _Forest(
        builder.stacks(nodes),
        np.split(nodes, np.cumsum([len(table or ()) for table in tables[:-1]])),
        [(source.item(row), threads[0].names[thread.item(row)]) for row in examples.tolist()],
    )


def _by_tier(events: Events, counts: Counts, nodes: Indices, length: int) -> tuple[Integers, Mask]:
    """A row of sums by node for each tier, and the nodes where every sample's tier is known."""
    codes, names = events.categories.get("tier") or Category.constant("", len(events))
    tier = np.array([_TIER_NUMBERS.get(name, -1) for name in names], np.int32)[codes]
    sums = [sum_by(nodes, counts * (tier == n), length) for n in range(-1, tier.max(initial=0) + 1)]
    return np.array(sums[1:]), sums[0] == 0


def _lists(by_tier: Integers, is_known: Mask) -> list[str]:
    """Each node's counts up to its highest tier, or nothing."""
    number, examples = number_rows(is_known, *by_tier)
    texts = []
    for counts, known in zip(by_tier.T[examples].tolist(), is_known[examples], strict=True):
        while len(counts) > 1 and not counts[-1]:
            counts.pop()
        texts.append(",".join(map(str, counts)) if known else "")
    return _each(Category(number, texts), texts)


def _hit_times(timed: Events | None, nodes: Indices, origin: int, own: Integers) -> list[str]:
    if timed is None or timed.start is None:
        return [""] * len(own)
    limits.EVENTS.check(int(own.sum()))
    order = np.argsort(nodes, kind="stable")
    milliseconds = np.maximum(timed.start[order] + origin, 0) // MILLISECOND
    times = np.repeat(milliseconds, timed.weights["samples"][order])
    return [
        ",".join(map(str, times[start:stop].tolist())) if stop > start else ""
        for start, stop in pairwise([0, *np.cumsum(own).tolist()])
    ]

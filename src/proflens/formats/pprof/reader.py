"""Reads a pprof profile as samples."""

from functools import partial
from typing import Any

import numpy as np

from proflens.formats.pprof.labels import categories_of, read_labels
from proflens.formats.pprof.locations import Calls, Names, read_locations
from proflens.formats.pprof.messages import File, Messages, Table
from proflens.formats.pprof.metrics import SampleType, metrics_of, read_period, read_types
from proflens.formats.pprof.pruning import kept_calls
from proflens.formats.pprof.schema import Location, Mapping, Profile, Sample
from proflens.formats.pprof.stacks_kernel import add_stacks, count_calls
from proflens.model import limits
from proflens.model.arrays import Indices, Integers
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Events, Source, Stacks

_BATCH = 4096
_MERGED = b'{"proflens_merge"'


def read_profile(data: memoryview, names: Names) -> ProfileData:
    file = File(data)
    if not 0 < len(file.all(Profile.SAMPLE_TYPE)) <= limits.MOST_METRICS:
        raise InputError(f"a pprof profile must have from 1 to {limits.MOST_METRICS} sample types")
    if len(file.all(Profile.TIME)) > 1:
        raise InputError("this is several pprof profiles joined end to end; read them one by one")
    types = read_types(file, Profile.SAMPLE_TYPE)
    samples, weights = _read_values(file, types)
    table = Table(file.all(Profile.LOCATION), Location.ADDRESS)
    if _is_merged(file):
        from proflens.formats.pprof.merged import read_merged

        return read_merged(file, samples, weights, partial(_read_stacks, file, samples, table))
    locations, calls = read_locations(file, table, names)
    kept = kept_calls(file, locations.name, calls)
    stacks, nodes = _read_stacks(file, samples, table, calls, kept)
    labels = read_labels(file, samples)
    period = read_period(file)
    categories, details = categories_of(labels) if labels else {}, _details(file, *period)
    program = Category.constant(details["program"] or "profile", len(nodes))
    processes = categories.pop("process", program)
    return ProfileData(
        format="pprof",
        kind="samples",
        locations=locations,
        stacks=stacks,
        events=Events(
            nodes,
            weights,
            processes.codes.astype(np.int32, copy=False),
            labels=labels,
            categories=categories,
        ),
        sources=tuple(map(Source, processes.names)),
        metrics=metrics_of(file, types, *period),
        duration=max(file.number(Profile.DURATION), 0) or None,
        clock_origin=file.number(Profile.TIME) or None,
        details=details,
        problems=file.problems.summary(),
    )


def _read_values(file: File, types: list[SampleType]) -> tuple[Messages, dict[str, Integers]]:
    """The samples that have a value of each type, and those values."""
    samples = file.all(Profile.SAMPLE)
    limits.EVENTS.check(len(samples))
    ends, values = samples.repeated(Sample.VALUE)
    counts = np.diff(ends, prepend=0)
    is_whole = counts == len(types)
    if lost := len(samples) - np.count_nonzero(is_whole):
        message = f"samples without one value of each type are left out: {lost:,}"
        file.problems.add("damaged", message, int(samples.start[is_whole.argmin()]))
        samples, values = samples.take(is_whole), values[np.repeat(is_whole, counts)]
    weights = {}
    for (name, _, factor), column in zip(types, values.reshape(-1, len(types)).T, strict=True):
        if np.abs(column, dtype=np.float64).sum() * factor >= 2**63:
            raise InputError(f"the values of {name} add up to more than 64 bits can hold")
        weights[name] = column * factor
    return samples, weights


def _is_merged(file: File) -> bool:
    """Another program might use the same field for something else."""
    found = file.all(Profile.MERGED)
    return len(found) > 0 and bytes(found.data[found.start[0] :][: len(_MERGED)]) == _MERGED


def _read_stacks(
    file: File, samples: Messages, table: Table, calls: Calls, kept: Indices
) -> tuple[Stacks, Indices]:
    builder, nodes, decoded = StackBuilder(), np.empty(len(samples), np.int32), 0
    for first in range(0, len(samples), _BATCH):
        batch = slice(first, first + _BATCH)
        ends, ids = samples.take(batch).repeated(Sample.LOCATION_ID)
        rows = table.rows(ids)
        if rows.max(initial=-1) == len(table):
            file.problems.add("unknown-location", "a stack has a location that is never defined")
        deepest, total = count_calls(ends, rows, calls.depth)
        decoded += total
        limits.STACK_DEPTH.check(deepest)
        limits.check_expansion(decoded, builder.count + total, len(samples.data))
        nodes[batch] = add_stacks(builder, ends, rows, *calls, kept, deepest)
    return builder.stacks(nodes), nodes


def _details(file: File, period: int, period_type: SampleType) -> dict[str, Any]:
    # The first mapping is the program's own.
    main = file.all(Profile.MAPPING).take(slice(1)).scalars(Mapping.FILE, Mapping.BUILD_ID)
    program, build_id = ("".join(file.texts(column)) for column in main)
    comments = np.array(list(dict.fromkeys(file.numbers(Profile.COMMENT).tolist())), np.int64)
    return {
        "program": program or None,
        "build_id": build_id or None,
        "period": period or None,
        "period_unit": (period and period_type.unit) or None,
        "period_type": period_type.name or None,
        "comments": "; ".join(file.texts(comments)) or None,
        "drop_frames": file.text(Profile.DROP_FRAMES) or None,
        "keep_frames": file.text(Profile.KEEP_FRAMES) or None,
        "doc_url": file.text(Profile.DOC_URL) or None,
    }

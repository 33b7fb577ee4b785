"""Writes any kind of profile for pprof: one sample for each stack and set of labels."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from proflens.formats.pieces import Paths, Pieces, joined
from proflens.formats.pprof.encoding import Strings, encoded, message, number, varints
from proflens.formats.pprof.labels import value_in
from proflens.formats.pprof.schema import (
    Function,
    Label,
    Line,
    Location,
    Mapping,
    Profile,
    Sample,
    ValueType,
)
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, constant, number_rows
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.stack_kernel import depths
from proflens.model.tables import Category, LabelSets, Tag
from proflens.model.totals import amounts_by, whole_numbers

_WRITTEN = limits.STACK_NODES._replace(counts="locations in the stacks to write, unless filtered")
_BLOCK_SIZE = re.compile(r"bytes=[1-9][0-9]{0,17}")
_GZIP = 16 + zlib.MAX_WBITS


def write_profile(profile: ProfileData) -> bytes:
    labels = _all_labels(profile)
    # In the order of the tree, neighbours compress well and their rounding errors cancel.
    sample, examples = number_rows(profile.events.stack, labels.codes)
    amounts = (amounts_by(profile, metric, sample, len(examples)) for metric in profile.metrics)
    values = np.array([whole_numbers(each) for each in amounts])
    added, more = b"", []
    if profile.merged:
        from proflens.formats.pprof.merged import heading_of, sample_columns

        added = encoded(message(Profile.MERGED, [Pieces.of([heading_of(profile, profile.merged)])]))
        more = sample_columns(profile, sample, examples)
    else:
        has_cost = values.any(axis=0)
        examples, values = examples[has_cost], values[:, has_cost]
    nodes = profile.events.stack[examples]
    _WRITTEN.check(int(depths(profile.stacks.parent)[nodes].sum(dtype=np.int64)))

    strings = Strings()
    heading, places = _heading(profile, strings), _places(profile, strings)
    of_sample = _encoded_labels(labels.sets, strings).take(labels.codes[examples])
    # Samples come last, so that what is left of a cut file has its names.
    parts = chain(
        [heading, added, encoded(message(Profile.STRING, [strings.pieces()])), places],
        _samples(profile, nodes, values, of_sample, more),
    )
    packer = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=_GZIP)
    return b"".join([*map(packer.compress, parts), packer.flush()])


def _all_labels(profile: ProfileData) -> LabelSets:
    """The events' own labels, and one for each category."""
    events, categories = profile.events, dict(profile.events.categories)
    if len(profile.sources) > 1:
        categories["process"] = Category(events.source, [each.label for each in profile.sources])
    own = events.labels or LabelSets(constant(0, len(events)), [()])
    codes, examples = number_rows(own.codes, *(each.codes for each in categories.values()))
    sets = []
    for row in examples.tolist():
        labels = own.sets[own.codes[row]]
        texts = ((name, category.text(row)) for name, category in categories.items())
        more = (f"{key}={text}" for key, text in texts if text not in ("", value_in(labels, key)))
        sets.append((*labels, *more))
    return LabelSets(codes, sets)


def _encoded_labels(sets: Sequence[tuple[str, ...]], strings: Strings) -> Pieces:
    texts = Category.of(chain.from_iterable(sets))
    parts = np.array([_label_parts(text, strings) for text in texts.names], np.int64).reshape(-1, 3)
    keys, fields, values = parts[texts.codes].T
    each = joined(
        message(Sample.LABEL, number(Label.KEY, keys), [varints(fields << 3), varints(values)])
    )
    bounds = np.append(each.start, len(each.data))[np.cumsum([0, *map(len, sets)])]
    return Pieces.end_to_end(each.data, np.diff(bounds))


def _label_parts(text: str, strings: Strings) -> tuple[int, int, int]:
    """Its key, and the field and the content of its value."""
    key, _, value = text.partition("=")
    if _BLOCK_SIZE.fullmatch(text):
        return strings.index(key), Label.NUMBER, int(value)
    if not value:
        key, value = "label", text
    return strings.index(key), Label.TEXT, strings.index(value)


def _heading(profile: ProfileData, strings: Strings) -> bytes:
    def types(field: int, metrics: Sequence[Metric]) -> list[Pieces]:
        units = ("count" if m.unit in ("samples", "zones") else m.unit for m in metrics)
        return message(
            field,
            number(ValueType.TYPE, strings.indices(m.name for m in metrics)),
            number(ValueType.UNIT, strings.indices(units)),
        )

    fields = [
        types(Profile.SAMPLE_TYPE, profile.metrics),
        number(Profile.DEFAULT_SAMPLE_TYPE, strings.index(profile.metrics[0].name)),
        number(Profile.TIME, profile.clock_origin or 0),
        number(Profile.DURATION, _clamped(profile.duration or 0)),
    ]
    if sampled := [metric for metric in profile.metrics if metric.noise == Noise.SAMPLED]:
        metric = min(sampled, key=lambda each: each.unit not in ("nanoseconds", "bytes"))
        scale = max(source.scale for source in profile.sources) if metric.scaled else 1
        fields.append(types(Profile.PERIOD_TYPE, [metric]))
        fields.append(number(Profile.PERIOD, _clamped(metric.quantum * scale)))
    return b"".join(map(encoded, fields))


def _clamped(value: float) -> int:
    return round(min(max(value, 0), 2**63 - 1))


def _places(profile: ProfileData, strings: Strings) -> bytes:
    """The mappings, functions and locations that stacks use. A location's id is its row plus 1."""
    locations = profile.locations
    is_used = np.zeros(len(locations), np.bool_)
    is_used[profile.stacks.location[1:]] = True
    used = np.flatnonzero(is_used)

    def indices(texts: Category) -> Integers:
        codes, names = texts.take(used).compact()
        return strings.indices(names).take(codes)

    names, files, line = indices(locations.name), indices(locations.file), locations.line[used]
    start_line = line * (locations.tag[used] == Tag.FUNCTION)
    function, examples = number_rows(names, files, start_line)
    # Without a system name, pprof leaves a name as it is rather than simplify it as C++.
    functions = message(
        Profile.FUNCTION,
        number(Function.ID, np.arange(len(examples)) + 1),
        number(Function.NAME, names[examples]),
        number(Function.FILE, files[examples]),
        number(Function.START_LINE, start_line[examples]),
    )
    lines = message(
        Location.LINE,
        number(Line.FUNCTION_ID, function + 1),
        number(Line.LINE, line),
        number(Line.COLUMN, locations.column[used]),
    )
    # This keeps pprof from looking for a binary to take the names from.
    flags = Mapping.HAS_FUNCTIONS, Mapping.HAS_FILES, Mapping.HAS_LINES, Mapping.HAS_INLINE_FRAMES
    mapping = message(Profile.MAPPING, *(number(field, 1) for field in (Mapping.ID, *flags)))
    places = message(
        Profile.LOCATION, number(Location.ID, used + 1), number(Location.MAPPING_ID, 1), lines
    )
    return b"".join(map(encoded, (mapping, functions, places)))


def _samples(
    profile: ProfileData, nodes: Indices, values: Integers, labels: Pieces, more: list[Integers]
) -> Iterator[bytes]:
    paths = Paths(profile.stacks, varints(np.arange(len(profile.locations)) + 1))
    for rows, ids in paths.batches(nodes, outermost_first=False):
        yield encoded(
            message(
                Profile.SAMPLE,
                message(Sample.LOCATION_ID, [ids]),
                message(Sample.VALUE, [varints(column[rows]) for column in values]),
                [labels.take(rows)],
                message(Sample.MERGED, [varints(column[rows]) for column in more]) if more else [],
            )
        )

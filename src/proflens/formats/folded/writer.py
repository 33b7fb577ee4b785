"""Writes the chosen metric of any kind of profile as folded stacks."""

import io

import numpy as np

from proflens.formats.folded.frames import all_spelt
from proflens.formats.pieces import Paths, Pieces, joined
from proflens.model import limits
from proflens.model.arrays import Indices, constant, number_rows
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import NO_STACK, Category, Locations
from proflens.model.totals import amounts_by, whole_numbers

_WORD_BYTES = 8
_WRITTEN = limits.STACK_NODES._replace(counts="8-byte words of stacks to write, unless filtered")


def write_folded(profile: ProfileData) -> bytes:
    metric, old = profile.metrics[0], profile.stacks
    frames = _frames(profile.locations)
    amounts = amounts_by(profile, metric, profile.events.stack, len(old))
    costly: Indices = np.flatnonzero(amounts).astype(np.int32)
    # Stacks that differ only in what is not written, such as their lines, share a line.
    builder = StackBuilder(len(old))
    shown = frames.codes[old.location].astype(np.int32, copy=False)
    merged = builder.add_from_tree(old.parent, shown, costly, constant(0, len(costly)))
    stacks = builder.stacks(merged)
    own = np.zeros(len(stacks), amounts.dtype)
    np.add.at(own, merged, amounts[costly])
    weights = whole_numbers(own)
    if weights.min() < 0:
        raise QueryError(f"{metric.name} has negative values, which only pprof can hold")

    nodes = (np.flatnonzero(weights[1:]) + 1).astype(np.int32)
    texts = Pieces.of([f"{frame};".encode(errors="replace") for frame in frames.names])
    paths = Paths(stacks, texts)
    _WRITTEN.check(int(paths.size[nodes].sum(dtype=np.float64)) // _WORD_BYTES)
    out = io.BytesIO()
    if weights[0] or not len(nodes):
        out.write(f"{NO_STACK} {weights[0]}\n".encode())
    values, value = np.unique(weights[nodes], return_inverse=True)
    endings = Pieces.of([b" %d\n" % each for each in values.tolist()])
    for rows, text in paths.batches(nodes, outermost_first=True):
        without_last_semicolon = text._replace(size=text.size - 1)
        out.write(joined([without_last_semicolon, endings.take(value[rows])]).data.data)
    return out.getvalue()


def _frames(locations: Locations) -> Category:
    """The text of each location."""
    names, written = locations.name, locations.owners.get("name", locations.name)
    pair, examples = number_rows(names.codes, written.codes)
    texts = all_spelt(names.take(examples).texts(), written.take(examples).texts())
    frames = Category.of([NO_STACK, *texts])
    codes = frames.codes[1:][pair]
    codes[0] = 0
    return Category(codes, frames.names)

"""Reads folded stacks as samples."""

import codecs
import re
from collections.abc import Iterator, Sequence

import numpy as np

from proflens.formats.folded.frames import PROCESS, THREAD, place_of, stable_names
from proflens.formats.folded.lines_kernel import read_lines
from proflens.formats.folded.weights import read_weights
from proflens.formats.stream import Stream
from proflens.model import limits
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.errors import InputError
from proflens.model.names_kernel import NameTable
from proflens.model.places import locations_of
from proflens.model.problems import ProblemLog
from proflens.model.profile import Noise, ProfileData
from proflens.model.samples import SAMPLES
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.tables import NO_STACK, Category, Events, Source, Stacks

NO_THREAD = "(no thread)"
_ENDS_IN_NUMBER = re.compile(r" [\d.]+\Z")


def read_folded(stream: Stream) -> ProfileData:
    frame_table, words, builder = NameTable(), NameTable(), StackBuilder()
    frame_table.code_of(NO_STACK.encode())
    batches, size, unfinished, count = [], 0, 0, 0
    for text in _whole_lines(stream):
        skipped = len(codecs.BOM_UTF8) * (not size and text.startswith(codecs.BOM_UTF8))
        lines = read_lines(text[skipped:], frame_table, words, builder)
        lines[2] += size + skipped
        batches.append(lines)
        unfinished, size, count = size, size + len(text), count + lines.shape[1]
        limits.EVENTS.check(count)
    node, word, offset = np.concatenate(batches, axis=1)
    weights, is_number, places = read_weights(words.names(), np.bincount(word))
    is_read = is_number[word]
    if not is_read.any():
        raise InputError("no line is a folded stack, such as `main;parse 12`")
    nodes = node[is_read].astype(np.int32)
    stacks = builder.stacks(nodes)
    limits.STACK_DEPTH.check(int(depths(stacks.parent).max()))
    frames = [frame.decode(errors="replace") for frame in frame_table.names()]
    _refuse_two_weights(frames, stacks, nodes)
    threads = _threads(frames, stacks, nodes)
    return ProfileData(
        format="folded",
        kind="samples",
        locations=locations_of([place_of(frame) for frame in frames[1:]]),
        stacks=stacks,
        events=Events(
            nodes,
            {"samples": weights[word[is_read]]},
            constant(0, len(nodes)),
            categories={"thread": threads} if threads else {},
        ),
        sources=(Source("profile", 10**-places),),
        # Fractions are no counts of samples, so nothing is known of their noise.
        metrics=(SAMPLES._replace(scaled=True, noise=Noise.UNKNOWN) if places else SAMPLES,),
        problems=_lost_lines(offset[~is_read], unfinished).summary(),
        stable_names=stable_names,
    )


def _whole_lines(stream: Stream) -> Iterator[bytes]:
    """The last text is whatever follows the last line's end."""
    waiting: list[bytes | memoryview] = []
    for raw in stream:
        piece = raw.replace(b"\r", b"\n")
        if end := piece.rfind(b"\n") + 1:
            yield b"".join([*waiting, memoryview(piece)[:end]])
            waiting.clear()
        waiting.append(piece[end:])
    yield b"".join(waiting)


def _lost_lines(offsets: Integers, unfinished: int) -> ProblemLog:
    problems = ProblemLog()
    for offset in offsets.tolist():
        if offset >= unfinished:
            problems.add("truncated", "the file ends inside a line, which is left out", offset)
        else:
            problems.add("damaged", "a line does not end in a weight, and is left out", offset)
    return problems


def _refuse_two_weights(frames: Sequence[str], stacks: Stacks, nodes: Indices) -> None:
    """difffolded.pl writes two, of which the first would pass for a part of the last frame."""

    def are_numbered(some: Indices) -> Iterator[bool]:
        used = np.flatnonzero(np.bincount(stacks.location[some[some > 0]]))
        return (bool(_ENDS_IN_NUMBER.search(frames[frame])) for frame in used.tolist())

    if len(nodes) > 1 and all(are_numbered(nodes)):
        callers = list(are_numbered(stacks.parent[nodes]))
        if callers and not any(callers):
            raise InputError("every line has two weights; give the two runs to `proflens diff`")


def _threads(frames: Sequence[str], stacks: Stacks, nodes: Indices) -> Category | None:
    """A thread's frame is the outermost of its stacks, but for those of processes."""
    is_process = np.array([bool(PROCESS.fullmatch(frame)) for frame in frames])
    is_process[0] = True
    outer = np.flatnonzero(is_process[stacks.location][stacks.parent])
    is_thread = np.zeros(len(frames), np.bool_)
    for frame in np.flatnonzero(np.bincount(stacks.location[outer])).tolist():
        is_thread[frame] = bool(THREAD.fullmatch(frames[frame]))
    roots = outer[is_thread[stacks.location[outer]]]
    if not len(roots):
        return None
    root = np.searchsorted(roots, nodes, side="right") - 1
    has_thread = (root >= 0) & (nodes < stacks.subtree_end[roots[root]])
    names = [frames[frame] for frame in stacks.location[roots].tolist()]
    threads = Category.of(names if has_thread.all() else [*names, NO_THREAD])
    return Category(threads.codes[np.where(has_thread, root, -1)], threads.names)

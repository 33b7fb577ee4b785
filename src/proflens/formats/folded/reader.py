"""Reads folded stacks as samples."""

import codecs
import re
from collections.abc import Iterator, Sequence

import numpy as np

from proflens.formats.counts import with_likely_noise
from proflens.formats.folded.frames import PROCESS, THREAD, place_of, stable_names
from proflens.formats.folded.lines_kernel import read_lines
from proflens.formats.folded.weights import read_weights
from proflens.formats.stream import Stream
from proflens.model import limits
from proflens.model.arrays import Indices, Integers
from proflens.model.errors import InputError
from proflens.model.names_kernel import NameTable
from proflens.model.places import locations_of
from proflens.model.problems import ProblemLog
from proflens.model.profile import Noise, ProfileData
from proflens.model.samples import SAMPLES
from proflens.model.stack_kernel import StackBuilder, depths
from proflens.model.tables import NO_PROCESS, NO_STACK, NO_THREAD, Category, Events, Source, Stacks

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
    threads, processes = _threads_and_processes(frames, stacks, nodes)
    processes = processes or Category.constant("profile", len(nodes))
    weights = weights[word[is_read]]
    # Fractions are no counts of samples, so nothing is known of their noise.
    fractional = SAMPLES._replace(scaled=True, noise=Noise.UNKNOWN)
    return ProfileData(
        format="folded",
        kind="samples",
        locations=locations_of([place_of(frame) for frame in frames[1:]]),
        stacks=stacks,
        events=Events(
            nodes,
            {"samples": weights},
            processes.codes.astype(np.int32, copy=False),
            categories={"thread": threads} if threads else {},
        ),
        sources=tuple(Source(name, 10**-places) for name in processes.names),
        metrics=(fractional if places else with_likely_noise(SAMPLES, weights),),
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


def _threads_and_processes(
    frames: Sequence[str], stacks: Stacks, nodes: Indices
) -> tuple[Category | None, Category | None]:
    """A stack may start with the frames of a process's ancestors, its own, and its thread's."""
    is_process = np.array([bool(PROCESS.fullmatch(frame)) for frame in frames])
    is_process[0] = True
    outer = np.flatnonzero(is_process[stacks.location][stacks.parent])
    # Further down, a frame that looks like a process is a function.
    ends = stacks.subtree_end[outer] * ~is_process[stacks.location[outer]]
    outer = outer[outer >= np.append([0], np.maximum.accumulate(ends)[:-1])]
    frame = stacks.location[outer]
    is_thread = np.zeros(len(frames), np.bool_)
    for each in np.flatnonzero(np.bincount(frame)).tolist():
        is_thread[each] = bool(THREAD.fullmatch(frames[each]))
    thread = frame * is_thread[frame]
    process = np.where(is_process[frame], frame, stacks.location[stacks.parent[outer]])
    if not (thread.any() or process.any()):
        return None, None
    owner = np.searchsorted(outer, nodes, side="right") - 1

    def named(frame_of_outer: Indices, missing: str) -> Category | None:
        if not frame_of_outer.any():
            return None
        own = frame_of_outer[owner]
        is_used = np.bincount(own) > 0
        names = [frames[each] if each else missing for each in np.flatnonzero(is_used).tolist()]
        return Category((np.cumsum(is_used, dtype=np.int32) - 1)[own], names)

    return named(thread, NO_THREAD), named(process, NO_PROCESS)

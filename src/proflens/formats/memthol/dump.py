"""Gathers the files of a Memthol dump, in any order, into a profile."""

import copy
from dataclasses import dataclass, field

import numpy as np

from proflens.formats.memthol import grammar
from proflens.formats.memthol.grammar import Allocation, Death, Malformed
from proflens.formats.memthol.stacks_kernel import StackReader
from proflens.formats.ocaml import ocaml_locations
from proflens.model import limits
from proflens.model.errors import InputError
from proflens.model.heap import Blocks, heap_events, heap_metrics
from proflens.model.problems import ProblemLog
from proflens.model.profile import Noise, ProfileData
from proflens.model.tables import NEVER, LabelSets, Source

_HEAPS = ("minor", "major", "serialized", "unknown")
_HEAP_OF_KIND = {"Minor": 0, "Major": 1, "MajorPostponed": 1, "Serialized": 2, "_": 3}

_Row = tuple[int, int, int, int, int, int]
"""Words, heap, stack number, label set, born and died."""


@dataclass
class _Batch:
    name: str
    time: int = 0
    allocations: list[tuple[int, _Row]] = field(default_factory=list)
    deaths: list[Death] = field(default_factory=list)


class Dump:
    def __init__(self) -> None:
        self._init: grammar.Init | None = None
        self._batches: list[_Batch] = []
        self._stacks = StackReader()
        self._label_sets: dict[tuple[str, ...], int] = {}
        self._problems = ProblemLog()
        self._bytes = 0
        self._count = 0

    def add_init(self, data: bytes) -> None:
        self._init = grammar.parse_init(data)

    def add_batch(self, name: str, data: bytes) -> None:
        batch = _Batch(name)
        self._batches.append(batch)
        self._bytes += len(data)
        try:
            for record in grammar.parse_batch(data, self._stacks):
                if isinstance(record, Allocation):
                    batch.allocations.append((record.uid, self._row(record)))
                elif isinstance(record, Death):
                    batch.deaths.append(record)
                else:
                    batch.time = record
        except Malformed as fault:
            message = f"{name} is cut short or malformed, and the rest of it was left out"
            self._problems.add("damaged", message, fault.offset)
        self._count += len(batch.allocations)
        limits.EVENTS.check(self._count)

    def profile(self) -> ProfileData:
        if self._init is None:
            raise InputError("the Memthol dump has no init.memthol")
        problems = copy.deepcopy(self._problems)  # More batches may be added later.
        words, heap, stack, labels, start, end = self._columns(problems)
        stacks, node_of_stack = self._stacks.tree(self._init.site_first, self._bytes)
        blocks = Blocks(
            samples=words,
            size=words * self._init.word_bytes,
            heap=heap.astype(np.uint8),
            start=start,
            promoted=None,
            end=end,
            # Within one instant, every allocation comes before any death.
            end_order=np.full(len(start), len(start), np.int32),
        )
        label_sets = LabelSets(labels.astype(np.int32), list(self._label_sets))
        times = (start, end[end != NEVER], [batch.time for batch in self._batches])
        return ProfileData(
            format="memthol",
            kind="heap",
            locations=ocaml_locations(self._stacks.places),
            stacks=stacks,
            events=heap_events(node_of_stack[stack], blocks, _HEAPS, labels=label_sets),
            sources=(Source("dump", self._init.word_bytes),),
            metrics=heap_metrics(Noise.UNKNOWN, has_promotions=False),
            duration=max(int(np.max(column, initial=0)) for column in times),
            clock_origin=self._init.start or None,
            details={"word_size": self._init.word_bytes * 8, "batches": len(self._batches)},
            problems=problems.summary(),
        )

    def _row(self, record: Allocation) -> _Row:
        if record.kind not in _HEAP_OF_KIND:
            raise Malformed(record.offset)
        labels = self._label_sets.setdefault(record.labels, len(self._label_sets))
        died = NEVER if record.died is None else record.died
        return record.words, _HEAP_OF_KIND[record.kind], record.stack, labels, record.born, died

    def _columns(self, problems: ProblemLog) -> np.ndarray[tuple[int, int], np.dtype[np.int64]]:
        row_of_uid: dict[int, int] = {}
        rows: list[_Row] = []
        died: dict[int, int] = {}
        for batch in sorted(self._batches, key=lambda batch: (batch.time, batch.name)):
            # Uids rise with time, but a batch may list the newest first.
            for uid, row in sorted(batch.allocations):
                if row_of_uid.setdefault(uid, len(rows)) == len(rows):
                    rows.append(row)
                else:
                    problems.add(
                        "repeated-block",
                        f"{batch.name} allocates block {uid} again, which was left out; "
                        "the folder may mix two runs",
                    )
            for death in batch.deaths:
                if death.uid in row_of_uid:
                    died.setdefault(row_of_uid[death.uid], death.time)
                else:
                    message = f"{batch.name} frees an unknown block; a batch may be missing"
                    problems.add("stray-collection", message, death.offset)
        columns = np.array(rows, np.int64).reshape(-1, 6).T.copy()
        *_, start, end = columns
        end[list(died)] = list(died.values())
        np.maximum(end, start, out=end)
        return columns

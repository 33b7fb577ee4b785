"""The labels of samples, as `key=value` texts."""

from collections.abc import Sequence

import numpy as np

from proflens.formats.pprof.messages import File, Messages
from proflens.formats.pprof.schema import Label, Sample
from proflens.formats.pprof.wire_kernel import number_contents
from proflens.model.arrays import Indices, Integers, constant
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, LabelSets

NO_THREAD = "(no thread)"
_THREAD_KEYS = ("thread_name=", "thread name=", "thread=")


def read_labels(file: File, samples: Messages) -> LabelSets | None:
    ends, labels = samples.inner(Sample.LABEL)
    if not len(labels):
        return None
    spelling, examples = distinct(number_contents(labels.data, labels.start, labels.stop))
    key, text, number, unit = labels.take(examples).scalars(
        Label.KEY, Label.TEXT, Label.NUMBER, Label.UNIT
    )
    parts = file.texts(key), file.texts(text), number.tolist(), file.texts(unit)
    texts = Category.of(map(_label_text, *parts))
    label = texts.codes[spelling].astype(np.int32)
    # A list of labels is numbered as a stack would be.
    counts, nodes = np.diff(ends, prepend=0), np.empty(len(ends), np.int32)
    path = np.zeros(counts.max() + 1, np.int32)
    StackBuilder().add_changes(path, constant(0, len(ends)), ends.astype(np.int32), label, nodes)
    codes, examples = distinct(nodes)
    spans = zip((ends - counts)[examples].tolist(), ends[examples].tolist(), strict=True)
    names = np.array(texts.names, object)
    return LabelSets(codes, [tuple(names[label[first:end]]) for first, end in spans])


def threads_of(labels: LabelSets) -> Category | None:
    threads = Category.of(thread_in(each) or NO_THREAD for each in labels.sets)
    if threads.names == [NO_THREAD]:
        return None
    return Category(threads.codes[labels.codes], threads.names)


def thread_in(labels: Sequence[str]) -> str | None:
    found = (each[len(key) :] for key in _THREAD_KEYS for each in labels if each.startswith(key))
    return next(found, None)


def distinct(codes: Indices) -> tuple[Indices, Integers]:
    """Numbers the codes in use without gaps: each row's number, and a row for each number."""
    example = np.full(codes.max(initial=0) + 1, -1, np.int64)
    example[codes] = np.arange(len(codes))
    is_used = example >= 0
    return (np.cumsum(is_used, dtype=np.int32) - 1)[codes], example[is_used]


def _label_text(key: str, text: str, number: int, unit: str) -> str:
    return f"{key}={text or number}" + (f" {unit}" if unit not in ("", key) and not text else "")

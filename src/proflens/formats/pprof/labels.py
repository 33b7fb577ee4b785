"""The labels of samples, as `key=value` texts."""

import re
from collections.abc import Sequence

import numpy as np

from proflens.formats.pprof.messages import File, Messages
from proflens.formats.pprof.schema import Label, Sample
from proflens.model.arrays import constant, number_rows
from proflens.model.names_kernel import NameTable
from proflens.model.samples import UNKNOWN_TIER, tier_order
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import NO_PROCESS, NO_THREAD, Category, LabelSets

_KEYS = {"thread": ("thread_name", "thread name", "thread")}
_MISSING = {"thread": NO_THREAD, "tier": UNKNOWN_TIER, "process": NO_PROCESS}
_TIER = re.compile(rf"[0-9]{{1,2}}|interpreted|compiled|{UNKNOWN_TIER}")


def read_labels(file: File, samples: Messages) -> LabelSets | None:
    ends, labels = samples.inner(Sample.LABEL)
    if not len(labels):
        return None
    spelling, examples = number_rows(NameTable().codes_of(labels.data, labels.start, labels.stop))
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
    codes, examples = number_rows(nodes)
    spans = zip((ends - counts)[examples].tolist(), ends[examples].tolist(), strict=True)
    names = list(map(texts.names.__getitem__, label.tolist()))
    return LabelSets(codes, [tuple(names[first:end]) for first, end in spans])


def categories_of(labels: LabelSets) -> dict[str, Category]:
    """The threads, tiers and processes that the labels name."""
    categories = {}
    keys = {label.partition("=")[0] for label in set().union(*labels.sets)}
    for name, missing in _MISSING.items():
        if keys.isdisjoint(_KEYS.get(name, (name,))):
            continue
        texts = [value_in(each, name) or missing for each in labels.sets]
        names = list(dict.fromkeys(texts))
        if name == "tier":
            # A program may have labels of its own such as `tier=frontend`.
            if not all(map(_TIER.fullmatch, names)):
                continue
            names.sort(key=tier_order)
        if names != [missing]:
            codes = Category.of([*names, *texts]).codes[len(names) :]
            categories[name] = Category(codes[labels.codes], names)
    return categories


def value_in(labels: Sequence[str], category: str) -> str | None:
    """What a sample with these labels is read as having."""
    keys = [f"{key}=" for key in _KEYS.get(category, (category,))]
    found = (each[len(key) :] for key in keys for each in labels if each.startswith(key))
    return next(found, _MISSING.get(category))


def _label_text(key: str, text: str, number: int, unit: str) -> str:
    return f"{key}={text or number}" + (f" {unit}" if unit not in ("", key) and not text else "")

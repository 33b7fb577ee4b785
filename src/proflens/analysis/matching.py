"""Which locations, stacks and labels match a pattern."""

from collections.abc import Iterable
from collections.abc import Sequence as Texts

import numpy as np

from proflens.analysis.paths_kernel import match_sequence
from proflens.model.arrays import Indices, Mask
from proflens.model.patterns import Pattern, Sequence
from proflens.model.profile import ProfileData
from proflens.model.tables import Category, LabelSets, Locations
from proflens.model.texts_kernel import containing, which

_MOST_SUGGESTIONS = 6


def match_texts(texts: Texts[str], patterns: Iterable[Pattern]) -> Mask:
    """Which texts match any of the patterns."""
    matches = np.zeros(len(texts), np.bool_)
    for pattern in patterns:
        # Looking for a plain part runs no Python code for each text, and leaves few to match.
        rows = np.flatnonzero(containing(map(str.casefold, texts), pattern.longest_part()))
        matches[rows] |= which(pattern.matcher(), map(texts.__getitem__, rows.tolist()))
    return matches


def match_category(category: Category, patterns: Iterable[Pattern]) -> Mask:
    return match_texts(category.names, patterns).take(category.codes)


def match_locations(locations: Locations, patterns: Iterable[Pattern]) -> Mask:
    """Which locations match any of the patterns, by function name or by file."""

    def match_place(pattern: Pattern) -> Mask:
        if locations.search_text:
            return match_category(locations.search_text, [pattern])
        return match_category(locations.name, [pattern]) | match_category(locations.file, [pattern])

    matches = np.zeros(len(locations), np.bool_)
    for pattern in patterns:
        matches |= match_place(pattern)
        if lines := pattern.with_lines():
            place, first, last = lines
            matches |= match_place(place) & (first <= locations.line) & (locations.line <= last)
    matches[0] = False
    return matches


def match_stacks(profile: ProfileData, sequence: Sequence) -> Mask:
    """Which events have a stack that matches."""
    steps = [match_locations(profile.locations, [step]) for step in sequence.steps]
    stacks = profile.stacks
    return _match_paths(stacks.parent, stacks.location, steps, sequence, profile.events.stack)


def match_labels(labels: LabelSets, sequence: Sequence) -> Mask:
    """Which events have labels that match, taking each list of labels as a stack."""
    texts = Category.of(["", *(label for labels in labels.sets for label in labels)])
    lengths = np.array([len(labels) for labels in labels.sets], np.int32)
    last = np.cumsum(lengths, dtype=np.int32)
    parent = np.arange(-1, len(texts.codes) - 1, dtype=np.int32)
    parent[(last - lengths + 1)[lengths > 0]] = 0
    steps = [match_texts(texts.names, [step]) for step in sequence.steps]
    nodes = np.where(lengths > 0, last, 0)
    return _match_paths(parent, texts.codes.astype(np.int32), steps, sequence, nodes)[labels.codes]


def _match_paths(
    parent: Indices, location: Indices, steps: list[Mask], sequence: Sequence, nodes: Indices
) -> Mask:
    bits = np.zeros(len(steps[0]), np.uint32)
    for index, step in enumerate(steps):
        bits[step] |= np.uint32(1 << index)
    gaps = sum(1 << index for index, is_gap in enumerate(sequence.gaps) if is_gap)
    return match_sequence(parent, location, bits, len(steps), gaps, nodes)


def name_some(names: Texts[str]) -> str:
    """The first few of the names that a pattern could mean, for an error message."""
    more = len(names) - _MOST_SUGGESTIONS
    return ", ".join(names[:_MOST_SUGGESTIONS]) + (f" and {more} more" if more > 0 else "")

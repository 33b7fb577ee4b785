"""Where a zone goes in a timeline: one lane below the nearest visible zone around it."""

from typing import NamedTuple

import numpy as np

from proflens.analysis.filtering import HIDING
from proflens.analysis.selection import Selection
from proflens.analysis.zones.boxes_kernel import deepest, visible_depths
from proflens.analysis.zones.recent import recent
from proflens.model.arrays import Indices


class Lanes(NamedTuple):
    of_node: Indices
    """From 0, or -1 for a hidden zone."""
    counts: list[int]
    """How many each thread needs."""


def lanes_of(selection: Selection) -> Lanes:
    profile, hidden = selection.profile, selection.hidden

    def make() -> Lanes:
        stacks, nodes = profile.stacks, profile.events.stack
        is_visible = np.ones(len(stacks), np.bool_) if hidden is None else ~hidden[stacks.location]
        depth = visible_depths(stacks.parent, is_visible.view(np.uint8))
        counts = [deepest(nodes[thread.rows], depth) for thread in profile.zone_tables().threads]
        return Lanes(depth * is_visible - 1, counts)

    return recent(profile, "lanes", selection.query.only(*HIDING), make)


def node_names(selection: Selection) -> Indices:
    """Codes of `selection.locations.name`."""
    return selection.locations.name.codes[selection.profile.stacks.location].astype(np.int32)

"""Takes out of a profile the program that only ran the code of interest."""

from dataclasses import replace

import numpy as np

from proflens.model.arrays import Mask, constant
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Stacks


def without_host(profile: ProfileData, is_runner: Mask, is_host: Mask) -> ProfileData:
    """Stacks through a runner start below it. Other stacks go if they have a host's location."""
    stacks, events = profile.stacks, profile.events
    runs = is_runner[stacks.location]
    is_kept = is_within(stacks, runs) | ~is_within(stacks, is_host[stacks.location])
    location = np.where(leads_to(stacks, runs), 0, stacks.location).astype(np.int32)
    events = events.take(np.flatnonzero((is_kept & ~runs)[events.stack]))
    builder = StackBuilder()
    stack = builder.add_from_tree(stacks.parent, location, events.stack, constant(0, len(events)))
    return replace(profile, stacks=builder.stacks(stack), events=replace(events, stack=stack))


def is_within(stacks: Stacks, is_marked: Mask) -> Mask:
    """For each node, whether it or one of its callers is marked."""
    within: Mask = np.maximum.accumulate(stacks.subtree_end * is_marked) > np.arange(len(stacks))
    return within


def leads_to(stacks: Stacks, is_marked: Mask) -> Mask:
    """For each node, whether it or something that it calls is marked."""
    marked_before = np.concatenate(([0], np.cumsum(is_marked)))
    leads: Mask = marked_before[stacks.subtree_end] > marked_before[:-1]
    return leads

"""The selected events as a profile of their own, to be written out."""

import dataclasses

import numpy as np

from proflens.analysis.selection import Selection
from proflens.model.arrays import constant
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import StackBuilder


def stack_excerpt(selection: Selection, every_metric: bool = False) -> ProfileData:
    """Hidden locations are gone, and so are the stacks of events that are left out.

    The selected metric comes first. No metric has a filter: one that had has its own weights.
    With `every_metric`, events that only the selected metric leaves out are kept for the others.
    """
    profile, query = selection.profile, selection.query
    weights = dict(profile.events.weights)
    metrics = []
    for metric in sorted(profile.metrics, key=lambda each: each.name != selection.metric.name):
        if metric.only or profile.zones:
            is_chosen = metric.name == selection.metric.name
            own = selection if is_chosen else Selection(profile, query.measuring(metric.name))
            weights[metric.name] = own.weights
            metric = metric._replace(weight=metric.name, only=None)
        metrics.append(metric)
    events = dataclasses.replace(profile.events, weights=weights)
    if profile.zones:
        events = dataclasses.replace(events, start=None)
    widest = next((metric for metric in profile.metrics if not metric.only), None)
    if every_metric and widest:
        selection = Selection(profile, query.measuring(widest.name))
    if selection.passes is not None:
        events = events.take(np.flatnonzero(selection.passes))
    stacks, hidden = profile.stacks, selection.hidden
    # A program's units are worth listing even if they own nothing.
    is_pruned = selection.passes is not None and profile.locations.unit_names is None
    if hidden is not None or is_pruned:
        builder = StackBuilder(len(stacks))
        shown = stacks.location if hidden is None else stacks.location * ~hidden[stacks.location]
        nodes = builder.add_from_tree(stacks.parent, shown, events.stack, constant(0, len(events)))
        stacks = builder.stacks(nodes)
        events = dataclasses.replace(events, stack=nodes)
    return dataclasses.replace(
        profile,
        locations=selection.locations,
        stacks=stacks,
        events=events,
        metrics=tuple(metrics),
        zones=None,
        objects=None,
        calls=None,
        timed_events=None if query.filters else profile.timed_events,
        tier_totals=None if query.filters else profile.tier_totals,
    )

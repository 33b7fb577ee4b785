"""The selected events as a profile of their own, to be written out."""

import dataclasses

import numpy as np

from proflens.analysis.selection import Selection
from proflens.analysis.tiers import tier_totals_of
from proflens.model.arrays import constant, slices_of
from proflens.model.profile import ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Events


def stack_excerpt(selection: Selection, every_metric: bool = False) -> ProfileData:
    """Hidden locations are gone, and so are the stacks of events that are left out.

    The selected metric comes first. No metric has a filter: one that had has its own weights.
    With `every_metric`, events that only the selected metric leaves out are kept for the others.
    """
    profile, query = selection.profile, selection.query
    weights = dict(profile.events.weights)
    metrics = []
    for metric in sorted(profile.metrics, key=lambda each: each.name != selection.metric.name):
        if metric.only or profile.zones or not metric.is_inherited:
            is_chosen = metric.name == selection.metric.name
            own = selection if is_chosen else Selection(profile, query.measuring(metric.name))
            weights[metric.name] = own.weights
            metric = metric._replace(weight=metric.name, only=None)
        metrics.append(metric)
    events = dataclasses.replace(profile.events, weights=weights)
    if profile.zones:
        events = dataclasses.replace(events, start=None)
    unfiltered = (metric for metric in profile.metrics if not metric.only)
    widest = max(unfiltered, key=lambda metric: metric.is_inherited, default=None)
    if every_metric and widest:
        selection = Selection(profile, query.measuring(widest.name))
    tables = {"events": _passing(events, selection)}
    # The other tables know a sample's tier less well, and the totals not its stack either.
    if profile.timed_events and not query.values_of("tier"):
        timed = Selection(profile.with_times(), query)
        tables["timed_events"] = _passing(profile.timed_events, timed)
    if totals := tier_totals_of(selection):
        tables["tier_totals"] = _passing(totals.profile.events, totals)
    stacks, hidden = profile.stacks, selection.hidden
    # A program's units are worth listing even if they own nothing.
    is_pruned = selection.passes is not None and profile.locations.unit_names is None
    if hidden is not None or is_pruned:
        builder = StackBuilder(len(stacks))
        shown = stacks.location if hidden is None else stacks.location * ~hidden[stacks.location]
        nodes = np.concatenate([table.stack for table in tables.values()])
        nodes = builder.add_from_tree(stacks.parent, shown, nodes, constant(0, len(nodes)))
        stacks = builder.stacks(nodes)
        for name, rows in zip(tables, slices_of([*map(len, tables.values())]), strict=True):
            tables[name] = dataclasses.replace(tables[name], stack=nodes[rows])
    return dataclasses.replace(
        profile,
        locations=selection.locations,
        stacks=stacks,
        events=tables["events"],
        metrics=tuple(metrics),
        zones=None,
        objects=None,
        calls=None,
        timed_events=tables.get("timed_events"),
        tier_totals=tables.get("tier_totals"),
    )


def _passing(events: Events, selection: Selection) -> Events:
    return events if selection.passes is None else events.take(np.flatnonzero(selection.passes))

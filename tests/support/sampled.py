"""Builds a profile of samples straight into the tables."""

import numpy as np

import proflens
from proflens.model.places import Place, locations_of
from proflens.model.profile import ProfileData
from proflens.model.samples import PERIODS, SAMPLES
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import Category, Events, Source


def sampled(counts, split=str.split):
    """From stacks, or pairs of a stack and a tier, to counts."""
    has_tiers = any(isinstance(key, tuple) for key in counts)
    builder, location_of, nodes = StackBuilder(), {}, []
    for key in counts:
        names = split(key[0] if has_tiers else key)
        chain = [0, *(location_of.setdefault(name, len(location_of) + 1) for name in names)]
        columns = np.arange(len(chain)) - 1, chain, [len(names)], [0]
        nodes += builder.add_from_tree(*(np.array(c, np.int32) for c in columns)).tolist()
    nodes = np.array(nodes, np.int32)
    stacks = builder.stacks(nodes)
    events = Events(
        nodes,
        {"samples": np.array(list(counts.values()), np.int64)},
        np.zeros(len(nodes), np.int32),
        categories={"tier": Category.of(tier for _, tier in counts)} if has_tiers else {},
    )
    locations = locations_of([Place(name) for name in location_of])
    sources, metrics = (Source("run", 10**6),), (SAMPLES, PERIODS)
    data = ProfileData("test", "samples", locations, stacks, events, sources, metrics, name="run")
    return proflens.Profile(data)

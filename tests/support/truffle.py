"""Makes the sampler's JSON from a description, and reads figures out of a profile."""

import json
from collections import Counter
from functools import partial

from proflens.analysis.selection import Selection
from proflens.api.stack_traces import stack_traces
from proflens.model.sums_kernel import sum_by
from support import profiles


def node(name, tiers=(), *children, times=(), tier_count=None, line=1):
    """By default its `tier_count` has the defect of GraalVM 21.3 to 24."""
    return {
        "self_tier_count": list(tiers),
        "self_hit_count": sum(tiers),
        "children": list(children),
        "root_name": name,
        "self_hit_times": list(times),
        "tier_count": list(tiers if tier_count is None else tier_count),
        "hit_count": sum(tiers) + sum(child["hit_count"] for child in children),
        "source_section": {"path": "/app/a.py", "start_line": line, "language": "python"},
    }


def context(period=10, **threads):
    return {
        "period": period,
        "profile": [{"thread": name, "samples": roots} for name, roots in threads.items()],
        "sample_count": sum(root["hit_count"] for roots in threads.values() for root in roots),
        "gathered_hit_times": False,
    }


def document(*contexts, **style):
    report = {"contexts": contexts, "version": "0.5.0", "tool": "cpusampler"}
    return json.dumps(report, **(style or {"separators": (",", ":")})).encode() + b"\n"


def traces(profile, timed=False):
    data = profile.data.with_times() if timed else profile.data
    return list(stack_traces(Selection(data, profile.query)))


def folded(profile):
    """Weight by thread, names from the outermost, and tier."""
    counts = Counter()
    for entries, weight, thread, _ in traces(profile):
        names = tuple(entry.root_name for entry in reversed(entries))
        counts[thread, names, entries[0].tier] += weight
    return counts


own = partial(profiles.own, by="name")


def totals_by_tier(profile):
    """Each name's inclusive samples in each tier, if nothing recurses."""
    data = profile.data
    totals, stacks = data.tier_totals, data.stacks
    tiers, by_name = totals.categories["tier"], {}
    for tier in range(len(tiers.names)):
        sums = sum_by(totals.stack, totals.weights["samples"] * (tiers.codes == tier), len(stacks))
        for row in range(1, len(stacks)):
            name = data.locations.name.text(stacks.location[row])
            counts = by_name.setdefault(name, [0] * len(tiers.names))
            counts[tier] += int(sums[row : stacks.subtree_end[row]].sum())
    return by_name

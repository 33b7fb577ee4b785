"""What profiles of sampled stacks have in common, whichever format they were read from."""

import numpy as np

from proflens.model.profile import Metric, Noise
from proflens.model.tables import Events

SAMPLES = Metric("samples", "samples", Noise.SAMPLED, "samples", scaled=False, in_headline=True)
PERIODS = Metric("time", "nanoseconds", Noise.SAMPLED, "samples", in_headline=True, is_floor=True)
"""Time as the count of samples times the period, which is each source's scale."""

RUNNING, WAITING = "running", "waiting"
"""The values of the category `state`, for a sampler that can tell."""

UNKNOWN_TIER = "unknown"
INTERPRETED_TIERS = ("0", "interpreted")


def measured_time(time_per_sample: float) -> Metric:
    """Time from a weight column `time` of its own, in nanoseconds."""
    quantum = max(time_per_sample, 1)
    return Metric(
        "time", "nanoseconds", Noise.SAMPLED, "time", False, in_headline=True, quantum=quantum
    )


def tier_order(tier: str) -> tuple[bool, bool, str]:
    return tier != "interpreted", len(tier) > 2, tier.zfill(2)


def in_time_order(events: Events) -> Events:
    if events.start is None or not np.any(events.start[1:] < events.start[:-1]):
        return events
    return events.take(np.argsort(events.start, kind="stable"))

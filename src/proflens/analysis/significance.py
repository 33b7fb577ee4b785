"""Whether a change between two runs is more than sampling noise."""

import math

import numpy as np

from proflens.analysis.selection import Estimate, Selection
from proflens.model.arrays import Floats, Mask
from proflens.model.profile import Noise

FALSE_ALARMS = 0.01
"""At most this share of comparisons of an unchanged program mark any row as significant."""


def noise_between(old: Selection, new: Selection) -> Noise:
    noises = {old.metric.noise, new.metric.noise}
    return next(n for n in (Noise.UNKNOWN, Noise.SAMPLED, Noise.EXACT) if n in noises)


def is_significant(old: Selection, before: Estimate, new: Selection, after: Estimate) -> Mask:
    """For each pair of amounts. Where no noise is known, any change counts."""
    if noise_between(old, new) != Noise.SAMPLED:
        changed: Mask = before.value != after.value
        return changed
    sides = _as_samples(old, before), _as_samples(new, after)
    both = sides[0][0] + sides[1][0]
    # If nothing changed, each sample fell in either run with a chance set by the two rates. The
    # deviance from that exceeds t with a chance of at most 2 exp(-t / 2), however few the samples.
    unchanged = both / (1 / sides[0][1] + 1 / sides[1][1])
    deviance = np.zeros(both.shape)
    for counts, scales in sides:
        seen = counts > 0
        deviance[seen] += 2 * counts[seen] * np.log((counts * scales)[seen] / unchanged[seen])
    comparisons = max(1, int(np.count_nonzero(both)))
    return deviance > 2 * math.log(2 * comparisons / FALSE_ALARMS)


def _as_samples(selection: Selection, estimate: Estimate) -> tuple[Floats, Floats]:
    """Amounts as counts of samples, and what one sample stands for in each."""
    finest = min(source.scale for source in selection.profile.sources)
    value = estimate.value.astype(np.float64)
    scales = np.full(value.shape, float(finest))
    if not selection.metric.scaled:
        return value, scales
    if estimate.variance is not None:
        # A mix of rates is as noisy as fewer samples at a coarser one.
        np.maximum(scales, estimate.variance / np.maximum(value, finest), out=scales)
    return value / scales, scales

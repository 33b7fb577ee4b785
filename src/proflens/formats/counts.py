"""Judges the noise of weights whose file does not say what they count."""

import math

import numpy as np

from proflens.model.arrays import Integers
from proflens.model.profile import Metric, Noise

SHORTEST_PERIOD = 10_000
"""In nanoseconds. A shorter one is the tick of a clock, not the period of a sampler."""

_COINCIDENCE = 1e6
_MOST_USUAL_COUNT = 100_000
_MANY_STACKS = 20
_MOST_RARE_COUNT = 100


def with_likely_noise(metric: Metric, weights: Integers) -> Metric:
    """Sampled if the weights could be counts of samples, or such counts times one factor."""
    weights = np.abs(weights[weights != 0])
    if not len(weights):
        return metric
    quantum = _common_factor(weights)
    # A sampler sees most stacks seldom, and among many stacks it sees some hardly at all.
    are_large = 2 * np.count_nonzero(weights > _MOST_USUAL_COUNT * quantum) > len(weights)
    lack_rare = len(weights) >= _MANY_STACKS and int(weights.min()) > _MOST_RARE_COUNT * quantum
    if are_large or lack_rare:
        return metric._replace(noise=Noise.UNKNOWN)
    return metric._replace(noise=Noise.SAMPLED, quantum=quantum)


def _common_factor(weights: Integers) -> int:
    """1, unless the weights share a larger one that can hardly be chance."""
    factor = 1 if weights.min() == 1 else int(np.gcd.reduce(weights))
    if factor == 1:
        return 1
    is_chance = (len(np.unique(weights)) - 1) * math.log2(factor) < math.log2(_COINCIDENCE)
    return 1 if is_chance else factor

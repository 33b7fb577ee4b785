"""Judges the noise of weights whose file does not say what they count."""

import math

import numpy as np

from proflens.model.arrays import Integers
from proflens.model.profile import Metric, Noise

SHORTEST_PERIOD = 10_000
"""In nanoseconds. A shorter one is the tick of a clock, not the period of a sampler."""

_COINCIDENCE = 1e7
_ROUNDING = 2
_LEAST_ROUNDED_FACTOR = 100
_LEADING_VALUES = 64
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


def _common_factor(weights: Integers) -> float:
    """1, unless the weights share a larger one that can hardly be chance."""
    if weights.min() == 1:
        return 1
    values = np.unique(weights)
    factor = int(np.gcd.reduce(values))
    if _is_no_chance(factor, len(values)):
        return factor
    # A sample may stand for a fraction of bytes, so that its multiples were rounded.
    leading = values[:_LEADING_VALUES].tolist() + values[-1:].tolist()
    for rarest in range(1, min(leading[0] // _LEAST_ROUNDED_FACTOR, _MOST_RARE_COUNT) + 1):
        if step := _rounded_factor(leading, rarest):
            counts = np.rint(values / step)
            fits = np.abs(values - counts * step).max() <= _ROUNDING
            if fits and _is_no_chance(step / (2 * _ROUNDING), len(np.unique(counts))):
                return step
    return 1


def _rounded_factor(values: list[int], count: int) -> float | None:
    """If the first value is `count` times it. Each larger one tells it more exactly."""
    step = values[0] / count
    for value in values[1:]:
        known, count = count, round(value / step)
        if abs(value - count * step) > _ROUNDING * count / known:
            return None
        step = value / count
    return step


def _is_no_chance(odds: float, distinct_values: int) -> bool:
    """The first value gives the factor, and each other one fits it against these odds."""
    return (distinct_values - 1) * math.log(odds) >= math.log(_COINCIDENCE)

"""A metric's amounts by any index, for the writers of formats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Indices, Integers
from proflens.model.profile import Metric, ProfileData
from proflens.model.sums_kernel import sum_by


def amounts_by(profile: ProfileData, metric: Metric, index: Indices, count: int) -> NDArray[Any]:
    """For an excerpt, whose metrics have no filters. Integers, unless a scale is fractional."""
    weights, source = profile.events.weights[metric.weight], profile.events.source
    scales = np.array([each.scale if metric.scaled else 1 for each in profile.sources])
    distinct = dict.fromkeys(scales.tolist())
    amounts: Any = 0
    for scale in distinct:
        own = weights if len(distinct) == 1 else weights * (scales == scale)[source]
        amounts = amounts + sum_by(index, own, count) * scale
    return np.asarray(amounts)


def whole_numbers(amounts: NDArray[Any]) -> Integers:
    """Rounded so that the errors do not pile up, and the total is kept."""
    if amounts.dtype.kind == "i":
        return amounts
    rounded: Integers = np.diff(np.rint(np.cumsum(amounts)).astype(np.int64), prepend=0)
    return rounded

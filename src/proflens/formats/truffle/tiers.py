"""Splits counts by execution tier."""

import numpy as np

from proflens.formats.truffle.document import Listed
from proflens.model.arrays import Integers, constant
from proflens.model.problems import ProblemLog
from proflens.model.sums_kernel import sum_by

STATES = ("interpreted", "compiled")
"""What stands for tiers in the CPU tracer, and in the sampler before GraalVM 21.3."""


def split_by_tier(counts: Integers, tiers: Listed, unknown: int, problems: ProblemLog) -> Listed:
    """Parts above 0 that add up to `counts`. A row whose tiers do not has the tier `unknown`."""
    sums = sum_by(tiers.row, tiers.value, len(counts))
    fits = sums == counts
    if wrong := np.count_nonzero(sums[~fits]):
        message = f"the counts by tier do not add up in {wrong:,} entries, whose tier is unknown"
        problems.add("counts", message)
    is_kept = fits[tiers.row] & (tiers.value > 0)
    others = np.flatnonzero(~fits & (counts > 0)).astype(np.int32)
    known = Listed(tiers.row[is_kept], tiers.tier[is_kept], tiers.value[is_kept])
    return known.and_then(Listed(others, constant(unknown, len(others)), counts[others]))

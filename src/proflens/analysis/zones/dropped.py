"""Where frames were dropped from a long capture.

Each gap ends in a variable with the real number of the next frame, so a saved capture has it too.
"""

import numpy as np

from proflens.analysis.zones.framing import frames_of
from proflens.model.arrays import Integers
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.tables import NEVER
from proflens.model.zones import Step

RESUMES = b"(resumes at frame)"


def real_numbers(profile: ProfileData, query: Query, numbers: Integers) -> Integers:
    """The numbers that frames would have if none had been dropped."""
    real: Integers = numbers + _dropped_before(profile, query, numbers)
    return real


def dropped_frames(profile: ProfileData, query: Query) -> int:
    return _dropped_before(profile, query, np.array([NEVER])).item()


def _dropped_before(profile: ProfileData, query: Query, numbers: Integers) -> Integers:
    zones = profile.zone_tables()
    if RESUMES in zones.variable_names:
        name = zones.variable_names.index(RESUMES)
        for thread, frames in zip(zones.threads, frames_of(profile, query), strict=True):
            log, entered, _ = thread.marks
            gaps = np.flatnonzero((log.name == name) & (log.step == Step.UINT))
            if len(gaps):
                following = np.searchsorted(np.sort(frames.row), entered[gaps] + thread.rows.start)
                dropped = np.append(0, np.maximum(log.bits[gaps] - following, 0))
                found: Integers = dropped[np.searchsorted(following, numbers, "right")]
                return found
    return np.zeros(len(numbers), np.int64)

"""A profile's own `drop_frames` and `keep_frames`, which cut allocators off its stacks."""

import re
from collections.abc import Callable

import numpy as np

from proflens.formats.pprof.locations import Calls
from proflens.formats.pprof.messages import File
from proflens.formats.pprof.schema import Profile
from proflens.model.arrays import Indices, constant
from proflens.model.tables import Category

_BEFORE_ARGUMENTS = re.compile(r"\.?((?:\(anonymous namespace\)|operator\(\)|[^(])*+)")


def kept_calls(file: File, names: Category, calls: Calls) -> Indices:
    """For each location, how many calls are outside its outermost dropped one; -1 if none is."""
    is_dropped = _test_of(file)
    if is_dropped is None:
        return constant(-1, len(calls.depth))
    used, code = np.unique(names.codes[calls.places], return_inverse=True)
    drops = np.array([is_dropped(names.names[each]) for each in used.tolist()])[code]
    last_dropped = np.maximum.accumulate(np.where(drops, np.arange(len(drops)), -1))
    kept = calls.outermost - last_dropped[calls.outermost]
    return np.where(kept < calls.depth, kept, -1).astype(np.int32)


def _test_of(file: File) -> Callable[[str], bool] | None:
    patterns = file.text(Profile.DROP_FRAMES), file.text(Profile.KEEP_FRAMES)
    if not patterns[0]:
        return None
    # They are in RE2's syntax. Python's own engine could also take for ever over one.
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        drop, keep = (re2.compile(pattern, options) for pattern in patterns)
    except re2.error:
        message = "drop_frames or keep_frames is not a regular expression, so nothing was dropped"
        file.problems.add("drop-frames", message)
        return None

    def is_dropped(name: str) -> bool:
        bare = _BEFORE_ARGUMENTS.findall(name)[0]
        return bool(drop.fullmatch(bare)) and not (patterns[1] and keep.fullmatch(bare))

    return is_dropped

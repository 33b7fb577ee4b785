"""Shortcuts for the tests of formats that are JSON."""

import json
from functools import partial

from support import profiles


def load(document, input_format=None):
    data = document if isinstance(document, bytes) else json.dumps(document).encode()
    return profiles.read(data, input_format=input_format)


def by_name(profile, metric=None, by="name"):
    """Self and total."""
    return {
        row.name: (row.self, row.total) for row in profile.top(metric, by, n=0).rows if row.total
    }


own = partial(profiles.own, by="name")


def problem_counts(profile):
    return {problem.code: problem.occurrences for problem in profile.problems}


def cpu_profile(stacks, deltas):
    """Of stacks such as "ab", with a letter for each function."""
    paths = sorted({stack[:depth] for stack in stacks for depth in range(len(stack) + 1)})
    nodes = [
        {
            "id": number,
            "callFrame": {"functionName": path[-1:] or "(root)", "url": "", "lineNumber": -1},
            "children": [n for n, other in enumerate(paths, 1) if other and other[:-1] == path],
        }
        for number, path in enumerate(paths, 1)
    ]
    return {"nodes": nodes, "samples": [paths.index(s) + 1 for s in stacks], "timeDeltas": deltas}

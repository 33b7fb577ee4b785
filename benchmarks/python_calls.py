"""Times the Python calls on one file, in a process of its own, and prints the medians as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable

import proflens


def calls_on(path: str) -> dict[str, Callable[[], object]]:
    profile = proflens.open(path)
    busiest = profile.top(n=1).rows[0].name
    return {
        "open": lambda: proflens.open(path),
        "info": profile.info,
        "top": profile.top,
        "top, focus": profile.where(focus=busiest).top,
        "top, mine": profile.where(mine=True).top,
        "top, stack": profile.where(stack=f"* ... {busiest} $").top,
        "top, size and lifetime": profile.where(size=">16", lifetime="..1s").top,
        "top, four filters": profile.where(
            focus=busiest, ignore="Buffer", mine=True, from_="10%"
        ).top,
        "tree": profile.tree,
        "tree, inverted": lambda: profile.tree(invert=True),
        "timeline, by function": lambda: profile.timeline(by="function"),
        "leaks": profile.leaks,
        "diff": lambda: proflens.diff(profile, profile),
    }


def median_seconds(call: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


if __name__ == "__main__":
    calls = calls_on(sys.argv[1])
    print(
        json.dumps({name: median_seconds(call, int(sys.argv[2])) for name, call in calls.items()})
    )

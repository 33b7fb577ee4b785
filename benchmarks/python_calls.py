"""Times the Python calls on one file, in a process of its own, and prints the medians as JSON."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from importlib import import_module


def median_seconds(call: Callable[[], object], runs: int) -> float:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


if __name__ == "__main__":
    suite, runs, path, trace = sys.argv[1:]
    calls = import_module(suite).calls(path, trace or None)
    print(json.dumps({name: median_seconds(call, int(runs)) for name, call in calls.items()}))

"""Folded stacks as py-spy writes them."""

import random
from pathlib import Path

from benchmarks.makers.call_stacks import CALL_SITES, FUNCTIONS, call_stacks, function_of


def make_folded(path: Path, megabytes: float) -> None:
    rng, size = random.Random(1), 0
    frames = [
        f"Service{f // 12}.handle_{f} (shop/part{f // 400}/module{f // 40}.py:{line})"
        for site in range(CALL_SITES)
        for f, line in [(function_of(site), site % 40 * 20 + site // FUNCTIONS + 1)]
    ]
    with path.open("w") as file:
        for stack in call_stacks(rng):
            thread = rng.randrange(8)
            calls = ";".join(map(frames.__getitem__, stack))
            count = int(rng.paretovariate(1.2))
            size += file.write(f"thread ({4100 + thread}): worker-{thread};{calls} {count}\n")
            if size >= megabytes * 1e6:
                return

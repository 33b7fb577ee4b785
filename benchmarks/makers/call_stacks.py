"""The call stacks of a made-up service, for the makers of pprof and folded files."""

import random
from collections.abc import Iterator

FUNCTIONS = 20_000
CALL_SITES = 120_000
_REMEMBERED = 50_000


def function_of(site: int) -> int:
    return site % FUNCTIONS


def call_stacks(rng: random.Random) -> Iterator[list[int]]:
    """Call sites, outermost first. Each stack branches off near the end of an earlier one."""
    known = [[0]]
    while True:
        stack = rng.choice(known)
        stack = stack[: max(1, len(stack) - int(rng.expovariate(1 / (1 + len(stack) / 10))))]
        for _ in range(rng.randint(1, 6)):
            # A function has a few hot callees and many cold ones.
            callee = int(rng.paretovariate(0.8))
            stack.append((function_of(stack[-1]) * 7919 + callee * 104_729) % CALL_SITES)
        if len(known) < _REMEMBERED:
            known.append(stack)
        else:
            known[rng.randrange(_REMEMBERED)] = stack
        yield stack

"""The user's regular expressions, within limits: one can otherwise run for years."""

import math
import time
from collections.abc import Callable

import regex

from proflens.model import limits
from proflens.model.errors import QueryError

# So that a sound expression never runs out of time on a profile with many names.
_SECONDS_PER_TEXT = 2e-5
_COUNTED_REPEAT = regex.compile(r"([)\s]?)\{\s*(\d[\d\s]*)")


def searcher(expression: str) -> Callable[[str], object]:
    """Ignores case. All calls of the function share one allowance of time."""
    try:
        limits.PATTERN_SIZE.check(_unrolled_size(expression))
        search = regex.compile(expression, regex.IGNORECASE).search
    except (regex.error, ValueError, RecursionError, OverflowError) as error:
        raise QueryError(f"'re:{expression}' is not a regular expression: {error}") from None
    deadline = time.process_time() + limits.PATTERN_SECONDS.value

    def matches(text: str) -> object:
        nonlocal deadline
        deadline += _SECONDS_PER_TEXT
        try:
            return search(text, concurrent=True, timeout=max(deadline - time.process_time(), 0))
        except TimeoutError:
            raise limits.PATTERN_SECONDS.error() from None

    return matches


def _unrolled_size(expression: str) -> int:
    """At most. Compiling writes out `{n}`, and the repeats of groups may be inside each other."""
    repeats = [(lead, int("".join(n.split()))) for lead, n in _COUNTED_REPEAT.findall(expression)]
    of_groups = math.prod(count or 1 for lead, count in repeats if lead)
    return (len(expression) + sum(count for lead, count in repeats if not lead)) * of_groups

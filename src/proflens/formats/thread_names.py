"""Tells threads apart that a file gives the same name."""

from collections import Counter
from collections.abc import Sequence


def distinct_names(names: Sequence[str], ids: Sequence[object]) -> list[str]:
    uses = Counter(names)
    return [
        f"{name} ({id_})" if uses[name] > 1 else name for name, id_ in zip(names, ids, strict=True)
    ]

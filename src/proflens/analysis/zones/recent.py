"""Keeps a result for the next question, which mostly has the same filters."""

from collections.abc import Callable
from threading import Lock
from typing import TypeVar

from proflens.model.profile import ProfileData

_Result = TypeVar("_Result")
_LOCKS: dict[str, Lock] = {}


def recent(profile: ProfileData, what: str, key: object, make: Callable[[], _Result]) -> _Result:
    """Only the latest of each kind is kept, as it may be as large as a column.

    It must not refer to the profile, or a replaced one would wait for the cycle collector.
    """
    # A page asks several questions at once, and they need the same thing.
    with _LOCKS.setdefault(what, Lock()):
        kept: tuple[object, _Result] | None = profile.cache.get(("recent", what))
        if kept is None or kept[0] != key:
            kept = profile.cache["recent", what] = key, make()
    return kept[1]

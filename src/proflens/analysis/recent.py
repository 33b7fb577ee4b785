"""Keeps the last few results of a kind with a profile, for a viewer that asks again and again."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import NamedTuple, TypeVar

from proflens.model.profile import ProfileData

_Result = TypeVar("_Result")
_LOCK = Lock()


class Recent(NamedTuple):
    name: str
    most: int

    def get(self, profile: ProfileData, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        """The result is shared, so it must not be changed."""
        kept: dict[Hashable, _Result] = profile.cache.setdefault(self, {})
        result = kept.get(key)
        if result is None:
            result = compute()
        with _LOCK:
            kept.pop(key, None)
            kept[key] = result
            if len(kept) > self.most:
                del kept[next(iter(kept))]
        return result

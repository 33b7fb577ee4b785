"""What a rule measures in one profile."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

from proflens.analysis.matching import match_locations, match_texts
from proflens.model.arrays import Mask
from proflens.model.errors import QueryError
from proflens.model.patterns import Pattern
from proflens.model.profile import ProfileData
from proflens.model.query import Query

BLAMED_ROWS = 5


class Blamed(NamedTuple):
    name: str
    file: str | None
    line: int | None
    value: float
    baseline: float | None = None
    """If it is blamed for growing."""
    note: str = ""
    start: int | None = None
    """Of a frame or a zone."""


class Gauge(ABC):
    metric: str
    unit: str
    value: float
    error: float | None = None
    """One standard error of sampling."""
    is_empty: bool
    """Whether the rule's filters leave nothing."""

    def __init__(self, profile: ProfileData, query: Query) -> None:
        self.profile, self.query = profile, query

    def unmatched(self) -> str | None:
        """What matches nothing. One wrong pattern among several would hide its cost."""
        for name in ("where", "own", "thread", "process"):
            for patterns in self.query.values_of(name):
                for pattern in patterns if len(patterns) > 1 or name == "own" else ():
                    if not self._matches(name, pattern).any():
                        return f"{name} = {pattern.text!r} matches nothing"
        if not self.is_empty:
            return None
        filters = " ".join(self.query.describe())
        return f"{filters} matches nothing" if filters else f"there is no {self.metric} at all"

    def _matches(self, name: str, pattern: Pattern) -> Mask:
        profile = self.profile
        if name == "thread":
            return match_texts(profile.events.categories[name].names, [pattern])
        if name == "process":
            return match_texts([source.label for source in profile.sources], [pattern])
        return match_locations(profile.locations, [pattern])

    def whole(self) -> float:
        """What a share is a share of."""
        raise QueryError(f"a share makes no sense for {self.metric}; give an amount")

    def check_resolves(self, limit: float) -> None:  # noqa: B027
        """Refuses a limit that the profile could be over without showing it."""

    @abstractmethod
    def blamed(self, limit: float) -> list[Blamed]: ...

    def as_of(self, old: Self, normalise: bool) -> float:
        """The baseline's value, for a run as long as this one."""
        return old.value

    def knows_noise(self, old: Self) -> bool:
        return True

    def exceeds(self, old: Self, limit: float, normalise: bool, tests: int) -> bool:
        """Whether it is over a limit set by `old` beyond noise, as one of so many tests."""
        return self.value > limit

    def blamed_since(self, old: Self, limit: float, normalise: bool) -> list[Blamed]:
        return self.blamed(limit)

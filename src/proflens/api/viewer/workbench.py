"""The profiles that a viewer shows, and a question about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from proflens.analysis.filtering import SETTINGS, usable_filters
from proflens.analysis.moments import time_of
from proflens.analysis.pairing import default_metric
from proflens.analysis.selection import Selection
from proflens.api.profile import Profile
from proflens.api.viewer.source_roots import SourceRoots
from proflens.model.amounts import parse_count
from proflens.model.errors import QueryError
from proflens.model.filters import SPECS, Filter
from proflens.model.profile import Metric
from proflens.model.query import Query

Pairs = Sequence[tuple[str, str]]
Answer = Mapping[str, Any]

FILTER = "f."
OF_STACKS = ("where", "focus", "ignore", "stack", "ignore_stack", "hide", "own", "group")
"""In a recording, these filters name either zones or functions, and so suit only some parts."""
_SWITCHES = {"true": True, "false": False}


@dataclass(frozen=True)
class Workbench:
    new: Profile
    old: Profile | None = None
    sources: SourceRoots = field(default_factory=SourceRoots)
    options: Sequence[str] = ()
    """Those of the command line that it takes to read the same files again."""
    start: Pairs = ()
    """The state that the page starts in."""

    @property
    def parts(self) -> list[str]:
        """If a recording is shown: the kinds of part that both sides have."""
        kinds = self.new.data.parts or ()
        return [kind for kind in kinds if not self.old or kind in self.old.parts]

    def part(self, kind: str) -> "Workbench":
        new, old = self.new.part(kind), self.old and self.old.part(kind)
        return replace(self, new=_within_reach(new), old=old and _within_reach(old))

    @property
    def metrics(self) -> list[Metric]:
        """Those that both sides have."""
        old = self.old and {metric[:2] for metric in self.old.data.metrics}
        return [metric for metric in self.new.data.metrics if not old or metric[:2] in old]

    @property
    def implied_metric(self) -> str | None:
        """The one that is meant if none is named, if that is the same for every question."""
        first = self.new.data.metrics[0].name
        if self.old is None:
            return first
        is_shared = self.old.data.metrics[0].name == first
        return first if is_shared and not default_metric(self.old.data, self.new.data) else None

    @property
    def is_cut(self) -> bool:
        """Whether it has filters of its own, as for a saved page, which must hold nothing else."""
        return bool(self.new.query.without(*SETTINGS).filters)


class Question:
    """Its parameters are keys of the page's state. A filter `focus` is `f.focus`."""

    def __init__(self, workbench: Workbench, params: Pairs) -> None:
        self.workbench, self._params = workbench, params

    def get(self, key: str) -> str | None:
        return next((value for name, value in self._params if name == key), None)

    def need(self, key: str) -> str:
        if (value := self.get(key)) is None:
            raise QueryError(f"the question lacks {key!r}")
        return value

    def all(self, key: str) -> list[str]:
        return [value for name, value in self._params if name == key]

    def is_on(self, key: str) -> bool:
        return self.get(key) == "true"

    def count(self, key: str, default: int, most: int) -> int:
        value = self.get(key)
        return default if value is None else min(parse_count(value), most)

    @cached_property
    def measure(self) -> dict[str, Any]:
        """The keywords that most of `Profile`'s methods take."""
        return {key: self.get(key) for key in ("metric", "by", "at")}

    @cached_property
    def profile(self) -> Profile:
        """The side that is shown, with the filters."""
        old = self.workbench.old
        side = old if old and self.get("side") == "old" else self.workbench.new
        return self._filtered(side)

    @cached_property
    def baseline(self) -> Profile | None:
        """The old side with the filters, if the two are being compared."""
        old = self.workbench.old
        return self._filtered(old) if old and not self.get("side") else None

    def of_part(self, kind: str) -> "Question":
        """The same about another part of a recording."""
        is_alike = (kind == "zones") == (self.workbench.new.kind == "zones")
        params = [p for p in self._params if is_alike or p[0].removeprefix(FILTER) not in OF_STACKS]
        return Question(self.workbench.part(kind), params)

    def _filtered(self, side: Profile) -> Profile:
        filters = filters_of(self._params)
        if not side.data.parts:
            return side.where(**filters)
        if side.kind != "heap" and "heap" in side.parts:
            for name in (name for name in ("from_", "until") if filters.get(name) == "peak"):
                filters[name] = f"{time_of(side.data.part('heap'), 'peak')}ns"
        unusable = _unusable(side)
        return side.where(**{name: filters[name] for name in filters if name not in unusable})

    def selection(self, profile: Profile | None = None) -> Selection:
        profile = profile or self.profile
        return Selection(profile.data, profile.query.measuring(**self.measure))


def _unusable(part: Profile) -> set[str]:
    """The filters that are left to the other parts of its recording."""
    return SPECS.keys() - usable_filters(part.data) if part.data.parts else set()


def _within_reach(part: Profile) -> Profile:
    return Profile(part.data, part.query.without(*_unusable(part)))


def filters_of(params: Pairs) -> Any:
    """The keywords of `Profile.where`."""
    texts: dict[str, list[str]] = {}
    for key, value in params:
        if key.startswith(FILTER):
            texts.setdefault(key.removeprefix(FILTER), []).append(value)
    filters: dict[str, object] = {}
    for name, values in texts.items():
        syntax = SPECS[name].syntax if name in SPECS else None
        if syntax and syntax.placeholder is None:
            filters[name] = _SWITCHES.get(values[-1], values[-1])
        else:
            filters[name] = values if syntax and syntax.repeats else values[-1]
    return filters


def state_of(query: Query) -> list[tuple[str, str]]:
    """The reverse: a query's filters as the page's state."""

    def texts(chosen: Filter) -> Sequence[str]:
        return [str(chosen.value).lower()] if isinstance(chosen.value, bool) else chosen.texts

    return [(FILTER + chosen.name, text) for chosen in query.filters for text in texts(chosen)]

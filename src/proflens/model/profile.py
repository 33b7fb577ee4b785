"""A whole profile: its tables, what can be measured in them, and what was lost."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from proflens.model.arrays import Integers
from proflens.model.errors import QueryError
from proflens.model.filters import Filter
from proflens.model.graph import Graph
from proflens.model.problems import Problem
from proflens.model.tables import Events, Locations, Source, Stacks
from proflens.model.zones import Zones

if TYPE_CHECKING:
    from proflens.model.merged import Merged

_YEAR_2116 = 1 << 62


class Noise(StrEnum):
    """How much a metric would vary between two identical runs."""

    EXACT = "exact"
    SAMPLED = "sampled"
    FRAMES = "frames"
    """As much as it varies from frame to frame."""
    UNKNOWN = "unknown"


class Metric(NamedTuple):
    name: str
    unit: str
    noise: Noise
    weight: str
    """The weight column that it adds up."""
    scaled: bool = True
    """Whether a source's scale applies, or the weights are reported as they are."""
    only: Filter | None = None
    """Which events count."""
    in_headline: bool = False
    groupings: tuple[str, ...] | None = None
    """If it has a meaning for only some groupings: those, the default first."""
    is_inherited: bool = True
    """Whether the cost of a hidden location goes to its caller, or is left out."""
    quantum: float = 1
    """The weight of one sample, if the weights are sampled but are no counts."""
    is_floor: bool = False
    """Whether it is only a lower bound, as the sampler misses ticks."""
    variance: tuple[str, str] | None = None
    """In a sum of profiles, the weight columns of each event's variance (`model/variance.py`)."""


@dataclass(frozen=True, eq=False)
class ProfileData:
    format: str
    kind: str
    locations: Locations
    stacks: Stacks
    events: Events
    sources: tuple[Source, ...]
    metrics: tuple[Metric, ...]
    """The first is the default."""
    duration: int | None = None
    clock_origin: int | None = None
    """The profile's start, in nanoseconds since the Unix epoch."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """What the file says about itself, for `info`."""
    problems: tuple[Problem, ...] = ()
    objects: Graph | None = None
    """References between objects. Its nodes are the events."""
    calls: Graph | None = None
    zones: Zones | None = None
    """If the events are periods inside each other."""
    timed_events: Events | None = None
    """The same samples with their times, if that loses something that `events` has."""
    tier_totals: Events | None = None
    """Signed weights by thread and tier. Over a subtree of stacks, they add up to the samples in
    which its top location was in that tier, whatever it had called."""
    measures: str | None = None
    """What the format covers, if that makes it unfit to compare with other formats."""
    stable_names: Callable[[Sequence[str], Sequence[str]], Callable[[str], str]] | None = None
    """From these location names and the newest run's: a function that makes a name comparable."""
    for_diff: "Callable[[], ProfileData] | None" = None
    """Builds the tables again, if merging unstable names changes who owns what."""
    parts: "Parts | None" = None
    """Every profile in its file, itself included, if they share one clock."""
    is_python: bool = False
    """Whether `record` made it, in which case memory was freed as soon as it was unused."""
    merged: "Merged | None" = None
    """If it is a sum of profiles: what it remembers of them."""
    name: str = ""
    inputs: tuple[str, ...] = ()
    """Every file that it was read from."""
    arguments: tuple[str, ...] = ()
    """How a command line names them, side files apart."""
    cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    """For analyses to keep what depends on the tables alone."""

    def __post_init__(self) -> None:
        # Writers add times to it, in 64 bits.
        if not 0 <= (self.clock_origin or 0) < _YEAR_2116:
            object.__setattr__(self, "clock_origin", None)

    def part(self, kind: str) -> "ProfileData":
        kinds = list(self.parts or [self.kind])
        if kind not in kinds:
            raise QueryError(f"this file has no {kind}; it holds {', '.join(kinds)}")
        return self if kind == self.kind or self.parts is None else self.parts[kind]

    def amended(self, change: "Callable[[ProfileData], ProfileData]") -> "ProfileData":
        """With the same change to every part."""
        parts = self.parts
        if parts is None:
            return change(self)
        return Parts({kind: partial(parts.changed, kind, change) for kind in parts})[self.kind]

    def zone_tables(self) -> Zones:
        if self.merged:
            raise QueryError("that needs zones with their times, and a merged profile has none")
        if self.zones is None:
            raise QueryError(f"that needs zones, and this is a {self.kind} profile")
        return self.zones

    def with_times(self) -> "ProfileData":
        if self.timed_events is None:
            return self
        if "timed" not in self.cache:
            self.cache["timed"] = replace(self, events=self.timed_events, timed_events=None)
            self.cache["timed"].cache["untimed"] = self
        timed: ProfileData = self.cache["timed"]
        return timed

    def without_times(self) -> "ProfileData":
        """What `with_times` was called on."""
        untimed: ProfileData = self.cache.get("untimed", self)
        return untimed

    def starts(self) -> Integers:
        if self.events.start is None:
            raise QueryError("this profile has no times")
        return self.events.start


class Parts(Mapping[str, ProfileData]):
    """By kind, the default first. Each is built when it is first asked for."""

    def __init__(self, builders: Mapping[str, Callable[[], ProfileData]]) -> None:
        self._builders = builders
        self._built: dict[str, ProfileData] = {}

    def changed(self, kind: str, change: Callable[[ProfileData], ProfileData]) -> ProfileData:
        return change(self[kind])

    def __getitem__(self, kind: str) -> ProfileData:
        if kind not in self._built:
            self._built.setdefault(kind, replace(self._builders[kind](), parts=self))
        return self._built[kind]

    def __contains__(self, kind: object) -> bool:
        return kind in self._builders

    def __iter__(self) -> Iterator[str]:
        return iter(self._builders)

    def __len__(self) -> int:
        return len(self._builders)


def problems_of(profiles: Sequence[ProfileData]) -> tuple[Problem, ...]:
    """Where there are several profiles, each problem names its own."""
    if len(profiles) == 1:
        return profiles[0].problems
    return tuple(p._replace(message=f"{d.name}: {p.message}") for d in profiles for p in d.problems)

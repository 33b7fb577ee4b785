"""What a sum of profiles remembers of its inputs.

Every field is combined by a sum, a union, a least or a greatest, so no order of merging shows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from proflens.model.limits import MOST_METRICS
from proflens.model.problems import Problem
from proflens.model.profile import Metric, Noise, ProfileData
from proflens.model.tables import Events, LabelSets, Locations, Source, Stacks

INPUT = "input"
"""The category, and the key of the label, that name the file which an event came from."""
SKIPPED = "skipped-input"

Kind = Literal["heap", "size", "samples", "zones"]

_ALIKE_PERIODS = 1.05
_NOISES = (Noise.EXACT, Noise.SAMPLED, Noise.UNKNOWN)
_MEANINGS = {
    "peak": "the sum of each input's own peak, whenever that was",
    "live": "the sum of what was live at each input's own end",
}


@dataclass(frozen=True)
class Tally:
    """A metric, in those inputs that have one of this name and unit."""

    name: str
    unit: str
    inputs: int
    position: int
    """Its earliest place among the metrics of an input."""
    noise: Literal["exact", "sampled", "unknown"]
    quantum: float
    """The least that one sample stands for; 0 if none was sampled."""
    coarsest: float
    """The most."""
    in_headline: bool
    is_inherited: bool
    is_floor: bool
    groupings: tuple[str, ...]

    def plus(self, other: "Tally") -> "Tally":
        return Tally(
            self.name,
            self.unit,
            self.inputs + other.inputs,
            min(self.position, other.position),
            max(self.noise, other.noise, key=_NOISES.index),
            min(filter(None, (self.quantum, other.quantum)), default=0.0),
            max(self.coarsest, other.coarsest),
            self.in_headline or other.in_headline,
            self.is_inherited and other.is_inherited,
            self.is_floor or other.is_floor,
            max(self.groupings, other.groupings, key=lambda names: (len(names), names)),
        )


@dataclass(frozen=True)
class Merged:
    kind: Kind
    measures: str | None
    inputs: int
    formats: tuple[str, ...]
    filters: tuple[str, ...]
    tallies: tuple[Tally, ...]
    duration: int
    clock_origin: int | None
    scale: float
    """The least of any source."""
    periods: tuple[float, ...]
    """The least and the most that a sample stands for, if any input says."""
    problems: tuple[Problem, ...] = ()
    """Each starts with the name of its input."""

    def plus(self, other: "Merged") -> "Merged":
        tallies = {(each.name, each.unit): each for each in self.tallies}
        for each in other.tallies:
            known = tallies.get((each.name, each.unit))
            tallies[each.name, each.unit] = known.plus(each) if known else each
        periods = (*self.periods, *other.periods)
        return Merged(
            self.kind,
            self.measures,
            self.inputs + other.inputs,
            tuple(sorted({*self.formats, *other.formats})),
            tuple(sorted({*self.filters, *other.filters})),
            tuple(tallies[key] for key in sorted(tallies)),
            min(self.duration + other.duration, 2**63 - 1),
            min(filter(None, (self.clock_origin, other.clock_origin)), default=None),
            min(self.scale, other.scale),
            (min(periods), max(periods)) if periods else (),
            self.problems + other.problems,
        )

    def is_in_range(self) -> bool:
        """One that was read from a file may not be."""
        counts = [self.inputs, self.duration, self.clock_origin or 0]
        steps = (step or 1 for each in self.tallies for step in (each.quantum, each.coarsest))
        sizes = [self.scale, *self.periods, *steps]
        is_sound = all(0 <= n < 2**63 for n in counts) and all(2**-63 < n < 2**63 for n in sizes)
        distinct = len({(each.name, each.unit) for each in self.tallies})
        return is_sound and 0 < distinct == len(self.tallies) <= MOST_METRICS

    def named_tallies(self) -> dict[str, Tally]:
        """By the names of their metrics, the default first.

        One that some inputs lack gets another name, so that it is never taken for the whole.
        """

        is_mixed = self.mixes_periods()

        def order(tally: Tally) -> tuple[object, ...]:
            is_misleading = tally.unit == "samples" and is_mixed
            return tally.inputs < self.inputs, is_misleading, tally.position, tally.name, tally.unit

        named: dict[str, Tally] = {}
        namesakes = Counter(tally.name for tally in self.tallies)
        for tally in sorted(self.tallies, key=order):
            name = tally.name
            if namesakes[name] > 1:
                name += f"_{tally.unit}"
            name += "_partial" * (tally.inputs < self.inputs)
            while name in named:
                name += "_"
            named[name] = tally
        return named

    def partial_metrics(self) -> list[str]:
        return [
            f"only {tally.inputs:,} of {self.inputs:,} inputs measure {tally.name} ({tally.unit}), "
            f"so its sum is called {name}"
            for name, tally in self.named_tallies().items()
            if tally.inputs < self.inputs
        ]

    def shown_problems(self) -> tuple[Problem, ...]:
        """One for each kind of damage, however many inputs have it."""
        by_code = defaultdict(list)
        for problem in self.problems:
            by_code[problem.code].append(problem)
        shown = [
            Problem(
                code,
                first.message + f" (and {len(rest):,} more like it)" * bool(rest),
                occurrences=sum(each.occurrences for each in (first, *rest)),
            )
            for code, (first, *rest) in by_code.items()
        ]
        default = next(iter(self.named_tallies().values()))
        if default.unit == "samples" and self.mixes_periods():
            message = (
                "the inputs were sampled at different periods and share no metric but the count of "
                "samples, in which those sampled more often weigh more"
            )
            shown.append(Problem("mixed-periods", message))
        return tuple(shown)

    def profile(self, locations: Locations, stacks: Stacks, events: Events) -> ProfileData:
        """The weights of `events` are named after the metrics, and by `variance_columns`."""
        return ProfileData(
            format="merged",
            kind=self.kind,
            locations=locations,
            stacks=stacks,
            events=events,
            sources=(Source("merged", self.scale),),
            metrics=tuple(self._metrics(locations, events)),
            duration=self.duration or None,
            clock_origin=self.clock_origin,
            details=self._details(),
            problems=self.shown_problems(),
            measures=self.measures,
            merged=self,
        )

    @staticmethod
    def without_inputs(labels: LabelSets) -> LabelSets:
        """The other labels of a recording are its zones, and the name of a file is none."""
        sets = [tuple(t for t in each if not t.startswith(f"{INPUT}=")) for each in labels.sets]
        return LabelSets(labels.codes, sets)

    def mixes_periods(self) -> bool:
        return bool(self.periods) and max(self.periods) > _ALIKE_PERIODS * min(self.periods)

    def _metrics(self, locations: Locations, events: Events) -> Iterator[Metric]:
        possible = {"function", "name", "line", "file", "process", *locations.owners}
        possible |= {*events.categories, *["zone"] * (self.kind == "zones")}
        added = [INPUT] if INPUT in events.categories else []
        for name, tally in self.named_tallies().items():
            groupings = [each for each in tally.groupings if each in possible]
            yield Metric(
                name,
                tally.unit,
                Noise(tally.noise),
                weight=name,
                scaled=False,
                in_headline=tally.in_headline and tally.inputs == self.inputs,
                groupings=(*groupings, *added) if groupings else None,
                is_inherited=tally.is_inherited,
                quantum=tally.quantum or 1,
                is_floor=tally.is_floor,
                variance=variance_columns(name) if tally.noise == "sampled" else None,
            )

    def _details(self) -> dict[str, Any]:
        skipped = [p.message for p in self.problems if p.code == SKIPPED]
        others = [p.message for p in self.problems if p.code != SKIPPED]
        return {
            "inputs": self.inputs,
            "input_formats": list(self.formats),
            "input_filters": list(self.filters) or None,
            **(_MEANINGS if self.kind == "heap" else {}),
            "partial_metrics": self.partial_metrics() or None,
            "skipped": skipped or None,
            "input_problems": others or None,
        }


def variance_columns(metric: str) -> tuple[str, str]:
    return f"{metric}\0variance, high", f"{metric}\0variance, low"

"""Whether a change between two runs is more than noise."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.selection import Estimate, Selection, Summation
from proflens.model.arrays import Floats, Mask, constant
from proflens.model.errors import QueryError
from proflens.model.profile import Noise

if TYPE_CHECKING:
    from proflens.analysis.zones.frame_noise import PerFrame, Stretches

FALSE_ALARMS = 0.01
"""At most this share of comparisons of an unchanged program mark any row as significant."""
LEAST_TIME_CHANGE = 0.05
"""Whole runs of one program differ by this much, which the frames of one run cannot show."""
_FEWEST_FRAMES = 2


class Judge:
    """Compares the amounts of two selections."""

    def __init__(self, old: Selection, new: Selection, normalise: bool = False) -> None:
        self._old, self._new, self._normalise = old, new, normalise
        self.scale = 1.0
        """What the new amounts are multiplied by, so that the two totals are equal."""
        if normalise and old.profile.zones:
            raise QueryError("zones are compared per frame, so --normalise makes no sense for them")
        if normalise:
            before, after = old.total().value.item(), new.total().value.item()
            self.scale = before / after if before and after else 1.0

    @cached_property
    def frames(self) -> tuple[int, int] | None:
        """How many each run has, if they are compared per frame."""
        if {self._old.metric.noise, self._new.metric.noise} != {Noise.FRAMES}:
            return None
        old, new = (stretches.frames for stretches in self._stretches)
        return (old, new) if old and new else None

    @cached_property
    def noise(self) -> Noise:
        if self.frames and min(self.frames) >= _FEWEST_FRAMES:
            return Noise.FRAMES
        noises = {self._old.metric.noise, self._new.metric.noise}
        if noises & {Noise.UNKNOWN, Noise.FRAMES}:
            return Noise.UNKNOWN
        return Noise.SAMPLED if Noise.SAMPLED in noises else Noise.EXACT

    def change(self, before: NDArray[Any], after: NDArray[Any]) -> NDArray[Any]:
        """Per frame, if there are frames."""
        if self.scale != 1:
            # Rounding must not make a change of what grew in proportion.
            after = np.where(
                np.isclose(after * self.scale, before, 1e-12, 0), before, after * self.scale
            )
        if self.frames:
            before, after = before / self.frames[0], after / self.frames[1]
        change: NDArray[Any] = after - before
        return change

    def is_significant(
        self, before: Estimate, after: Estimate, summations: tuple[Summation, Summation]
    ) -> Mask:
        """For each pair of amounts, which come from the summations.

        Where no noise is known, any change counts.
        """
        level = FALSE_ALARMS / max(1, int(np.count_nonzero(before.value + after.value)))
        if self.noise == Noise.SAMPLED:
            sides = (
                _as_samples(self._old, before, self._normalise),
                _as_samples(self._new, after, self._normalise, self.scale),
            )
            # If nothing changed, the deviance exceeds t with a chance of at most 2 exp(-t / 2).
            return _sampling_deviance(*sides) > 2 * math.log(2 / level)
        if self.noise == Noise.FRAMES and self.frames:
            old, new = (a.per_frame(b) for a, b in zip(self._stretches, summations, strict=True))
            least_share = LEAST_TIME_CHANGE if self._old.metric.unit == "nanoseconds" else 1e-12
            from statistics import NormalDist

            limit = NormalDist().inv_cdf(level / 2) ** 2
            differs = _frame_deviance(old, new, least_share) > limit
            return differs | _recurs_in_one(old, new, self.frames)
        changed: Mask = self.change(before.value, after.value) != 0
        return changed

    def has_grown(self, allowance: float, length: float, tests: int) -> bool:
        """Whether the total is beyond noise over the old one, times `length`, plus `allowance`."""
        before, after = self._old.total(), self._new.total()
        if self.noise == Noise.SAMPLED:
            allowed = before._replace(value=before.value + allowance / length)
            old = _as_samples(self._old, allowed, False, length)
            return _exceeds(old, _as_samples(self._new, after, False), tests)
        if self.noise == Noise.FRAMES and self.frames:
            sums = sum_of_all(self._old), sum_of_all(self._new)
            old_frames, new_frames = (
                a.per_frame(b) for a, b in zip(self._stretches, sums, strict=True)
            )
            is_time = self._old.metric.unit == "nanoseconds"
            more = max(
                allowance / self.frames[1], is_time * LEAST_TIME_CHANGE * old_frames.mean.item()
            )
            bar = old_frames._replace(mean=old_frames.mean + more)
            if new_frames.mean <= bar.mean:
                return False
            differs = _frame_deviance(bar, new_frames, 1e-12) > one_sided_limit(tests)
            return bool(differs | _recurs_in_one(old_frames, new_frames, self.frames))
        return bool(after.value > before.value * length + allowance)

    @cached_property
    def _stretches(self) -> "tuple[Stretches, Stretches]":
        from proflens.analysis.zones.frame_noise import Stretches

        return Stretches(self._old), Stretches(self._new)


def sum_of_all(selection: Selection) -> Summation:
    return Summation(constant(0, len(selection.profile.events)), 1, lambda sums: sums)


def one_sided_limit(tests: int) -> float:
    """If nothing grew, a deviance towards growth exceeds t with a chance of at most exp(-t / 2)."""
    return 2 * math.log(tests / FALSE_ALARMS)


def exceeds_count(old: tuple[float, float], new: tuple[float, float], tests: int) -> bool:
    """Each side is a count, and what one of them stands for."""
    (before, old_scale), (after, new_scale) = np.array([old, new], np.float64)[..., None]
    return _exceeds((before, old_scale), (after, new_scale), tests)


def _exceeds(old: tuple[Floats, Floats], new: tuple[Floats, Floats], tests: int) -> bool:
    is_more = new[0] * new[1] > old[0] * old[1]
    return bool(is_more & (_sampling_deviance(old, new) > one_sided_limit(tests)))


def _sampling_deviance(*sides: tuple[Floats, Floats]) -> Floats:
    """If nothing changed, each sample fell in either run with a chance set by the two rates."""
    both = sides[0][0] + sides[1][0]
    unchanged = both / (1 / sides[0][1] + 1 / sides[1][1])
    deviance = np.zeros(both.shape)
    for counts, scales in sides:
        seen = counts > 0
        deviance[seen] += 2 * counts[seen] * np.log((counts * scales)[seen] / unchanged[seen])
    return deviance


def _frame_deviance(old: "PerFrame", new: "PerFrame", least_share: float) -> Floats:
    """Welch's t of the change beyond the least that counts, on the scale of a squared z."""
    change = np.abs(new.mean - old.mean) - least_share * np.maximum(old.mean, new.mean)
    variance = old.variance + new.variance
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / (old.variance**2 / old.freedom + new.variance**2 / new.freedom)
        deviance = (freedom - 0.5) * np.log1p(change**2 / variance / freedom)
    return np.where(change <= 0, 0, np.where(variance > 0, deviance, np.inf))


def _recurs_in_one(old: "PerFrame", new: "PerFrame", frames: tuple[int, int]) -> Mask:
    """A hitch now and then varies too much for a test of means, but can be counted."""
    is_in_one = (old.stretches_with == 0) != (new.stretches_with == 0)
    chance = (frames[0] / sum(frames)) ** old.stretches_with
    chance *= (frames[1] / sum(frames)) ** new.stretches_with
    # A row has an own and an inclusive cost, which count as one here.
    rows = max(1, int(np.count_nonzero(is_in_one)) // 2)
    recurs: Mask = is_in_one & (chance < FALSE_ALARMS / 2 / rows)
    return recurs


def _as_samples(
    selection: Selection, estimate: Estimate, is_normalised: bool, factor: float = 1
) -> tuple[Floats, Floats]:
    """Amounts as counts of samples, and what one sample stands for in each."""
    metric, value = selection.metric, estimate.value.astype(np.float64)
    # A heap's count of samples stands for bytes. Any other count is compared as it is shown.
    has_rate = metric.scaled or (selection.profile.kind == "heap" and not is_normalised)
    is_mix = metric.variance is not None and metric.unit != "samples"
    has_rate &= not is_mix
    finest = min(source.scale for source in selection.profile.sources) if has_rate else 1
    finest *= metric.quantum
    scales = np.full(value.shape, float(finest))
    if not (metric.scaled or is_mix):
        return value / metric.quantum, scales * factor
    if estimate.variance is not None:
        # A mix of rates is as noisy as fewer samples at a coarser one.
        # One more of the coarsest allows for a row in which they happen to be missing.
        step = float(selection.coarsest_step)
        np.maximum(scales, (estimate.variance + step**2) / (np.abs(value) + step), out=scales)
    return value / scales, scales * factor

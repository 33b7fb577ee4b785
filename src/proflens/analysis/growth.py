"""Judges, for many sites at once, whether their live memory keeps growing.

Weights are counts of samples, so the variance of a sum is about the sum itself.
"""

from typing import NamedTuple

import numpy as np

from proflens.analysis.active_time import RUN
from proflens.model.arrays import Counts, Floats, Indices, Integers, Mask
from proflens.model.sums_kernel import sum_by, sum_live
from proflens.model.tables import NEVER

ENOUGH_SAMPLES = 40
"""A steady leak with this many samples is nearly always found."""
VISIBLE_SAMPLES = 15
"""One with this many is nearly always at least suspected."""
FEWEST_SAMPLES = 4
"""Fewer than this cannot even raise a suspicion."""

_EIGHTHS = 8
_PROBES_PER_EIGHTH = 16
# Irregular, so that no sawtooth keeps step with them. The last one is the end of the run.
_JITTER = np.arange(1, _EIGHTHS * _PROBES_PER_EIGHTH + 1) ** 2 * 0.6180339887 % 1
PROBES = np.append((np.arange(len(_JITTER)) + _JITTER) / len(_JITTER) * RUN, RUN).astype(np.int64)
"""The instants at which live memory is measured. Blocks that miss them all do not matter."""

# Blocks younger than one of these may be garbage, or in a buffer or a cache that turns over.
_SHORTEST_AGE = RUN // 16
_AGES = (_SHORTEST_AGE, RUN // 4, RUN // 2)
_SIGMAS = 3
_FEWEST_BLOCKS = 6


class Blocks(NamedTuple):
    """In order of birth, on the active clock. Blocks from before the run are born at -1."""

    born: Integers
    died: Integers
    weight: Counts
    size: Counts
    is_tenured: Mask
    """In the major heap, where garbage stays until a whole cycle of the collector has passed."""
    site: Indices
    sites: int

    def only(self, keep: Mask) -> "Blocks":
        return Blocks._make((*(column[keep] for column in self[:-1]), self.sites))

    def sum_where(self, condition: Mask) -> Integers:
        return sum_by(self.site, self.weight * condition, self.sites)

    def live_at(self, marks: Integers, age: int = 0) -> Integers:
        """For each mark and site, the weight that is live and at least `age` old."""
        return sum_live(self.born + age, self.died, marks, self.site, self.weight, self.sites)


class Verdicts(NamedTuple):
    """For each site."""

    grows: Mask
    may_grow: Mask
    """It looks like a leak, but not clearly enough to be sure."""
    gain: Floats
    """The weight gained over the run, without garbage and short-lived caches where they show."""


def judge_survivors(blocks: Blocks, swept_until: int) -> Verdicts:
    """Finds the sites whose old blocks pile up.

    `swept_until` is the birth of the youngest tenured block that the collector is known to have
    freed, at any site.
    """
    grows, may_grow = np.zeros((2, blocks.sites), np.bool_)
    gain = np.diff(blocks.live_at(np.array([-1, RUN])), axis=0)[0].astype(np.float64)
    recent = _recent_survivors(blocks)
    awaits_sweep, has_many = _awaits_sweep(blocks, swept_until), _has_many_survivors(blocks)
    for age in _AGES:
        flow = _Flow.of(blocks, age)
        is_open = flow.stays() & ~awaits_sweep & ~grows
        is_sure = is_open & has_many & flow.is_clear() & flow.keeps_pace(recent, slack=-0.5)
        is_likely = is_open & flow.is_faint(has_many) & flow.keeps_pace(recent, slack=2)
        grows |= is_sure
        may_grow |= is_likely
        old, young = flow.gained.sum(axis=0), flow.pace() * age
        is_inflated = (is_sure | is_likely) & (
            gain - old > 1.5 * young + _SIGMAS * np.sqrt(np.abs(young))
        )
        gain[is_inflated] = (old + young)[is_inflated]
    may_grow &= ~grows & recent.any(axis=0)
    return Verdicts(grows & (gain > 0), may_grow & (gain > 0), gain)


def judge(blocks: Blocks, swept_until: int) -> Verdicts:
    """Also finds the sites that grow by replacing their blocks with more or larger ones."""
    grows, may_grow, gain = judge_survivors(blocks, swept_until)
    levels = _Levels.of(blocks)
    is_rising = levels.ends_rising() & _has_many_survivors(blocks)
    is_rising &= ~_awaits_sweep(blocks, swept_until) & (4 * gain >= gain.max(initial=0))
    # Unswept garbage grows along with a leaking heap, so beside a leak this is only a suspicion.
    if not grows.any():
        grows = is_rising & levels.rises_steadily()
    grows = (grows | _one_block_regrows(blocks, levels.floors)) & (gain > 0)
    return Verdicts(grows, (may_grow | is_rising) & ~grows & (gain > 0), gain)


def _has_many_survivors(blocks: Blocks) -> Mask:
    """A few large blocks have many samples, but they make no trend."""
    return np.bincount(blocks.site[blocks.died > RUN], minlength=blocks.sites) >= _FEWEST_BLOCKS


class _Flow(NamedTuple):
    """The weight that reaches `age` in each quarter of the run after that, and the net gain."""

    age: int
    arrived: Integers
    gained: Integers

    @classmethod
    def of(cls, blocks: Blocks, age: int) -> "_Flow":
        quarters = np.linspace(age, RUN, 5).astype(np.int64)
        old = blocks.only(blocks.died > blocks.born + age)
        immortal = old._replace(died=np.full_like(old.died, NEVER))
        return cls(age, *(np.diff(b.live_at(quarters, age), axis=0) for b in (immortal, old)))

    def pace(self) -> Floats:
        pace: Floats = self.gained[2:].sum(axis=0) / ((RUN - self.age) / 2)
        return pace

    def stays(self) -> Mask:
        """A cache that evicts, or a buffer that is emptied, loses about as much as it gains."""
        left = self.arrived - self.gained
        stays: Mask = 4 * left.sum(axis=0) <= self.arrived.sum(axis=0)
        stays &= 2 * left[3] <= self.arrived[3]
        if self.age > _SHORTEST_AGE:
            # Otherwise one long cycle of the collector would pass for a leak that started late.
            stays &= 8 * (self.gained[0] + 1) > self.gained[2:].sum(axis=0)
        return stays

    def is_clear(self) -> Mask:
        noise = np.sqrt((2 * self.arrived - self.gained)[2:].sum(axis=0))
        late = self.gained[2:]
        is_clear: Mask = (late.sum(axis=0) > _SIGMAS * noise) & (late > 0).all(axis=0)
        return is_clear

    def is_faint(self, has_many_blocks: Mask) -> Mask:
        """Spread over the run, but in so few samples or blocks that chance may hide its shape."""
        total = self.gained.sum(axis=0)
        is_spread: Mask = (self.gained > 0).sum(axis=0) >= 3
        is_spread &= (total >= FEWEST_SAMPLES) & ((total < 2 * ENOUGH_SAMPLES) | ~has_many_blocks)
        return is_spread

    def keeps_pace(self, recent: Integers, slack: float) -> Mask:
        """False for a cache whose filling stops or tails off. `slack` is in standard errors."""
        arrived, gained = self.arrived, self.gained
        is_steady = 3 * (gained[3] + slack * np.sqrt(arrived[3] + 1)) >= gained[1]
        # A cache at the same site may have inflated the first half.
        has_settled = gained[3] - 0.6 * gained[2] > np.sqrt(arrived[3] + arrived[2])
        expected = self.pace() * (RUN - _SHORTEST_AGE) / 4
        still_arrives = 3 * (recent + slack * np.sqrt(recent + 1)) >= expected
        keeps_pace: Mask = (is_steady | has_settled) & still_arrives.all(axis=0)
        return keeps_pace


def _awaits_sweep(blocks: Blocks, swept_until: int) -> Mask:
    """Whether a site's tenured blocks were garbage for as long as the collector kept up.

    The major collector all but stops when little is promoted, and garbage then piles up.
    """
    if swept_until > 3 * RUN // 4:
        return np.zeros(blocks.sites, np.bool_)
    is_examined = blocks.is_tenured & (blocks.born <= swept_until)
    kept = blocks.sum_where(is_examined & (blocks.died > RUN))
    freed = blocks.sum_where(is_examined) - kept
    later = blocks.sum_where(blocks.is_tenured & ~is_examined & (blocks.died > RUN))
    expected = later * (swept_until / (RUN - swept_until))
    awaits: Mask = (expected >= 1) & (4 * freed >= expected) & (kept < FEWEST_SAMPLES)
    return awaits & (4 * kept < freed)


def _recent_survivors(blocks: Blocks) -> Integers:
    """The weight never collected, born in each of the last two quarters before the very end."""
    quarters = np.linspace(_SHORTEST_AGE, RUN, 5).astype(np.int64)[2:]
    return np.diff(blocks.only(blocks.died > RUN).live_at(quarters, _SHORTEST_AGE), axis=0)


class _Levels(NamedTuple):
    """The least and most live weight in each eighth of the run, and the live weight at its end."""

    floors: Integers
    highs: Integers
    final: Integers

    @classmethod
    def of(cls, blocks: Blocks) -> "_Levels":
        live = blocks.live_at(PROBES)
        eighths = live[:-1].reshape(_EIGHTHS, _PROBES_PER_EIGHTH, blocks.sites)
        return cls(eighths.min(axis=1), eighths.max(axis=1), live[-1])

    def ends_rising(self) -> Mask:
        """Whether the floor rose over the second half, and has not stopped."""
        floors, noise = self.floors, np.sqrt(self.floors[-1] + self.floors[3])
        has_risen = floors[-1] - floors[3] > _SIGMAS * noise
        least = np.maximum(noise / 2, floors[-1] / 16)
        goes_on = (floors[-1] - floors[5] > least) & (self.final - floors[6] > least)
        is_kept = self.final >= floors[-1] - _SIGMAS * np.sqrt(floors[-1])
        # The dips of a sawtooth can rise by chance, but not above its early teeth.
        outgrows_teeth = floors[-1] > self.highs[:2].max(axis=0)
        falls = np.diff(floors, axis=0) < -2 * np.sqrt(floors[1:] + floors[:-1])
        rising: Mask = has_risen & goes_on & is_kept & outgrows_teeth & ~falls.any(axis=0)
        return rising

    def rises_steadily(self) -> Mask:
        floors = self.floors[1::2]
        rises, noise = np.diff(floors, axis=0), np.sqrt(floors[1:] + floors[:-1])
        keeps_pace = (2 * rises[-1] + noise[-1] >= rises[0]) | (rises[-1] > 0.8 * rises[1])
        is_steady: Mask = (rises > noise / 2).all(axis=0) & keeps_pace
        return is_steady


def _one_block_regrows(blocks: Blocks, floors: Integers) -> Mask:
    """For a buffer that doubles: each doubling of the run's age brings a much larger block."""
    octave = np.searchsorted([RUN // 16, RUN // 8, RUN // 4, RUN // 2], blocks.born)
    biggest = np.zeros((5, blocks.sites), np.int64)
    np.maximum.at(biggest, (octave, blocks.site), blocks.size)
    # The steps drift against the octaves, so one octave may have none.
    so_far = np.maximum.accumulate(biggest, axis=0)
    keeps_doubling = (
        (biggest[4] > 1.4 * so_far[3]) & (so_far[3] > 2.8 * so_far[1]) & (so_far[1] > 0)
    )
    is_last_step = (blocks.died > RUN) & (blocks.size * 1.4 > biggest[4, blocks.site])
    last_step = np.zeros(blocks.sites, np.int64)
    np.maximum.at(last_step, blocks.site[is_last_step], blocks.weight[is_last_step])
    survivors = blocks.sum_where(blocks.died > RUN)
    never_falls = (floors[2] > 0) & (2 * floors[3:] >= np.maximum.accumulate(floors)[2:-1]).all(
        axis=0
    )
    grows: Mask = keeps_doubling & never_falls & (last_step >= ENOUGH_SAMPLES)
    return grows & (2 * last_step >= survivors)

"""Judges the blocks of one site. Times run from 0 to 1 over the life of their process."""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.model.arrays import Counts, Floats, Mask

FEWEST_BLOCKS = 4
"""Fewer survivors cannot even raise a suspicion."""
SURE_SAMPLES = 9
_SURE_BLOCKS = 6

# A younger block may just be in use.
_AGE = 1 / 32
_ENDING, _TEARDOWN = 0.8, 0.05
_SURE_SPAN, _LIKELY_SPAN = 0.4, 0.12
_PROBES = np.linspace(0.25, 1, 25)
# A steady leak leaves survivors from each of these. Start-up and most caches miss one.
_STRETCHES = ((0, 1), (0.1, 0.4), (0.1, 0.9), (0.25, 0.75), (0.5, 0.9), (0.5, 1), (0.7, 1))


class Level(IntEnum):
    STOPPED = -1
    """It grew, and then clearly stopped."""
    FLAT = 0
    SUSPECT = 1
    GROWS = 2


class Blocks(NamedTuple):
    born: Floats
    died: Floats
    """Infinite if it outlived the period."""
    samples: Counts
    size: Floats
    """In samples' worth."""
    was_garbage: Mask
    """Whether the cycle collector freed it."""

    def take(self, rows: NDArray[Any]) -> "Blocks":
        return Blocks._make(column[rows] for column in self)

    def level(self, time: float) -> int:
        return int(self.samples[(self.born <= time) & (self.died > time)].sum())


class Trend(NamedTuple):
    level: Level
    gain: float
    """In samples, up to `until`."""
    since: float
    until: float
    """Before 1 if the site's memory was freed all at once near the end."""


def judge(blocks: Blocks, start_up: float, allows_teardown: bool) -> Trend:
    """`start_up` is when the imports were over."""
    until = _teardown(blocks) if allows_teardown else 1
    is_torn_down = (blocks.died > until) & (blocks.died <= 1)
    is_freed = is_torn_down if is_torn_down.any() else blocks.died <= 1
    # What the collector has freed before, it may free again.
    is_garbage = 2 * blocks.was_garbage[is_freed].sum() > is_freed.sum()
    blocks = blocks.take(blocks.born <= until)
    gain = blocks.level(until) - blocks.level(-1e-9)
    level, since = _piles_up(blocks, start_up, until)
    if level < Level.GROWS and (other := max(_regrows(blocks, until), _rises(blocks, until))):
        level, since = max(level, other), 0
    if gain <= 0:
        level = min(level, Level.FLAT)
    return Trend(min(level, Level.SUSPECT) if is_garbage else level, gain, since, until)


def most_hidden(blocks: Blocks) -> float:
    """The samples that a steady leak among these blocks could have."""
    until = _teardown(blocks)
    born, _, samples, *_ = blocks.take(blocks.died > until)
    counts = ((samples[(a <= born) & (born < b)].sum(), min(b, until) - a) for a, b in _STRETCHES)
    return min(_upper_limit(int(count)) / share for count, share in counts)


def _upper_limit(count: int) -> float:
    """Of a Poisson mean, at 99%, by Wilson and Hilferty's approximation."""
    more = count + 1
    return more * (1 - 1 / (9 * more) + 2.326 / (3 * math.sqrt(more))) ** 3


def _teardown(blocks: Blocks) -> float:
    """A leak that a local variable holds is freed when the main function returns."""
    deaths = blocks.died[(blocks.died > blocks.born + _AGE) & (blocks.died > _ENDING)]
    deaths = np.sort(deaths[deaths <= 1])
    if not len(deaths):
        return 1
    middle = deaths[len(deaths) // 2]
    before = float(deaths[deaths >= middle - _TEARDOWN][0]) - 1e-9
    after = max(blocks.level(min(middle + _TEARDOWN, 1)), blocks.level(1))
    return before if 2 * after < blocks.level(before) else 1


def _piles_up(blocks: Blocks, start_up: float, until: float) -> tuple[Level, float]:
    """Whether survivors kept arriving, and since when."""
    last = until - _AGE
    is_old = blocks.died > blocks.born + _AGE
    born = np.sort(blocks.born[(blocks.died > until) & (blocks.born >= 0) & (blocks.born < last)])
    if len(born) < FEWEST_BLOCKS:
        return Level.FLAT, 0
    since = float(born[0])
    freed = blocks.died[is_old & (blocks.died <= until)]
    # A cache that evicts, or a buffer that is emptied, loses about as much as it gains.
    late = last - (last - since) / 4
    late_freed, late_born = np.count_nonzero(freed > late), np.count_nonzero(born > late)
    if 2 * len(freed) > len(born):
        return Level.FLAT, since
    stays = 4 * len(freed) <= len(born) and 2 * late_freed <= late_born
    level = _steadiness((born[1:] - since) / (last - since))
    # A cache on the same line may have filled first.
    later = born[born > (since + last) / 2]
    if level < Level.GROWS and len(later) >= 2 * _SURE_BLOCKS:
        again = _steadiness((later[1:] - later[0]) / (last - later[0]))
        keeps_pace = late_born >= 0.4 * len(later) + math.sqrt(len(later)) / 4
        level = max(level, again if keeps_pace else min(again, Level.SUSPECT))
    span = (until - since) / (until - min(start_up, since))
    samples = blocks.samples[(blocks.died > until) & (blocks.born >= 0)].sum()
    if span < _LIKELY_SPAN or (span < _SURE_SPAN and len(born) < _SURE_BLOCKS):
        return min(level, Level.FLAT), since
    is_sure = stays and span >= _SURE_SPAN and len(born) >= _SURE_BLOCKS and samples >= SURE_SAMPLES
    return level if is_sure else min(level, Level.SUSPECT), since


def _steadiness(births: Floats) -> Level:
    """How well sorted times from 0 to 1 fit a pace that is kept up to the end."""
    count, silence, mean = len(births), 1 - births[-1], births.mean()
    # A steady leak ends in a silence of `x / count` with a chance of about exp(-x).
    if silence > max(0.25, min(0.6, 7 / count)):
        return Level.STOPPED
    error = 1 / math.sqrt(12 * count)
    if mean < min(0.33, 0.5 - 3 * error):
        return Level.FLAT
    is_spread = 5 * np.count_nonzero(np.abs(births - 0.5) < 0.25) >= count
    goes_on = silence < max(0.1, min(0.25, 5.3 / count))
    is_steady = is_spread and goes_on and max(0.36, min(0.42, 0.5 - 2.3 * error)) < mean < 0.8
    return Level.GROWS if is_steady else Level.SUSPECT


def _regrows(blocks: Blocks, until: float) -> Level:
    """For a list or a buffer that is resized. A large block's size is known without any noise."""
    large = blocks.take(blocks.size >= 1)
    if len(large.born) < FEWEST_BLOCKS:
        return Level.FLAT
    sizes = np.array(
        [
            large.size[(large.born <= time) & (large.died > time)].max(initial=0)
            for time in (_PROBES * until).tolist()
        ]
    )
    seen, so_far = sizes[sizes > 0], np.maximum.accumulate(sizes)
    if sizes[-1] < SURE_SAMPLES or np.any(np.diff(seen) < 0) or len(seen) < len(sizes) / 2:
        return Level.FLAT
    half, three_quarters, whole = so_far[[8, 16, 24]]
    if whole >= 1.15 * three_quarters and three_quarters >= 1.15 * half:
        return Level.GROWS if len(np.unique(seen)) >= FEWEST_BLOCKS else Level.SUSPECT
    return Level.SUSPECT if whole >= 1.1 * three_quarters > 0 else Level.FLAT


def _rises(blocks: Blocks, until: float) -> Level:
    """For a backlog, whose blocks are freed but ever later, or a leak among a cache's blocks."""
    if np.count_nonzero(blocks.died > until) < 2 * _SURE_BLOCKS:
        return Level.FLAT
    levels = np.array([blocks.level(time) for time in (_PROBES * until).tolist()])
    # The floor of each quarter, as the teeth of a sawtooth must not count.
    floors = np.append(levels[:-1].reshape(3, -1).min(axis=1), levels[-1])
    rises, noise = np.diff(floors), np.sqrt(floors[1:] + floors[:-1] + 1)
    has_dropped = np.any(2 * levels < np.maximum.accumulate(levels) - SURE_SAMPLES)
    if has_dropped or rises[1] < 0 or rises[-1] < rises[0] / 3:
        return Level.FLAT
    if np.all(rises > 1.5 * noise) and rises[-1] > 0.6 * rises[0]:
        return Level.GROWS if 8 * rises[1] > floors[-1] else Level.SUSPECT
    is_higher = floors[-1] - floors[1] > 2.5 * noise[-1] and rises[-1] > noise[-1]
    return Level.SUSPECT if is_higher and rises[1] > 0 else Level.FLAT

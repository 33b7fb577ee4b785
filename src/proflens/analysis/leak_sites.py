"""Charges long-lived blocks to the user's own code, and has each site judged."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from proflens.analysis import growth
from proflens.analysis.active_time import RUN, ActiveTime
from proflens.analysis.filtering import in_heaps
from proflens.analysis.grouping import Grouping
from proflens.analysis.growth import FEWEST_SAMPLES, Blocks, Verdicts
from proflens.analysis.moments import Period
from proflens.analysis.selection import Selection
from proflens.model.arrays import Floats, Indices, Integers, Mask
from proflens.model.levels import Lives, in_one_scale
from proflens.model.profile import Noise, ProfileData
from proflens.model.sums_kernel import sum_by
from proflens.model.tables import NEVER


class Sites(NamedTuple):
    """A verdict for each group, and after them one for all the groups too small to judge alone."""

    grows: Mask
    may_grow: Mask
    growth: Floats
    samples: Floats
    survivors: Blocks
    """By group, weighed in one scale."""
    stack_of_survivor: Indices

    def heaviest_stack(self, group: int) -> int:
        is_own = self.survivors.site == group
        nodes, index = np.unique(self.stack_of_survivor[is_own], return_inverse=True)
        return int(nodes[np.bincount(index, self.survivors.weight[is_own]).argmax()])


def on_work_clock(lives: Lives, window: Period, is_work: Mask) -> tuple[Lives, Period]:
    """The same lives and window, timed by how many of some allocations had been made."""
    done = np.concatenate(([0], np.cumsum(is_work), [NEVER]))
    first, stop = np.searchsorted(lives.start, window)
    end = np.where(lives.end < window.stop, done[lives.end_order], NEVER)
    start = np.where(lives.start < window.stop, done[1:-1], NEVER - 1)
    start[:first] = -1
    return Lives(start, end, lives.end_order), Period(done[first], done[stop] + 1)


def judge_sites(selection: Selection, grouping: Grouping, lives: Lives, window: Period) -> Sites:
    profile = selection.profile
    clock = ActiveTime(lives.start[slice(*np.searchsorted(lives.start, window))], window)
    rows = _probed_rows(selection, lives, np.append(window.start - 1, clock.real(growth.PROBES)))
    is_tenured = _tenured(profile)
    swept = lives.start[is_tenured & (lives.end < window.stop)]
    swept_until = int(clock.of(swept[-1:]).max(initial=0))
    stack = profile.events.stack[rows]
    location = own_location(selection, stack)
    weight = selection.weights[rows]
    blocks = Blocks(
        born=clock.of(lives.start[rows]),
        died=clock.of(lives.end[rows]),
        # Where weights are not counts of samples, each block is one piece of evidence.
        weight=np.sign(weight) if selection.metric.noise == Noise.UNKNOWN else weight,
        size=profile.events.quantities.get("size", selection.weights)[rows],
        is_tenured=is_tenured[rows],
        site=grouping.codes[location if grouping.of_locations else rows],
        sites=grouping.size + 1,
    )
    survives = blocks.died > RUN
    surviving = blocks.sum_where(survives)
    is_small = (surviving > 0) & (surviving < FEWEST_SAMPLES)
    blocks.site[is_small[blocks.site]] = grouping.size
    grows, may_grow, gain = _judge_some(blocks, partial(growth.judge, swept_until=swept_until))
    may_grow[grouping.size] = False
    if grouping.of_locations:
        # A cache can mask a leak in the same function, but seldom one on the same line.
        is_open = ~grows[blocks.site] & (blocks.site < grouping.size)
        by_line = blocks._replace(site=location, sites=len(profile.locations)).only(is_open)
        lines = _judge_some(by_line, partial(growth.judge_survivors, swept_until=swept_until))
        line_gain = np.bincount(grouping.codes, lines.gain * lines.grows, blocks.sites)
        grows, gain = grows | (line_gain > 0), np.where(line_gain > 0, line_gain, gain)
    comparable, scale = in_one_scale(profile, selection.weights)
    counted = blocks.only(survives)
    survivors = counted._replace(weight=comparable[rows[survives]])
    amount, count = (sum_by(b.site, b.weight, b.sites) for b in (survivors, counted))
    growth_of_site = gain * (amount / np.maximum(count, 1)) * scale
    return Sites(grows, may_grow & ~grows, growth_of_site, gain, survivors, stack[survives])


def _probed_rows(selection: Selection, lives: Lives, probes: Integers) -> Integers:
    """The selected blocks that are live at one of these times."""
    stops = np.searchsorted(lives.start, probes, side="right")
    next_probe = np.repeat(probes, np.diff(stops, prepend=0))
    rows = np.flatnonzero(lives.end[: stops[-1]] > next_probe)
    return rows.compress(selection.weights[rows] != 0)


def _tenured(profile: ProfileData) -> Mask:
    """No block counts where promotions are unknown."""
    events = profile.events
    if "promoted" not in events.milestones:
        return np.zeros(len(events), np.bool_)
    return in_heaps(profile, (("major", "promoted"),))


def own_location(selection: Selection, stack: Indices) -> Indices:
    """The innermost of the user's own locations, or of any if the stack has none."""
    own = Selection(selection.profile, selection.query.where({"mine": True}))
    location = own.innermost_of_node[stack]
    return np.where(location != 0, location, selection.innermost_of_node[stack])


def _judge_some(blocks: Blocks, judge: Callable[[Blocks], Verdicts]) -> Verdicts:
    """Judges only the sites with enough surviving weight, which are few among all."""
    is_judged = blocks.sum_where(blocks.died > RUN) >= FEWEST_SAMPLES
    judged = blocks.only(is_judged[blocks.site])
    numbers = (np.cumsum(is_judged) - 1).astype(np.int32)
    judged = judged._replace(site=numbers[judged.site], sites=int(is_judged.sum()))
    verdicts = judge(judged)
    of_all = Verdicts._make(np.zeros(blocks.sites, column.dtype) for column in verdicts)
    for whole, part in zip(of_all, verdicts, strict=True):
        whole[is_judged] = part
    return of_all

"""Finds the sites that grow, in one process or in many short-lived ones together."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from proflens.analysis.python_leaks import trend
from proflens.analysis.python_leaks.evidence import Evidence, Life, split_by
from proflens.analysis.python_leaks.trend import FEWEST_BLOCKS, SURE_SAMPLES, Level, Trend
from proflens.model.arrays import Counts, Integers

_ENDING = 0.8
# Growth that is over sooner than this is one step of a program, whatever its share of the run.
_SHORTEST_GROWTH = 100_000_000
_LONG_GROWTH = 500_000_000
_FEWEST_PROCESSES = 3


class Site(NamedTuple):
    lives: tuple[Life, ...]
    group: int
    """One past the last group stands for many small sites."""
    rows: Integers
    trend: Trend


def growing_sites(evidence: Evidence) -> list[Site]:
    """With the suspects."""
    found: list[Site] = []
    for life in evidence.lives:
        if not life.is_short:
            sites = _sites(evidence, (life,), evidence.candidates(life), evidence.start_up(life))
            # A bare trace stops at its last event, which may be the end of a start-up.
            has_end = evidence.profile.sources[life.source].end is not None
            least = _SHORTEST_GROWTH if has_end else _LONG_GROWTH
            found += [site if _lasts(site, least) else _doubted(site) for site in sites]
    return found + _in_short_lives(evidence)


def until_idle(evidence: Evidence, life: Life) -> list[Site]:
    """Suspects that grew for as long as the process worked, if it then only waited."""
    rows, blocks = evidence.candidates(life), evidence.blocks
    born = np.sort(blocks.born[rows])
    # A shutdown allocates a little.
    last = float(born[len(born) * 19 // 20]) if len(born) else 1
    if not 0 < last < _ENDING or evidence.was_running(life, last):
        return []
    start_up = evidence.start_up(life) / last
    found = []
    for group, own in _judged(evidence, evidence.group, rows):
        early = blocks.take(own)
        early = early._replace(
            born=early.born / last, died=np.where(early.died < _ENDING, early.died / last, np.inf)
        )
        verdict = trend.judge(early, start_up, allows_teardown=False)
        site = Site((life,), group, own, verdict._replace(since=verdict.since * last, until=last))
        if verdict.level == Level.GROWS and _lasts(site):
            found.append(_doubted(site))
    return found


def most_hidden(evidence: Evidence, life: Life) -> float:
    """The bytes that one site's steady leak could have gained over this life."""
    blocks, rows = evidence.blocks, evidence.candidates(life)
    most = trend.most_hidden(blocks.take(rows[:0]))
    for _, own in split_by(evidence.line, rows[blocks.died[rows] > _ENDING]):
        most = max(most, trend.most_hidden(blocks.take(own)))
    return most * evidence.profile.sources[life.source].scale


def _in_short_lives(evidence: Evidence) -> list[Site]:
    """A helper may build a result and exit, so a leak must recur, and be there at the exit."""
    name = evidence.profile.locations.name
    runs_once = np.array([text.endswith(("<module>", "comp>")) for text in name.names])[name.codes]
    rows_of = {
        life.source: (rows := evidence.candidates(life))[~runs_once[evidence.location[rows]]]
        for life in evidence.lives
        if life.is_short
    }
    lives = {life.source: life for life in evidence.lives if life.is_short}
    sites = [
        site
        for source, life in lives.items()
        for site in _sites(evidence, (life,), rows_of[source], evidence.start_up(life))
        if site.trend.level == Level.GROWS
    ]
    recurrences = Counter(site.group for site in sites)
    sites = [s for s in sites if recurrences[s.group] > 1 or _lasts(s, _LONG_GROWTH)]
    if len(lives) < _FEWEST_PROCESSES:
        return sites
    # Workers that are soon replaced may each leak too little to tell.
    rows = np.concatenate([*rows_of.values()])
    rows = rows[~np.isin(evidence.group[rows], [site.group for site in sites])]
    start_up = float(np.median([evidence.start_up(life) for life in lives.values()]))
    for site in _sites(evidence, tuple(lives.values()), rows, start_up):
        held = site.rows[evidence.blocks.died[site.rows] > 1]
        sources = np.unique(evidence.profile.events.source[held]).tolist()
        if site.trend.level == Level.GROWS and len(sources) >= _FEWEST_PROCESSES:
            sites.append(site._replace(lives=tuple(lives[source] for source in sources)))
    return sites


def _sites(
    evidence: Evidence, lives: tuple[Life, ...], rows: Integers, start_up: float
) -> list[Site]:
    """Line by line, then each group's open lines together, and then all small groups together."""

    def site_of(group: int, own: Integers) -> Site:
        verdict = trend.judge(evidence.blocks.take(own), start_up, not lives[0].is_short)
        return Site(lives, group, own, verdict)

    lines = [
        site_of(evidence.group.item(own[0]), own)
        for _, own in _judged(evidence, evidence.line, rows)
    ]
    stopped = [evidence.line[s.rows[0]] for s in lines if s.trend.level == Level.STOPPED]
    rows = rows[~np.isin(evidence.line[rows], stopped)]
    best = {group: site_of(group, own) for group, own in _judged(evidence, evidence.group, rows)}
    alike: dict[tuple[int, Level], list[Site]] = {}
    for site in lines:
        alike.setdefault((site.group, site.trend.level), []).append(site)
    for (group, level), sites in alike.items():
        if level > Level.FLAT and level > best[group].trend.level:
            total = sites[0].trend._replace(gain=sum(site.trend.gain for site in sites))
            best[group] = Site(lives, group, np.concatenate([s.rows for s in sites]), total)
    found = [site for site in best.values() if site.trend.level > Level.FLAT]
    if not any(site.trend.level == Level.GROWS for site in found):
        large = [group for group, site in best.items() if site.trend.gain >= SURE_SAMPLES]
        rest = site_of(evidence.grouping.size, rows[~np.isin(evidence.group[rows], large)])
        if rest.trend.level == Level.GROWS and rest.trend.gain >= 2 * SURE_SAMPLES:
            found.append(rest)
    return found


def _judged(evidence: Evidence, codes: Counts, rows: Integers) -> Iterator[tuple[int, Integers]]:
    """Only the sites that hold enough near the end, which are few among all."""
    blocks = evidence.blocks
    late = rows[blocks.died[rows] > _ENDING]
    found, index = np.unique(codes[late], return_inverse=True)
    enough = found[np.bincount(index, blocks.samples[late]) >= FEWEST_BLOCKS]
    return split_by(codes, rows[np.isin(codes[rows], enough)])


def _lasts(site: Site, least: int = _SHORTEST_GROWTH) -> bool:
    return (site.trend.until - site.trend.since) * site.lives[0].length >= least


def _doubted(site: Site) -> Site:
    return site._replace(trend=site.trend._replace(level=Level.SUSPECT))

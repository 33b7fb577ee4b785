"""One verdict on the leaks of all the processes of a Python program."""

import math

import numpy as np

from proflens.analysis.keys import Key
from proflens.analysis.leaks import SCATTERED, Leak, LeaksValues, Untraced, Verdict, call_path
from proflens.analysis.python_leaks.evidence import Evidence
from proflens.analysis.python_leaks.resident import untraced_growth
from proflens.analysis.python_leaks.sites import Site, growing_sites, most_hidden, until_idle
from proflens.analysis.python_leaks.trend import Level
from proflens.analysis.rank import check_limit
from proflens.analysis.selection import Selection
from proflens.analysis.summary import report_fields
from proflens.model.levels import lives_of
from proflens.model.profile import ProfileData
from proflens.model.query import Query

# An all-clear needs any leak to be under this many bytes, or under this share of the peak.
_SMALL_BYTES, _SMALL_SHARE = 10 << 20, 0.05
_AMPLE_SAMPLES = 80
_FINEST = 4096
_WORD = 8


def find_python_leaks(profile: ProfileData, query: Query, limit: int) -> LeaksValues:
    check_limit(limit)
    evidence = Evidence(profile, query)
    lasting = [life for life in evidence.lives if not life.is_short]
    sites = growing_sites(evidence)
    idle = [] if sites else [site for life in lasting for site in until_idle(evidence, life)]
    rows = _leaks(evidence, [site for site in sites if site.trend.level == Level.GROWS])
    known = {leak[:4] for leak in rows}
    suspects = _leaks(evidence, [s for s in (*sites, *idle) if s.trend.level == Level.SUSPECT])
    untraced = _untraced(evidence)
    resolution = max((most_hidden(evidence, life) for life in lasting), default=None)
    scale = max(source.scale for source in profile.sources)
    peak = Selection(profile, Query("peak")).total().value.item()
    small = max(_SMALL_BYTES, _SMALL_SHARE * peak)
    passes = evidence.selection.passes
    verdict: Verdict = "inconclusive"
    shortfall = 0.0
    if rows:
        verdict, reason = "growing", _count(len(known), sites, len(profile.sources) > 1)
    elif resolution is None or (passes is not None and not passes.any()):
        reason = "no allocation passes the filters"
    elif untraced:
        reason = "resident memory outgrows the traced heap"
    elif idle:
        reason = (
            "memory grew for as long as the program was busy; if that was a start-up, look again "
            "with --from, and if it was the workload, with --until"
        )
    elif suspects and suspects[0].samples >= _AMPLE_SAMPLES / 2:
        reason = "some memory is still rising at the end, but not as a leak does; record for longer"
    elif suspects:
        reason = "some memory looks like a leak, but has too few samples to be sure"
        shortfall = _AMPLE_SAMPLES / suspects[0].samples
    elif resolution > small:
        reason = "the samples are too few to rule out a leak beside the memory that is in use"
        shortfall = 4 * resolution / small
    else:
        verdict, reason = "none", "no site keeps growing"
    interval = max(2 ** math.floor(math.log2(scale / shortfall)), _FINEST) if shortfall else None
    return LeaksValues(
        *report_fields(profile, query),
        verdict=verdict,
        reason=reason,
        by=evidence.grouping.name,
        rows=tuple(rows[: limit or None]),
        more_rows=max(len(rows) - limit, 0) if limit else 0,
        suspects=tuple(suspects[: limit or None]),
        resolution=resolution,
        sample_rate=_WORD / scale,
        needed_rate=interval and _WORD / interval,
        sample_every=round(scale),
        untraced=untraced,
    )


def _count(count: int, sites: list[Site], has_processes: bool) -> str:
    growing = {life.source for s in sites if s.trend.level == Level.GROWS for life in s.lives}
    where = f", in {len(growing):,} process{'es' * (len(growing) > 1)}" * has_processes
    return (f"{count} sites keep growing" if count > 1 else "1 site keeps growing") + where


def _leaks(evidence: Evidence, sites: list[Site]) -> list[Leak]:
    return sorted((_leak(evidence, site) for site in sites), key=lambda leak: -leak.growth)


def _leak(evidence: Evidence, site: Site) -> Leak:
    profile, grouping, blocks = evidence.profile, evidence.grouping, evidence.blocks
    source, until = profile.sources[site.lives[0].source], site.trend.until
    held = site.rows[(blocks.born[site.rows] <= until) & (blocks.died[site.rows] > until)]
    nodes, index = np.unique(profile.events.stack[held], return_inverse=True)
    growth, samples = site.trend.gain * source.scale, max(1, round(site.trend.gain))
    process = source.label if len(site.lives) == 1 else f"{len(site.lives):,} processes"
    return Leak(
        *(grouping.key(site.group) if site.group < grouping.size else Key(SCATTERED)),
        growth=growth,
        error=growth / math.sqrt(samples),
        per_second=growth * 1e9 / (until * sum(life.length for life in site.lives)),
        samples=samples,
        path=call_path(profile, int(nodes[np.bincount(index, blocks.samples[held]).argmax()])),
        process=process,
        freed_at_end=until < 1 and float(np.mean(blocks.died[held] <= 1)) > 0.5,
    )


def _untraced(evidence: Evidence) -> tuple[Untraced, ...]:
    profile, found = evidence.profile, []
    lives, weights = lives_of(profile), profile.events.weights["samples"]
    for life in evidence.lives:
        source, rows = profile.sources[life.source], life.rows
        start = lives.start[rows]
        blocks = start, lives.end[rows], weights[rows].astype(np.int64)
        if growth := untraced_growth(source, life.period, *blocks, start[evidence.is_import[rows]]):
            found.append(
                (life.is_short, Untraced(source.label, growth, growth * 1e9 / life.length))
            )
    # One short-lived process is a helper. Several are workers that are replaced.
    are_workers = sum(is_short for is_short, _ in found) > 2
    kept = (each for is_short, each in found if are_workers or not is_short)
    return tuple(sorted(kept, key=lambda each: -each.growth))

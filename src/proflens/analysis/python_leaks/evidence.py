"""The blocks of each process, on the clock of its own life, and the sites they are charged to."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from proflens.analysis.grouping import Grouping, grouping_of
from proflens.analysis.leak_sites import own_location
from proflens.analysis.matching import match_texts
from proflens.analysis.moments import Period, window_of
from proflens.analysis.paths_kernel import innermost_visible
from proflens.analysis.python_leaks.trend import Blocks
from proflens.analysis.selection import Selection
from proflens.analysis.zones.frame_events import NUMBERING, frame_periods
from proflens.model.arrays import Integers, Mask
from proflens.model.levels import lives_of
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.samples import RUNNING

_IMPORT_SYSTEM = ("<frozen importlib._bootstrap>", "<frozen importlib._bootstrap_external>")
_COLLECTION = "garbage collection"
_SHORT_LIFE = 0.25


class Life(NamedTuple):
    """The selected part of one process's life."""

    source: int
    period: Period
    rows: Integers
    """All of its blocks."""
    is_short: bool
    """Beside the longest."""

    @property
    def length(self) -> int:
        return self.period.stop - self.period.start


def split_by(codes: NDArray[Any], rows: Integers) -> Iterator[tuple[int, Integers]]:
    """Each code that these rows have, with its rows in their order."""
    rows = rows[np.argsort(codes[rows], kind="stable")]
    found, firsts = np.unique(codes[rows], return_index=True)
    return zip(found.tolist(), np.split(rows, firsts[1:]), strict=False)


class Evidence:
    def __init__(self, profile: ProfileData, query: Query) -> None:
        self.profile, self._query = profile, query
        self.selection = Selection(profile, query.without("from_", "until", *NUMBERING))
        self.grouping: Grouping = grouping_of(self.selection)
        self.location = own_location(self.selection, profile.events.stack)
        codes = self.grouping.codes
        self.group = codes[self.location] if self.grouping.of_locations else codes
        lines = grouping_of(Selection(profile, query.only("group").measuring(None, "line")))
        self.line = self.group.astype(np.int64) * lines.size + lines.codes[self.location]
        self.lives = list(self._lives())

    @cached_property
    def is_import(self) -> Mask:
        """Allocated by importing a library. The user's own modules may do the real work."""
        locations, stacks = self.profile.locations, self.profile.stacks
        is_system = locations.file.is_any(*_IMPORT_SYSTEM)
        hidden = (locations.is_library & ~is_system).view(np.uint8)
        innermost = innermost_visible(stacks.parent, stacks.location, hidden)
        return is_system[innermost].take(self.profile.events.stack)

    @cached_property
    def blocks(self) -> Blocks:
        """One for each event."""
        events, lives = self.profile.events, lives_of(self.profile)
        origin, length = np.zeros(len(self.profile.sources)), np.ones(len(self.profile.sources))
        for life in self.lives:
            origin[life.source], length[life.source] = life.period.start, life.length
        born, died = (
            (times - origin[events.source]) / length[events.source] for times in lives[:2]
        )
        died[died >= 1] = np.inf
        scale = np.array([source.scale for source in self.profile.sources])[events.source]
        size = events.quantities["size"] / scale
        return Blocks(born, died, self.selection.weights, size, self._were_garbage())

    def candidates(self, life: Life) -> Integers:
        rows, blocks = life.rows, self.blocks
        is_in = (blocks.born[rows] < 1) & (blocks.died[rows] >= 0) & (blocks.samples[rows] > 0)
        return rows[is_in & ~self.is_import[rows]]

    def start_up(self, life: Life) -> float:
        """When nine tenths of the importing was done."""
        born = self.blocks.born[life.rows[self.is_import[life.rows]]]
        return float(np.clip(born[len(born) * 9 // 10], 0, 1)) if len(born) else 0

    def was_running(self, life: Life, since: float) -> bool:
        """Whether it is known to have worked for a good part of the rest of its life."""
        if "samples" not in (self.profile.parts or ()):
            return False
        samples = self.profile.part("samples")
        rest = Period(life.period.start + int(since * life.length), life.period.stop)
        events = samples.events
        is_work = (events.source == life.source) & events.categories["state"].is_any(RUNNING)
        cpu = events.weights["cpu"][is_work & rest.holds(samples.starts())].sum()
        return bool(5 * cpu > rest.stop - rest.start)

    def _lives(self) -> Iterator[Life]:
        profile, query = self.profile, self._query
        window, sources = window_of(profile, query), profile.sources
        is_chosen = np.ones(len(sources), np.bool_)
        for patterns in query.values_of("process"):
            is_chosen &= match_texts([source.label for source in sources], patterns)
        limits = [window] * len(sources)
        if query.only(*NUMBERING).filters:
            limits = list(frame_periods(profile, query))
        periods = {}
        for index in np.flatnonzero(is_chosen).tolist():
            source, limit = sources[index], limits[index]
            last = window.stop if source.end is None else source.end
            start, stop = (
                max(source.start, window.start, limit.start),
                min(last, window.stop, limit.stop),
            )
            if start < stop:
                periods[index] = Period(start, stop)
        longest = max((stop - start for start, stop in periods.values()), default=0)
        rows = dict(split_by(profile.events.source, np.arange(len(profile.events))))
        for index, period in periods.items():
            is_short = period.stop - period.start < _SHORT_LIFE * longest
            yield Life(index, period, rows.get(index, np.arange(0)), is_short)

    def _were_garbage(self) -> Mask:
        """Freed during a collection, which only the zones tell."""
        were_garbage = np.zeros(len(self.profile.events), np.bool_)
        if "zones" not in (self.profile.parts or ()):
            return were_garbage
        zones = self.profile.part("zones")
        name = zones.locations.name
        is_collection = np.array([text.startswith(_COLLECTION) for text in name.names])[name.codes]
        rows = np.flatnonzero(is_collection[zones.stacks.location][zones.events.stack])
        collections = dict(split_by(zones.events.source, rows))
        for life in self.lives:
            if (own := collections.get(life.source)) is not None:
                starts = zones.starts()[own]
                ends = np.sort(starts + zones.zone_tables().duration[own])
                freed = lives_of(self.profile).end[life.rows]
                begun = np.searchsorted(np.sort(starts), freed, "right")
                were_garbage[life.rows] = begun > np.searchsorted(ends, freed)
        return were_garbage

"""Turns the recording of a test's calls into values, each beside its limit."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from proflens.analysis.rank import ZoneRow
from proflens.analysis.repeated_calls import RepeatedCalls, growth
from proflens.analysis.rerooting import is_within, leads_to
from proflens.api.opening import open as open_profile
from proflens.api.profile import Profile
from proflens.cli.pytest_plugin.marker import Limits, ZoneLimit
from proflens.model.arrays import Mask
from proflens.model.errors import InputError, ProflensError
from proflens.model.profile import ProfileData
from proflens.model.tables import Category
from proflens.report import units
from proflens.report.views.top import Top

_FOLDER = Path(__file__).parent
_RUNNER = str(_FOLDER / "calling.py")
_HOUSEKEEPING = (str(_FOLDER / "gate.py"), "/_pytest/logging.py", "/_pytest/capture.py")
_HARMLESS = ("cut-stacks", "rounded-values")
_ROWS, _NOTABLE_SHARE = 5, 0.01
_CLEAR_ERRORS = 4
# A value over its limit fails in any case, so it takes less to say that the test is to blame.
_BLAMING_ERRORS = 2
# With no more error than either of these, a value near its limit is taken as it is.
_FINE_SHARE, _FINE_BYTES = 0.05, 128


class Reading(NamedTuple):
    name: str
    unit: str
    value: float
    error: float
    limit: int | None
    top: Callable[[], Top]

    @property
    def is_over(self) -> bool:
        return self.limit is not None and self.value > self.limit

    @property
    def is_clear(self) -> bool:
        """Whether it is too far from its limit for sampling to have put it on that side."""
        return self.limit is None or abs(self.value - self.limit) >= _CLEAR_ERRORS * self.error

    @property
    def is_conclusive(self) -> bool:
        limit = self.limit or 0
        is_fine = self.error <= max(_FINE_SHARE * limit, _FINE_BYTES)
        return self.is_clear or is_fine or self.value - limit >= _BLAMING_ERRORS * self.error

    def describe(self) -> str:
        text = f"{self.name}: {units.amount(self.value, self.unit)}"
        text += f" ± {units.amount(self.error, self.unit)}" if self.error else ""
        if self.limit is None:
            return text
        side = "over" if self.is_over else "within"
        side = side if self.is_conclusive else "too uncertain for"
        return f"{text}, {side} the limit of {units.amount(self.limit, self.unit)}"

    def rows(self) -> str:
        """Without the heading and the total, which `describe` gives."""
        text = self.top().to_text(shutil.get_terminal_size().columns - 1, problems=False)
        table = text.partition("\n\n")[2].partition("\n")[2]
        return table.replace("; -n 0 shows all", "").rstrip()


def read(path: str, kind: str, is_strict: bool = True) -> ProfileData:
    data = open_profile(path, kind=kind).data
    lost = [problem.message for problem in data.problems if problem.code not in _HARMLESS]
    if lost and is_strict:
        raise InputError(f"the recording lost data: {'; '.join(lost)}")
    return data


def memory_readings(
    heap: ProfileData, starts: Sequence[int], limits: Limits, origin: int
) -> list[Reading]:
    """`starts` has, for each round, the time of each of its calls and then of its end."""
    # The heap's clock ticks in microseconds.
    rounds = ((np.array(starts) - origin) // 1000 * 1000).reshape(-1, limits.repeat + 1)
    stacks, file, name = heap.stacks, heap.locations.file, heap.locations.name

    def through(is_marked: Mask) -> Mask:
        return is_within(stacks, is_marked[stacks.location])[heap.events.stack]

    is_foreign = through(
        _ends_with(file, "/_pytest/fixtures.py") | name.is_any("BaseGateway._thread_receiver")
    )
    is_runners = _ends_with(file, _RUNNER)[stacks.location][heap.events.stack]
    is_housekeeping = through(_ends_with(file, *_HOUSEKEEPING))
    calls = RepeatedCalls(heap, rounds[-1], ~(is_foreign | is_runners | is_housekeeping))
    # The housekeeping counts for a leak. It does not grow, but an object that the test keeps may
    # come from one of Python's free lists, and so be charged to whoever allocated it first.
    if not limits.warmup:
        # There was none before the first call to set against what follows the last.
        is_foreign |= is_housekeeping & (heap.starts() >= rounds[-1, -2])
    growths = [growth(heap, times[0], times[-1], ~is_foreign) for times in rounds]
    amounts = {
        # It is pytest that holds on to log records.
        "peak": calls.peak(~through(name.is_any("Logger.makeRecord"))),
        "allocated": calls.allocated(),
        "leak": min(growths, key=lambda amount: amount.value),
    }
    most = limits.memory
    return [
        Reading(what, "bytes", max(value, 0), error, most.get(what), partial(_top_lines, blocks))
        for what, (value, error, blocks) in amounts.items()
    ]


def zone_readings(data: ProfileData, repeat: int, limits: Sequence[ZoneLimit]) -> Iterator[Reading]:
    profile = Profile(data)
    rows = {row.name: row for row in profile.top(n=0).rows if isinstance(row, ZoneRow)}
    for zone, statistic, most in limits:
        if zone not in rows:
            ran = [repr(name) for name in rows if not name.startswith("garbage collection")]
            others = f"those that did include {', '.join(ran[:10])}" if ran else "none did"
            raise ProflensError(f"zone {zone!r} never ran in the measured calls; {others}")
        value = getattr(rows[zone], statistic) / (repeat if statistic == "total" else 1)
        top = partial(_top_zones, profile, zone)
        yield Reading(f"zone.{zone}.{statistic}", "nanoseconds", value, 0, most, top)


def _top_lines(blocks: ProfileData) -> Top:
    locations, stacks = blocks.locations, blocks.stacks
    is_plugin = _ends_with(locations.file, *map(str, _FOLDER.glob("*.py")))
    is_library = locations.is_library.copy()
    is_library[stacks.location[leads_to(stacks, is_plugin[stacks.location])]] = True
    blocks = replace(blocks, locations=replace(locations, is_library=is_library))
    rank = partial(Profile(blocks).where(mine=True).top, by="line")
    top = rank(n=_ROWS)
    return rank(n=max(1, sum(row.self >= _NOTABLE_SHARE * top.total for row in top.rows)))


def _top_zones(profile: Profile, zone: str) -> Top:
    return profile.where(zone=f"re:^{re.escape(zone)}$").top(n=_ROWS, sort="total")


def _ends_with(texts: Category, *endings: str) -> Mask:
    return texts.is_any(*(text for text in texts.names if text.endswith(endings)))

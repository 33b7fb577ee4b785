"""A Memthol dump that a running program keeps adding to."""

from pathlib import Path

from proflens.api.live.feeds import Feed, Stamp
from proflens.formats.memthol import INIT, parts_in
from proflens.formats.memthol.growing import GrowingDump
from proflens.model.profile import ProfileData


class DumpFeed(Feed):
    is_pipe = has_ended = False

    def __init__(self, folder: Path, is_read: bool) -> None:
        """If the dump `is_read` already, it is read again only once it changes."""
        self._folder = folder
        self._seen = self._stamps() if is_read else {}
        self._taken: dict[str, Stamp] = {}
        self._of_earlier_runs: dict[str, Stamp] = {}
        self._is_waiting = False
        self._dump = GrowingDump()

    def _stamps(self) -> dict[str, Stamp]:
        stamps = {path.name: Stamp.of(path) for path in parts_in(self._folder)}
        return {name: stamp for name, stamp in stamps.items() if stamp}

    def advance(self) -> bool:
        before, self._seen = self._seen, self._stamps()
        if before == self._seen and not self._is_waiting:
            return False
        if INIT in before and before[INIT] != self._seen.get(INIT):
            self._of_earlier_runs = before
        stamps = {
            name: stamp
            for name, stamp in self._seen.items()
            if self._of_earlier_runs.get(name) != stamp
        }
        if is_new := not self._taken.items() <= stamps.items():
            self._dump, self._taken = GrowingDump(), {}
        self._is_waiting = False
        for name in sorted(stamps.keys() - self._taken, key=lambda n: (n != INIT, len(n), n)):
            try:
                data = (self._folder / name).read_bytes()
            except FileNotFoundError:
                break
            if not self._dump.add(name, data, may_grow=stamps[name].is_fresh):
                self._is_waiting = True
                break
            self._taken[name], is_new = stamps[name], True
        return is_new

    def snapshot(self) -> ProfileData | None:
        return self._dump.snapshot()

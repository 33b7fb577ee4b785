"""Decodes the Despiker pipe in bounded memory."""

from dataclasses import replace

from proflens.analysis.zones.retention import thinned
from proflens.formats.tharsis import capture
from proflens.formats.tharsis.decoder import TharsisDecoder
from proflens.model import limits
from proflens.model.profile import ProfileData
from proflens.model.query import Query
from proflens.model.zones import Marks, Step, Thread

_FEWEST_EVENTS = 1000


class RetainingDecoder(TharsisDecoder):
    def __init__(self, framing: Query) -> None:
        super().__init__(capture=True)
        self._framing = framing
        self._limit = self._thins_at = max(limits.LIVE_EVENTS.value, _FEWEST_EVENTS)
        self._dropped = 0

    def feed(self, data: bytes) -> None:
        # An event takes at least two bytes, so the limit is never passed by much.
        for start in range(0, len(data), self._limit):
            super().feed(data[start : start + self._limit])
            if self._size() > self._thins_at:
                self._thin()

    def snapshot(self) -> ProfileData:
        return self._with_losses(super().snapshot())

    def finish(self) -> ProfileData:
        return self._with_losses(super().finish())

    def _thin(self) -> None:
        profile = super().snapshot()
        kept = thinned(profile, self._framing, sorted(self._recording.threads), self._limit)
        self._dropped += len(profile.events) - sum(each.count for each in kept.threads.values())
        kept.problems, self._recording = self._recording.problems, kept
        self._reader.move_to(kept)
        # Zones that are never left cannot be dropped, and must not make every piece cost this.
        self._thins_at = max(self._limit, self._size() * 5 // 4)

    def _size(self) -> int:
        builders = self._recording.threads.values()
        return sum(builder.count + len(builder.marks().entered) for builder in builders)

    def _with_losses(self, profile: ProfileData) -> ProfileData:
        if not self._dropped:
            return profile
        return replace(profile, details={**profile.details, "zones_dropped": self._dropped})


def capture_of(profile: ProfileData) -> bytes:
    """Without checkpoints, which after a dropped stretch would read as jumps of the clock."""

    def without_checkpoints(thread: Thread) -> Thread:
        log, entered, depth = thread.marks
        stays = log.step != Step.CHECKPOINT
        return thread._replace(marks=Marks(log.take(stays), entered[stays], depth[stays]))

    zones = profile.zone_tables()
    threads = tuple(map(without_checkpoints, zones.threads))
    return capture.write(replace(profile, zones=zones._replace(threads=threads)))

"""Turns the bytes of a raw stream or of the pipe, given in pieces of any size, into a profile."""

from proflens.formats.tharsis.capture import CaptureReader
from proflens.formats.tharsis.thread import ThreadReader
from proflens.model.profile import ProfileData
from proflens.model.zone_recording import ZoneRecording
from proflens.wire.tharsis import TICK


class TharsisDecoder:
    """Call `feed` as bytes arrive, `snapshot` for the profile so far, and `finish` at the end."""

    def __init__(self, capture: bool = False) -> None:
        """`capture` is for the chunks of the Despiker pipe; without it, the input is one thread."""
        self._format = "despiker" if capture else "tharsis"
        self._recording = ZoneRecording(TICK)
        self._reader = (
            CaptureReader(self._recording) if capture else ThreadReader(self._recording, 0)
        )

    def feed(self, data: bytes) -> None:
        self._reader.feed(data)

    def snapshot(self) -> ProfileData:
        """Open zones end at the last event so far. Later input does not change it."""
        return self._recording.profile(self._format, self._reader.details(), final=False)

    def finish(self) -> ProfileData:
        self._reader.finish()
        return self._recording.profile(self._format, self._reader.details())

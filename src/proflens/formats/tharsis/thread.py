"""Reads one thread's raw stream, a piece at a time, and says what was wrong with it."""

from collections.abc import Callable

import numpy as np

from proflens.formats.tharsis.decoder_kernel import EventDecoder
from proflens.formats.tharsis.faults import SKIPPED, check_ending
from proflens.model.zone_recording import ZoneRecording

# Real streams spend 12 to 17 bytes on a zone. Guessing low only costs a copy.
_BYTES_PER_ZONE = 9
_MOST_EXPECTED = 1 << 27


class ThreadReader:
    """Positions count the bytes of this thread's stream. `locate` makes them offsets in a file."""

    def __init__(
        self,
        recording: ZoneRecording,
        thread: int,
        expected_bytes: int = 0,
        locate: Callable[[int], int] = int,
        label: str = "",
    ) -> None:
        self._problems, self._locate, self._label = recording.problems, locate, label
        expected_zones = min(expected_bytes // _BYTES_PER_ZONE, _MOST_EXPECTED)
        self._zones = recording.thread(thread, expected_zones)
        self._decoder = EventDecoder(recording, self._zones, self._skipped)
        self._thread, self._earlier_events = thread, 0
        self._unread = b""
        self.position = 0
        """Of the first byte that is not decoded."""
        self._left_out = 0
        self._left_out_zeros = 0

    def details(self) -> dict[str, int]:
        return {"events": self._earlier_events + self._decoder.events}

    def move_to(self, recording: ZoneRecording) -> None:
        self._earlier_events += self._decoder.events
        self._zones = recording.thread(self._thread)
        self._decoder = EventDecoder(recording, self._zones, self._skipped)

    @property
    def is_stuck(self) -> bool:
        """Whether it has met an invalid event, and now only counts the bytes it is given."""
        return self._left_out > 0

    @property
    def is_damaged(self) -> bool:
        return self._decoder.is_invalid and self._left_out > self._left_out_zeros

    def feed(self, piece: bytes | memoryview, is_last: bool = False) -> None:
        if self.is_stuck:
            self._leave_out(piece)
            return
        data = np.frombuffer(self._unread + piece if self._unread else piece, np.uint8)
        used = self._decoder.decode(data, is_last)
        self.position += used
        self._unread = b""
        if self._decoder.is_invalid:
            self._leave_out(data[used:].data)
        else:
            self._unread = data[used:].tobytes()

    def resume_at(self, position: int) -> None:
        """Goes on from a place where no zone is open. Those that were end at the last event."""
        self._report_invalid(position - self.position, "and the zones open then end there")
        self._zones.leave_all()
        self._left_out = self._left_out_zeros = 0
        self.position = position

    def finish(self, is_cut: bool = False) -> None:
        """`is_cut` says that the caller reports a cut itself."""
        self.feed(b"", is_last=True)
        self._leave_out(self._unread)
        if self.is_damaged:
            self._report_invalid(self._left_out, "and everything before it was read")
            return
        if self._left_out > self._left_out_zeros:
            if not is_cut:
                self._report("truncated", "the stream ends inside an event, which was left out")
            return
        if self._left_out:
            message = f"{self._left_out:,} zero bytes after the last event were ignored"
            self._report("trailing-zeros", f"{message}, as when a whole buffer is saved")
        if not is_cut:
            check_ending(self._decoder.unnamed_ending(), self._problems, self._label)

    def _leave_out(self, piece: bytes | memoryview) -> None:
        self._left_out += len(piece)
        # Counting stops at the first byte that is not zero, as the answer is known by then.
        if self._left_out_zeros + len(piece) == self._left_out and not any(piece[:16]):
            self._left_out_zeros += bytes(piece).count(0)

    def _report_invalid(self, lost: int, outcome: str) -> None:
        self._report(
            "damaged", f"an invalid event: {lost:,} bytes from it on were left out, {outcome}"
        )

    def _skipped(self, code: str, position: int) -> None:
        self._report(code, SKIPPED[code], position)

    def _report(self, code: str, message: str, ahead: int = 0) -> None:
        self._problems.add(code, self._label + message, self._locate(self.position + ahead))

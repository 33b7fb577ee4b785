"""The raw stream of one thread."""

from proflens.formats.stream import Stream
from proflens.formats.tharsis.encoding import encode, only_thread
from proflens.formats.tharsis.thread import ThreadReader
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData
from proflens.model.zone_recording import ZoneRecording


def add_threads(recording: ZoneRecording, stream: Stream, label: str) -> dict[str, int]:
    thread = recording.next_thread()
    reader = ThreadReader(recording, thread, stream.expected_bytes, label=label)
    for piece in stream:
        reader.feed(piece)
    reader.finish()
    if reader.is_damaged and not reader.position:
        raise InputError("not a Tharsis.prof stream: its first event is invalid")
    return reader.details()


def write(profile: ProfileData) -> bytes:
    return encode(profile, [only_thread(profile)])[0]

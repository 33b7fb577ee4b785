"""proflens's own recordings of Python programs."""

from proflens.formats.options import ReadOptions
from proflens.formats.recording.decoder import RecordingDecoder
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    decoder = RecordingDecoder()
    for piece in stream:
        decoder.feed(piece)
    return decoder.finish()

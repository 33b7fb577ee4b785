"""OCaml memtrace traces, versions 1 to 3."""

from proflens.formats.memtrace.decoder import MemtraceDecoder
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    decoder = MemtraceDecoder(stream.expected_bytes)
    for piece in stream:
        decoder.feed(piece)
    return decoder.finish()


def write(profile: ProfileData) -> bytes:
    from proflens.formats.memtrace.encoding import encode

    return encode(profile)

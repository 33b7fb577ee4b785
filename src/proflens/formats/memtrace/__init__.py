"""OCaml memtrace traces, versions 1 to 3."""

from proflens.formats.memtrace.packets import MAGIC
from proflens.formats.stream import Stream
from proflens.model.profile import ProfileData


def recognise(head: bytes) -> bool:
    return head.startswith(MAGIC)


def read(stream: Stream) -> ProfileData:
    from proflens.formats.memtrace.decoder import MemtraceDecoder

    decoder = MemtraceDecoder(stream.expected_bytes)
    for piece in stream:
        decoder.feed(piece)
    return decoder.finish()

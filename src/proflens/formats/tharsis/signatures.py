"""Recognises streams by their first events, as they have no header."""

import re

from proflens.wire.tharsis import MOST_THREADS, Kind

_KINDS = "|".join(kind.name for kind in Kind).encode()
CSV_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:[^\r\n\d]*[\r\n]+\s*)??"  # perhaps a heading
    rb'"?(?:%b)"?(?P<delimiter>[,;\t])(?P<space> *)"?\d+"? *(?:(?P=delimiter)|[\r\n])' % _KINDS
)
# So many zones and variables with their names are no accident, whatever follows them.
_CONVINCING = 3


def is_csv(head: bytes) -> bool:
    return bool(CSV_START.match(head))


def is_stream(head: bytes) -> bool:
    if not head or head[0] & 31 not in (Kind.Checkpoint, Kind.ZoneStart, Kind.Variable):
        return False
    from proflens.formats.tharsis.decoder_kernel import EventDecoder
    from proflens.model.zone_recording import ZoneRecording

    recording, strays = ZoneRecording(), []
    decoder = EventDecoder(recording, recording.thread(0), lambda code, _: strays.append(code))
    used = decoder.decode(head, False)
    is_clean = not strays and not (decoder.is_invalid and any(head[used:]))
    is_idle = head[0] == Kind.Checkpoint and decoder.events > 1
    return decoder.names >= _CONVINCING or (is_clean and (decoder.names > 0 or is_idle))


def is_capture(head: bytes) -> bool:
    """A chunk may hold a single event, so the first thread's chunks are judged together."""
    payload, position = b"", 0
    while position + 8 <= len(head):
        thread, size = (
            int.from_bytes(head[at : at + 4], "little") for at in (position, position + 4)
        )
        if thread >= MOST_THREADS or not size:
            break
        if head[position : position + 4] == head[:4]:
            payload += head[position + 8 : position + 8 + size]
        position += 8 + size
    return is_stream(payload)

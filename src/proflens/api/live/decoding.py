"""Decodes an input of which not even the format is known yet."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from proflens.formats.recording.decoder import RecordingDecoder
from proflens.formats.registry import FORMATS, HEAD_BYTES
from proflens.formats.stream import is_compressed
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData

FOLLOWED = {f.name: f.decoder for f in FORMATS if f.decoder}
_MAGIC_BYTES = 4


class Decoder(Protocol):
    def feed(self, data: bytes) -> None: ...
    def snapshot(self) -> ProfileData: ...
    def finish(self) -> ProfileData: ...


def decoder_for(format_name: str) -> Decoder:
    decoder: Decoder = FOLLOWED[format_name]()
    return decoder


def followed_format(head: bytes, name: str, input_format: str | None) -> str | None:
    """The format of an input that starts so, if it is one that can be followed."""
    if len(head) < _MAGIC_BYTES or is_compressed(head):
        return None
    found = input_format or next((f.name for f in FORMATS if f.recognise(head)), None)
    if not found and len(head) >= HEAD_BYTES:
        found = next((f.name for f in FORMATS if f.is_name(name)), None)
    return found if found in FOLLOWED else None


class Decoding:
    def __init__(
        self, name: str, input_format: str | None, start: Callable[[str], Decoder] = decoder_for
    ) -> None:
        self._name, self._input_format, self._start = name, input_format, start
        self.decoder: Decoder | None = None
        self.undecoded = b""
        """All of the input, for as long as there is no decoder."""

    @property
    def is_other(self) -> bool:
        """Whether it is known to be something that must be read whole."""
        return len(self.undecoded) >= HEAD_BYTES or is_compressed(self.undecoded)

    @property
    def recording(self) -> RecordingDecoder | None:
        """Of the formats that are followed, only a recording says when it is over."""
        return self.decoder if isinstance(self.decoder, RecordingDecoder) else None

    def feed(self, data: bytes) -> None:
        if not self.decoder:
            self.undecoded += data
            found = followed_format(self.undecoded[:HEAD_BYTES], self._name, self._input_format)
            if not found:
                return
            self.decoder, data, self.undecoded = self._start(found), self.undecoded, b""
        self.decoder.feed(data)

    def snapshot(self) -> ProfileData | None:
        if self.decoder:
            with suppress(InputError):  # The first packet is not whole yet.
                return self.decoder.snapshot()
        return None

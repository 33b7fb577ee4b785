from typing import Any, TypeAlias

from cython.cimports.proflens.wire.buffer import Buffer
from cython.cimports.proflens.wire.zone_stream import Stream

from proflens.recording.tracks_kernel import ZoneRecorder as ZoneRecorder

class Track:
    stream: Stream
    doubles: Buffer
    open: Buffer
    key: int
    number: int
    is_lent: bool

Name: TypeAlias = Any
Names: TypeAlias = list[Any]
TrackPointer: TypeAlias = Track
Tracks: TypeAlias = list[Track]

"""The packet header, and the trace-info event that opens a trace."""

import struct
from typing import NamedTuple

from proflens.model.errors import InputError
from proflens.wire.memtrace import HEADER_V2, MAGIC

NEWEST_VERSION = 3

_VERSION = struct.Struct("<28xH")
_HEADER_V3 = struct.Struct("<4sIQQ4xHQHHHqQQ")
_INFO = struct.Struct("<IdB")
# Below this, byte estimates would overflow.
_LOWEST_RATE = 1e-18


class Damage(Exception):
    """A fault past which the decoder's state cannot be trusted."""

    def __init__(self, reason: str, offset: int, code: str = "damaged") -> None:
        super().__init__(reason)
        self.offset = offset
        self.code = code


class Header(NamedTuple):
    magic: bytes
    size_in_bits: int
    time_begin: int
    time_end: int
    version: int
    pid: int
    domain: int
    verifier_bucket: int
    verifier_successor: int
    verifier_code: int
    id_begin: int
    id_end: int


class TraceInfo(NamedTuple):
    format_version: int
    sample_rate: float
    word_size: int
    executable: str
    host: str
    runtime_parameters: str
    pid: int
    context: str


def read_version(data: memoryview) -> int | None:
    """The version of the trace that `data` starts, or None if there is too little to tell."""
    if not MAGIC.startswith(data[:4]):
        raise InputError("not a memtrace trace")
    if len(data) < _VERSION.size:
        return None
    version: int = _VERSION.unpack_from(data)[0]
    if not 1 <= version <= NEWEST_VERSION:
        raise InputError(
            f"memtrace version {version} is not supported (only 1 to {NEWEST_VERSION} are)"
        )
    return version


def header_size(version: int) -> int:
    return (_HEADER_V3 if version >= 3 else HEADER_V2).size


def read_header(data: memoryview, position: int, version: int) -> Header:
    if version >= 3:
        return Header._make(_HEADER_V3.unpack_from(data, position))
    fields = HEADER_V2.unpack_from(data, position)
    return Header._make((*fields[:6], 0, *fields[6:]))


def read_trace_info(body: bytes, version: int) -> TraceInfo:
    try:
        word, sample_rate, word_size = _INFO.unpack_from(body)
        *texts, rest = body[_INFO.size :].split(b"\0", 3)
        executable, host, parameters = (text.decode(errors="replace") for text in texts)
        (pid,) = struct.unpack_from("<Q", rest)
    except (struct.error, ValueError):
        raise InputError("the trace's first packet is damaged") from None
    if word >> 25 != 0:
        raise InputError("the start of the trace is missing")
    if not _LOWEST_RATE <= sample_rate <= 1 or word_size not in (32, 64):
        raise InputError(
            f"the trace's first packet is damaged: sample rate {sample_rate:g}, "
            f"word size {word_size}"
        )
    context = rest[8:].partition(b"\0")[0].decode(errors="replace")
    return TraceInfo(version, sample_rate, word_size, executable, host, parameters, pid, context)

"""Memtrace version 2: its numbers, and what is written once for a trace."""

import struct
from typing import NamedTuple

MAGIC = b"\xc1\x1f\xfc\xc1"
HEADER_V2 = struct.Struct("<4sIQQ4xHQHHqQQ")
NO_VERIFIER = 0xFFFF
HEAPS = ("minor", "major", "external")
LARGEST_BODY = 32768 - HEADER_V2.size
"""Of a packet. memtrace's own reader has no room for more."""
MOST_LINE, MOST_COLUMN, MOST_END_COLUMN = 0xFFFFF, 0xFF, 0x3FF


class Unwritable(ValueError):
    """Something that the format cannot hold."""


class Process(NamedTuple):
    sample_rate: float
    word_size: int
    """In bits."""
    executable: str = ""
    host: str = ""
    runtime_parameters: str = ""
    pid: int = 0
    context: str = ""


class Frame(NamedTuple):
    function: str
    file: str
    line: int
    column: int
    end_column: int


def trace_info(process: Process) -> bytes:
    """The event that opens a trace, without its first word."""
    if process.word_size not in (32, 64):
        raise Unwritable(f"a word has 32 or 64 bits, not {process.word_size}")
    texts = (process.executable, process.host, process.runtime_parameters)
    info = b"".join(
        (
            struct.pack("<dB", process.sample_rate, process.word_size),
            *(encoded(text) + b"\0" for text in texts),
            struct.pack("<Q", process.pid),
            encoded(process.context) + b"\0",
        )
    )
    if 4 + len(info) > LARGEST_BODY:
        raise Unwritable("the program's name and context are too long for a packet")
    return info


def encoded(text: str) -> bytes:
    return text.replace("\0", "\ufffd").encode(errors="replace")

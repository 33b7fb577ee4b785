"""Recordings put together by hand, from the container's layout."""

import json
import struct
import zlib

from proflens.wire.container import BLOCK, HEADER, MAGIC, MARKER, SECTION, Section
from support.profiles import read
from support.zones import Recorder

MS = 1_000_000


def split(data):
    """The header, and each block as (key, number, [(kind, subject, content)])."""
    at, blocks = HEADER.size, []
    while at < len(data):
        _, _, size, number, key = BLOCK.unpack_from(data, at)
        at, stop, sections = at + BLOCK.size, at + BLOCK.size + size, []
        while at < stop:
            kind, subject, length = SECTION.unpack_from(data, at)
            at += SECTION.size + length
            sections.append((kind, subject, data[at - length : at]))
        blocks.append((key, number, sections))
    return data[: HEADER.size], blocks


def joined(header, blocks):
    pieces = [header]
    for key, number, sections in blocks:
        body = b"".join(SECTION.pack(kind, subject, len(c)) + c for kind, subject, c in sections)
        checked = struct.pack("<IIQ", len(body), number, key) + body
        pieces.append(MARKER + struct.pack("<I", zlib.adler32(checked)) + checked)
    return b"".join(pieces)


class Process:
    """With samples and zones. Times are milliseconds."""

    def __init__(self, pid, thread="MainThread"):
        self.pid, self.end, self.tracks = pid, 0, {}
        self.sections = [(Section.THREAD_NAME, 1, thread.encode())]
        self._places = self._labels = 0

    def frames(self, start, *lengths, track="", name="frame", pause=10):
        recorder = self.tracks[track] = Recorder().wait(start * 10_000)
        for length in lengths:
            recorder.enter(name).zone("work", length * 10_000).leave().wait(pause * 10_000)
        self.end = max(self.end, recorder.now // 10_000)
        return self

    def sample(self, time, name, *zones, line=1, columns=(1, 9), waits=0, thread=1):
        """`waits` makes it a run of that many waiting samples, 1 ms apart."""
        self._places += 1
        self._labels += bool(zones)
        place = struct.pack("<7I", line, line, line, *columns, len(name.encode()), 6)
        place += name.encode()
        path = b"".join(bytes([3, len(zone)]) + zone for zone in map(str.encode, zones))
        count, label = waits or 1, self._labels * bool(zones)
        amounts = round(time * MS), count * MS, MS * (not waits), count
        self.sections += [
            (Section.PLACES, Section.SAMPLES, place + b"app.py"),
            (Section.LABELS, Section.SAMPLES, (struct.pack("<I", len(path)) + path) * bool(zones)),
            (Section.NODES, 0, struct.pack("<ii", self._places, 0)),
            (Section.SAMPLES, 0, struct.pack("<qqqiiii", *amounts, thread, self._places, label)),
        ]
        self.end = max(self.end, int(time) + count)
        return self

    def block(self):
        about = {"pid": self.pid, "parent": 1, "program": "app.py", "python": "3.12.0", "start": 0}
        about |= {"heap_interval": None, "cpu_period": MS, "zones": True}
        sections = [(Section.PROCESS, 0, json.dumps(about).encode()), *self.sections]
        for number, (name, recorder) in enumerate(self.tracks.items()):
            sections.append((Section.TRACK_NAME, number, struct.pack("<I", 1) + name.encode()))
            sections.append((Section.ZONES, number, bytes(recorder.data)))
        return self.pid, 0, [*sections, (Section.STATE, 0, struct.pack("<qq", self.end * MS, 1))]


def recording(*processes, **options):
    return read(joined(HEADER.pack(MAGIC, 1, 0, 0), [p.block() for p in processes]), **options)

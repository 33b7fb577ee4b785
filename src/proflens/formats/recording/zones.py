"""The zones of a recording: a Tharsis.prof stream for each thread and task."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from proflens.formats.recording.owners import in_process, thread_namer
from proflens.formats.recording.process import Process, require
from proflens.formats.tharsis.thread import ThreadReader
from proflens.formats.thread_names import distinct_names
from proflens.model import limits
from proflens.model.profile import ProfileData
from proflens.model.tables import Source
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import Step, text_of
from proflens.wire.container import Section
from proflens.wire.tharsis import TICK

_DOUBLE = np.dtype("<i8")


def read_part(processes: Sequence[Process], sources: tuple[Source, ...]) -> ProfileData:
    recording = ZoneRecording(TICK, limits.TRACKS)
    tracks: list[tuple[int, int]] = []  # process, and its number for the track
    for index, (process, source) in enumerate(zip(processes, sources, strict=True)):
        recording.full_names |= process.long_names
        own_tracks = process.subjects(Section.ZONES)
        for track, name in zip(own_tracks, _names(process, own_tracks), strict=True):
            recording.thread_names[len(tracks)] = in_process(name, source.label, processes)
            _read_track(recording, len(tracks), process, track)
            tracks.append((index, track))
    if not tracks:
        recording.thread_names[0] = "MainThread"
    profile = recording.profile("", {})
    threads = profile.zone_tables().threads
    source_of = np.zeros(len(profile.events), np.int32)
    for (index, track), thread in zip(tracks, threads, strict=False):
        if index:
            source_of[thread.rows] = index
        log = thread.marks.log
        doubles = processes[index].records(Section.DOUBLES, _DOUBLE, track)
        rows = np.flatnonzero(log.step == Step.FLOAT)
        require(len(rows) == len(doubles), "variables")
        log.step[rows], log.bits[rows] = Step.DOUBLE, doubles
    owned = (t._replace(source=index) for t, (index, _) in zip(threads, tracks, strict=False))
    return replace(
        profile,
        events=replace(profile.events, source=source_of),
        sources=sources,
        metrics=tuple(
            m._replace(groupings=(*(m.groupings or ()), "process")) for m in profile.metrics
        ),
        zones=profile.zone_tables()._replace(threads=tuple(owned) or threads),
    )


def _read_track(recording: ZoneRecording, number: int, process: Process, track: int) -> None:
    """The zones that were open when the process was last heard of end then."""
    pieces = process.pieces(Section.ZONES, track)
    reader = ThreadReader(recording, number, sum(map(len, pieces)))
    for piece in pieces:
        reader.feed(piece)
    reader.finish(is_cut=True)
    zones = recording.threads[number]
    if zones.depth:
        zones.last_time = max(zones.last_time, process.time // TICK * TICK)
        zones.leave_all()


def _names(process: Process, tracks: list[int]) -> list[str]:
    name_of, names = thread_namer(process), []
    for track in tracks:
        content = process.content(Section.TRACK_NAME, track)
        names.append(text_of(content[4:]) or name_of(int.from_bytes(content[:4], "little")))
    return distinct_names(names, tracks)

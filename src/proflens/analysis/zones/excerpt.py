"""The selected zones as a profile of their own, to be written out."""

import numpy as np

from proflens.analysis.selection import Selection
from proflens.analysis.zones.frame_times import chosen_threads
from proflens.analysis.zones.framing import FRAMING
from proflens.analysis.zones.windows import WINDOWING
from proflens.model import limits
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.zone_log import log_of
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import FIRST_NAME, Step


def zone_excerpt(selection: Selection) -> ProfileData:
    """Zones keep their real times, so one that is left out gives its time to the one around it."""
    profile, query = selection.profile, selection.query
    zones = profile.zone_tables()
    if not query.filters:
        return profile
    if not (threads := chosen_threads(profile, query)):
        raise QueryError("no thread passes the filters")
    recording = ZoneRecording(limit=limits.TRACKS)
    for name in zones.variable_names[FIRST_NAME:]:
        recording.variable_names.code_of(name)
    code_of = np.arange(len(zones.zone_names), dtype=np.int32)
    before, after = profile.locations.name, selection.locations.name
    for location, name in enumerate(zones.zone_names[FIRST_NAME:], FIRST_NAME):
        is_renamed = after.text(location) != before.text(location)
        name = after.text(location).encode(errors="replace") if is_renamed else name
        code_of[location] = recording.zone_names.code_of(name)
    is_kept = Selection(profile, query.measuring("count")).passes
    is_whole = not query.without("thread", "process", "group", *FRAMING).filters
    has_zone_filters = bool(
        query.without("thread", "process", "group", *FRAMING, *WINDOWING).filters
    )
    for index in threads:
        thread = zones.threads[index]
        window = selection.windows[index] if selection.windows else None
        # An open zone ends at the last event, so it needs an end of its own if that is gone.
        if has_zone_filters or (window and window.stop <= thread.last_time):
            thread = thread._replace(open_rows=thread.open_rows[:0])
        log, row = log_of(profile, thread, is_kept)
        log.name[row >= 0] = code_of[log.name[row >= 0]]
        # A checkpoint repeats the time of the event before it, which may be gone.
        stays = (log.step != Step.CHECKPOINT) | is_whole
        if window:
            marks = np.flatnonzero(row < 0)
            stays[np.delete(marks, window.marks)] = False
            np.clip(log.time, window.start, window.stop, out=log.time)
        recording.thread_names[index] = thread.name
        recording.thread(index).add(log.take(stays))
    return recording.profile(profile.format, {})

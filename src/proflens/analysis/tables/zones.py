"""The tables of frames and variables. The filters of threads and of time apply to them."""

import numpy as np

from proflens.analysis.tables.selected import Selected
from proflens.analysis.zones.frame_times import chosen_threads
from proflens.analysis.zones.framing import frames_of
from proflens.model.arrays import Indices, Integers
from proflens.model.columns import Columns
from proflens.model.tables import Category
from proflens.model.zones import Log, text_of


def frames(selected: Selected) -> Columns:
    profile, windows = selected.profile, selected.selection.windows
    threads, framed = chosen_threads(profile, selected.query), frames_of(profile, selected.query)
    numbers: list[Integers] = [np.empty(0, np.int64)]
    rows: list[Indices] = [np.empty(0, np.int32)]
    for index in threads:
        row = framed[index].row
        first, stop = windows[index][2:4] if windows else (0, len(profile.events))
        numbers.append(np.flatnonzero((row >= first) & (row < stop)))
        rows.append(row[numbers[-1]])
    row = np.concatenate(rows)
    start, duration = profile.starts()[row], profile.zone_tables().duration[row]
    return {
        "frame": np.concatenate(numbers),
        "start_time": start,
        "end_time": start + duration,
        "duration": duration,
        **_owners(selected, threads, list(map(len, rows[1:]))),
    }


def variables(selected: Selected) -> Columns:
    zones, windows = selected.profile.zone_tables(), selected.selection.windows
    threads, logs = chosen_threads(selected.profile, selected.query), []
    for index in threads:
        log = zones.threads[index].marks.log.take(windows[index].marks if windows else slice(None))
        logs.append(log.take(log.is_variable()))
    joined = Log._make(map(np.concatenate, zip(Log.empty(0), *logs, strict=True)))
    return {
        "name": Category(joined.name, list(map(text_of, zones.variable_names))),
        "timestamp": joined.time,
        "value": joined.values(),
        **_owners(selected, threads, [len(log.time) for log in logs]),
    }


def _owners(selected: Selected, chosen: list[int], lengths: list[int]) -> Columns:
    threads = selected.profile.zone_tables().threads
    thread = np.repeat(np.array(chosen, np.int32), np.array(lengths, np.int64))
    source = np.array([each.source for each in threads], np.int32)[thread]
    return {
        "thread": Category(thread, [each.name for each in threads]),
        "process": selected.processes(source),
        "source": source,
    }

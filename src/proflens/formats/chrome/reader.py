"""Reads a trace's slices as zones, and its counters as variables."""

import dataclasses
import re
from collections import Counter
from typing import Any

import msgspec
import numpy as np

from proflens.formats import json_records
from proflens.formats.json_kernel import ABSENT, AS_POSITION, AS_TEXT
from proflens.formats.json_records import NOTHING, Records, Values, text_of
from proflens.formats.options import ReadOptions
from proflens.formats.slices import NO_DURATION, Nester, since, zone_codes
from proflens.formats.stream import Stream
from proflens.formats.thread_names import distinct_names
from proflens.model import limits
from proflens.model.arrays import Integers, number_rows
from proflens.model.errors import InputError
from proflens.model.problems import ProblemLog
from proflens.model.profile import ProfileData
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import Log, Step

_WHAT = "a Chrome trace"
_NANOSECONDS = 3  # the power of ten from the file's microseconds
_EVENT = {"ts": _NANOSECONDS, "dur": _NANOSECONDS, "args": AS_POSITION} | dict.fromkeys(
    ("ph", "name", "pid", "tid", "id"), AS_TEXT
)
_READ = ("X", "B", "E", "C", "M")
_ASYNC_BEGINS = ("b", "S")
_YEAR_2001 = 10**18


class _Document(msgspec.Struct, rename="camel"):
    trace_events: msgspec.Raw = NOTHING


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    recording = ZoneRecording()
    problems = recording.problems
    events = _events(stream.read_all(), problems)
    phase, names = events.values("ph"), events.values("name")
    is_whole = phase.is_any("X")
    is_sound = (events["ts"] != ABSENT) & (~is_whole | (events["dur"] >= 0))
    is_slice, is_counter = phase.is_any("X", "B", "E"), phase.is_any("C")
    unsound = np.count_nonzero((is_slice | is_counter) & ~is_sound | phase.is_any(None))
    message = "an event lacks a valid kind, time or duration, and was left out"
    problems.add("damaged", message, count=unsound)
    message = "an asynchronous slice belongs to no thread's stack, and was not read"
    problems.add("async-slices", message, count=np.count_nonzero(phase.is_any(*_ASYNC_BEGINS)))

    rows = np.flatnonzero(is_slice & is_sound)
    steps = np.where(phase.is_any("E")[rows], np.uint8(Step.LEAVE), np.uint8(Step.ENTER))
    texts = [None if name in (None, "") else text_of(name) for name in names.distinct]
    codes = zone_codes(recording, texts, names.codes[rows])
    log = Log(steps, events["ts"][rows], codes, np.zeros(len(rows), np.int64))
    if is_counter.any():
        counted, variables = _counters(events, np.flatnonzero(is_counter & is_sound), recording)
        rows = np.concatenate([rows, counted])
        log = Log._make(np.concatenate([log[column], variables[column]]) for column in range(4))
    duration = np.where(is_whole[rows], events["dur"][rows], NO_DURATION)
    origin = int(log.time.min()) if len(rows) else 0
    log = log._replace(time=since(origin, log.time, duration))

    nester = Nester(recording.zone_names.count, problems)
    for number, (name, own) in enumerate(_threads(events, rows, phase, names)):
        recording.thread_names[number] = name
        recording.thread(number).add(nester.nested(log.take(own), duration[own]))
    profile = recording.profile("chrome", _details(phase))
    return dataclasses.replace(profile, clock_origin=origin if origin > _YEAR_2001 else None)


def _events(data: memoryview, problems: ProblemLog) -> Records:
    if re.match(rb"(\xef\xbb\xbf)?\s*\[", data):
        return Records(json_records.decode_whole(data, msgspec.Raw, _WHAT, 1, problems), _EVENT)
    array = json_records.decode_whole(data, _Document, _WHAT, 2, problems).trace_events
    if bytes(memoryview(array)[:1]) != b"[":
        raise InputError(f'not {_WHAT}, or too little of one: it has no list of "traceEvents"')
    return Records(array, _EVENT)


def _details(phase: Values) -> dict[str, Any]:
    unread = Counter[str]()
    for kind, count in zip(phase.distinct, np.bincount(phase.codes).tolist(), strict=True):
        if kind is not None and kind not in _READ:
            unread[text_of(kind)] += count
    return {"unread_events": dict(unread)} if unread else {}


def _counters(events: Records, rows: Integers, recording: ZoneRecording) -> tuple[Integers, Log]:
    """A step for each series of these events, and the row that it came from."""
    rows, series, values = events.members("args", rows)
    numbers = np.array([_number(value) for value in values.distinct], np.float64)[values.codes]
    is_number = ~np.isnan(numbers)
    message = "a counter's value is not a number, and was left out"
    recording.problems.add("no-value", message, count=len(rows) - np.count_nonzero(is_number))
    rows, keys, numbers = rows[is_number], series.codes[is_number], numbers[is_number]
    names, ids = events.values("name"), events.values("id")
    variable, examples = number_rows(names.codes[rows], ids.codes[rows], keys)
    counters = [
        names.text(row) + (f"[{ids.text(row)}]" if ids.text(row) else "")
        for row in rows[examples].tolist()
    ]
    series_count = Counter(counters)
    texts = [
        f"{counter}.{series.distinct[key]}" if series_count[counter] > 1 else counter
        for counter, key in zip(counters, keys[examples].tolist(), strict=True)
    ]
    codes = np.array([recording.variable_names.code_of(text.encode()) for text in texts], np.int32)
    steps = np.full(len(rows), Step.DOUBLE, np.uint8)
    return rows, Log(steps, events["ts"][rows], codes[variable], numbers.view(np.int64))


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _threads(
    events: Records, rows: Integers, phase: Values, names: Values
) -> list[tuple[str, Integers]]:
    """Each thread's name and its share of `rows`, in the file's order; the first seen first."""
    pid, tid = events.values("pid").as_category(), events.values("tid").as_category()
    key = pid.codes[rows].astype(np.int64) * len(tid.names) + tid.codes[rows]
    order = np.lexsort((rows, key))
    bounds = np.flatnonzero(np.diff(key[order], prepend=-1))
    limits.THREADS.check(len(bounds))
    shares = sorted(np.split(order, bounds)[1:], key=lambda own: int(rows[own[0]]))
    ids = [(pid.text(rows[own[0]]), tid.text(rows[own[0]])) for own in shares]

    given: dict[tuple[str, str | None], str] = {}
    is_naming = phase.is_any("M") & names.is_any("process_name", "thread_name")
    naming, keys, values = events.members("args", np.flatnonzero(is_naming))
    for member in np.flatnonzero(keys.is_any("name")).tolist():
        row = naming.item(member)
        thread = tid.text(row) if names.text(row) == "thread_name" else None
        given[pid.text(row), thread] = values.text(member)
    labels = [given.get(each) or f"thread {each[1] or 0}" for each in ids]
    if len({process for process, _ in ids}) > 1:
        processes = [given.get((process, None)) or f"process {process}" for process, _ in ids]
        labels = list(map(": ".join, zip(processes, labels, strict=True)))
    return list(zip(distinct_names(labels, list(map("/".join, ids))), shares, strict=True))

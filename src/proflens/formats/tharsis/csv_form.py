"""The library's CSV: one row for each event."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator

from proflens.formats.stream import Stream
from proflens.formats.tharsis.encoding import only_thread, stream_log
from proflens.formats.tharsis.events import EventReader, events_of
from proflens.formats.tharsis.signatures import CSV_START
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData
from proflens.model.zone_recording import ZoneRecording
from proflens.wire.tharsis import TICK, Kind

_KINDS = frozenset(kind.name for kind in Kind)
_NEEDS_QUOTES = re.compile(r'^$|[,"\r\n]')
# A spreadsheet would run these names, so they are written with one more ' in front.
_FORMULA = re.compile(r"'*\s*[-=+@]")


def add_threads(recording: ZoneRecording, stream: Stream, label: str) -> dict[str, int]:
    start = CSV_START.match(stream.peek(4096))
    if not start:
        raise InputError("not the CSV of Tharsis.prof, whose rows are like ZoneStart,5,")
    text = io.TextIOWrapper(stream.as_file(), "utf-8-sig", "surrogateescape", newline="")
    rows = csv.reader(
        text, delimiter=start["delimiter"].decode(), skipinitialspace=bool(start["space"])
    )
    reader = EventReader(recording, label)
    try:
        for kind, time, value in _event_rows(rows):
            if not time.isdecimal():
                raise ValueError("its time is not a whole number")
            if kind == "Variable":
                type_name, _, number = value.strip().partition(":")
                reader.add(kind, int(time) * TICK, number, type_name)
            else:
                is_guarded = value.startswith("'") and _FORMULA.match(value)
                reader.add(kind, int(time) * TICK, value[1:] if is_guarded else value)
    except (ValueError, csv.Error) as error:
        recording.problems.add(
            "damaged",
            f"{label}event {reader.events + 1:,} is invalid, as {error}: everything before it was "
            "read, and the rest was left out",
        )
    reader.finish()
    return {"events": reader.events}


def _event_rows(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    """The three fields of each row that is not blank or a heading."""
    held: list[str] = []
    for fields in rows:
        kind = fields[0].strip() if fields else ""
        if kind not in _KINDS:
            if not held or not "".join(fields).strip():
                continue
            # The library does not quote a newline in a name. A cut row is no such thing.
            is_cut = any(known.startswith(kind) for known in _KINDS)
            if held[0] == "Info" and len(fields) == 1 and not is_cut:
                held[2] += f"\n{fields[0]}"
                continue
        if held:
            yield held
        fields += ("", "")
        held = [kind, fields[1].strip(), fields[2]]
    if held:
        yield held


def write(profile: ProfileData) -> bytes:
    log, zones = stream_log(profile, only_thread(profile)), profile.zone_tables()
    events = events_of(log, zones.zone_names, zones.variable_names, errors="surrogateescape")
    fields: dict[object, str] = {None: '""'}
    text = io.StringIO()
    for kind, time, value, type_name in events:
        if type_name:
            field = f"{type_name}:{_number(value)}"
        elif not (field := fields.get(value, "")):
            field = fields[value] = _name(str(value))
        text.write(f"{kind},{time // TICK},{field}\n")
    return text.getvalue().encode(errors="surrogateescape")


def _name(name: str) -> str:
    name = f"'{name}" if _FORMULA.match(name) else name
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _number(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    return "-nan" if math.isnan(value) and math.copysign(1, value) < 0 else f"{value:g}"

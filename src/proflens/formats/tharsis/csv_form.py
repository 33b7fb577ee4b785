"""The library's CSV: one row for each event."""

import csv
import io
import math
import re

import numpy as np

from proflens.formats.pieces import Pieces, joined
from proflens.formats.stream import Stream
from proflens.formats.tharsis.csv_kernel import FORMULA, add_rows
from proflens.formats.tharsis.encoding import only_thread, stream_log
from proflens.formats.tharsis.events import TYPE_OF_STEP
from proflens.formats.tharsis.events_kernel import EventReader
from proflens.formats.tharsis.signatures import CSV_START
from proflens.model.arrays import number_rows
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import UNNAMED, Log, Step
from proflens.wire.tharsis import TICK

_BATCH_ROWS = 1 << 16
_KINDS = Pieces.of([b"ZoneStart,", b"ZoneEnd,", b"Checkpoint,", b"Variable,"])  # by step
_INFO = Pieces.of([b"Info,"])
_NEEDS_QUOTES = re.compile(r'^$|[,"\r\n]')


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
        add_rows(reader, rows)
    except (ValueError, csv.Error) as error:
        recording.problems.add(
            "damaged",
            f"{label}event {reader.events + 1:,} is invalid, as {error}: everything before it was "
            "read, and the rest was left out",
        )
    reader.finish()
    return {"events": reader.events}


def write(profile: ProfileData) -> bytes:
    log, zones = stream_log(profile, only_thread(profile)), profile.zone_tables()
    names = [*zones.zone_names, *zones.variable_names]
    texts = (_name(name.decode(errors="surrogateescape")) for name in names)
    infos = Pieces.of([f",{text}\n".encode(errors="surrogateescape") for text in texts])
    parts = (slice(first, first + _BATCH_ROWS) for first in range(0, len(log.step), _BATCH_ROWS))
    return b"".join(_rows(log.take(part), infos, len(zones.zone_names)) for part in parts)


def _rows(log: Log, infos: Pieces, first_variable: int) -> bytes:
    """One for each step, and one more for its name."""
    is_variable = log.step >= Step.INT
    is_named = (is_variable | (log.step == Step.ENTER)) & (log.name != UNNAMED)
    variables = log.take(is_variable)
    value, examples = number_rows(variables.step, variables.bits)
    distinct = variables.take(examples)
    values = map(_value, distinct.step.tolist(), distinct.values().tolist())
    field = np.zeros(len(log.step), np.int32)
    field[is_variable] = value + 1
    time = Pieces.of_numbers(log.time // TICK)
    name = infos.take((log.name + first_variable * is_variable) * is_named)
    info = (part._replace(size=part.size * is_named) for part in (_INFO, time, name))
    own = _KINDS.take(np.minimum(log.step, Step.INT)), time
    return joined([*own, Pieces.of([b',""\n', *values]).take(field), *info]).data.tobytes()


def _name(name: str) -> str:
    name = f"'{name}" if FORMULA.match(name) else name
    return '"' + name.replace('"', '""') + '"' if _NEEDS_QUOTES.search(name) else name


def _value(step: int, value: float) -> bytes:
    if (kind := TYPE_OF_STEP[step]) != "Float":
        return f",{kind}:{int(value)}\n".encode()
    is_negative_nan = math.isnan(value) and math.copysign(1, value) < 0
    return f",Float:{'-' * is_negative_nan}{value:g}\n".encode()

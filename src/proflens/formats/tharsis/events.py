"""A stream's events as Python values, as the library's event range gives them."""

import struct
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from proflens.formats.tharsis.faults import SKIPPED, check_ending
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import LATEST_TIME, UNNAMED, Log, Step
from proflens.wire.tharsis import Kind, VariableType

_BATCH_ROWS = 1 << 16
_FLOAT = struct.Struct("<f")
_STEP_OF_TYPE = {kind.name: int(Step[kind.name.upper()]) for kind in VariableType}
TYPE_OF_STEP = {step: name for name, step in _STEP_OF_TYPE.items()} | {Step.DOUBLE: "Float"}
_RANGES = {"Int": range(-(1 << 31), 1 << 31), "Uint": range(1 << 32)}
# Plain numbers, which are several times quicker to look up than an enum's members.
_ENTER, _LEAVE, _CHECKPOINT = map(int, (Step.ENTER, Step.LEAVE, Step.CHECKPOINT))


class Event(NamedTuple):
    kind: Literal["Checkpoint", "ZoneStart", "ZoneEnd", "Info", "Variable"]
    time: int
    """In nanoseconds."""
    value: str | int | float | None = None
    """An Info's name for the event before it, or a Variable's number."""
    type: str | None = None
    """A Variable's: Int, Uint or Float."""


def events_of(
    log: Log, zone_names: Sequence[bytes], variable_names: Sequence[bytes], errors: str = "replace"
) -> Iterator[Event]:
    zones, variables = (
        [n.decode(errors=errors) for n in ns] for ns in (zone_names, variable_names)
    )
    for first in range(0, len(log.step), _BATCH_ROWS):
        part = log.take(slice(first, first + _BATCH_ROWS))
        columns = (part.step, part.time, part.name, part.values())
        for step, time, name, value in zip(*(column.tolist() for column in columns), strict=True):
            if step == _LEAVE:
                yield Event("ZoneEnd", time)
            elif step == _CHECKPOINT:
                yield Event("Checkpoint", time)
            else:
                if step == _ENTER:
                    yield Event("ZoneStart", time)
                else:
                    kind = TYPE_OF_STEP[step]
                    yield Event("Variable", time, value if kind == "Float" else int(value), kind)
                if name != UNNAMED:
                    yield Event("Info", time, (zones if step == _ENTER else variables)[name])


class EventReader:
    """Takes one thread's events one at a time. `add` raises `ValueError` for an invalid one."""

    def __init__(self, recording: ZoneRecording, label: str = "") -> None:
        self._recording, self._label = recording, label
        self._zones = recording.thread(recording.next_thread())
        self._rows: list[list[int]] = []  # the columns of a log
        self._time = self._origin = self._depth = 0
        self._can_be_named = False
        self.events = 0

    def add(self, kind: str, time: int, value: object = None, type: str | None = None) -> None:
        if not 0 <= time <= LATEST_TIME - max(self._origin, self._time - time):
            raise ValueError("its time is impossible")
        if kind == "Info":
            self._name(value)
            return
        if kind == "ZoneStart":
            step, bits = _ENTER, 0
            self._depth += 1
        elif kind == "ZoneEnd":
            step, bits = _LEAVE, 0
            if self._depth:
                self._depth -= 1
            else:
                self._skipped("stray-end")
        elif kind == "Checkpoint":
            step, bits = _CHECKPOINT, 0
        elif kind == "Variable" and type in _STEP_OF_TYPE:
            step, bits = _STEP_OF_TYPE[type], _bits_of(value, type)
        else:
            raise ValueError("it is of no known kind")
        if time + self._origin < self._time:
            self._skipped("clock-step")
            self._origin = self._time - time
        self._time = time + self._origin
        if len(self._rows) == _BATCH_ROWS:
            self._flush()
        self._rows.append([step, self._time, UNNAMED, bits])
        self._can_be_named = step not in (_LEAVE, _CHECKPOINT)
        self.events += 1

    def finish(self) -> None:
        unnamed = None
        if self._can_be_named:
            unnamed = Kind.ZoneStart if self._rows[-1][0] == _ENTER else Kind.Variable
        check_ending(unnamed, self._recording.problems, self._label)
        self._flush()

    def _name(self, name: object) -> None:
        if not isinstance(name, str):
            raise ValueError("its name is not text")
        if self._can_be_named:
            row, recording = self._rows[-1], self._recording
            names = recording.zone_names if row[0] == _ENTER else recording.variable_names
            row[2] = names.code_of(name.encode(errors="surrogateescape"))
        else:
            self._skipped("stray-name")
        self._can_be_named = False
        self.events += 1

    def _skipped(self, code: str) -> None:
        message = f"{self._label}event {self.events + 1}: {SKIPPED[code]}"
        self._recording.problems.add(code, message)

    def _flush(self) -> None:
        step, time, name, bits = np.array(self._rows, np.int64).reshape(-1, 4).T
        self._zones.add(Log(step.astype(np.uint8), time, name.astype(np.int32), bits))
        self._rows = []


def _bits_of(value: object, type: str) -> int:
    if not isinstance(value, str | int | float):
        raise ValueError("its value is not a number")
    try:
        if type == "Float":
            return int.from_bytes(_FLOAT.pack(float(value)), "little")
        if int(value) in _RANGES[type]:
            return int(value) & 0xFFFFFFFF
    except (OverflowError, ValueError):
        pass
    raise ValueError(f"its value is not one that {type} can hold")

"""Builds a thread from events that come as Python values. Compiled."""

import struct
from typing import Any

import cython
import numpy as np
from cython.cimports.proflens.model.views import I32s, I64s, U8s

from proflens.formats.tharsis.events import STEP_OF_TYPE
from proflens.formats.tharsis.faults import SKIPPED, check_ending
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import LATEST_TIME, UNNAMED, Log, Step
from proflens.wire.tharsis import Kind

_FLOAT = struct.Struct("<f")
_RANGES = {"Int": range(-(1 << 31), 1 << 31), "Uint": range(1 << 32)}
_BATCH_ROWS = cython.declare(cython.Py_ssize_t, 1 << 16)
_LATEST_TIME = cython.declare(cython.longlong, LATEST_TIME)
_UNNAMED = cython.declare(cython.int, UNNAMED)
_ENTER = cython.declare(cython.int, Step.ENTER)
_LEAVE = cython.declare(cython.int, Step.LEAVE)
_CHECKPOINT = cython.declare(cython.int, Step.CHECKPOINT)


@cython.final
@cython.cclass
class EventReader:
    """Takes one thread's events one at a time. `add` raises `ValueError` for an invalid one."""

    events = cython.declare(cython.longlong, visibility="readonly")
    _recording: Any
    _label: str
    _zones: Any
    _zone_codes: dict[str, int]
    _variable_codes: dict[str, int]
    # The columns of a log, and how many of its rows are used.
    _step: U8s
    _times: I64s
    _names: I32s
    _bits: I64s
    _rows: cython.Py_ssize_t
    _time: cython.longlong
    _origin: cython.longlong
    _depth: cython.longlong
    _can_be_named: cython.bint

    def __init__(self, recording: ZoneRecording, label: str = "") -> None:
        self._recording, self._label = recording, label
        self._zones = recording.thread(recording.next_thread())
        self._zone_codes, self._variable_codes = {}, {}
        self._step, self._times, self._names, self._bits = Log.empty(_BATCH_ROWS)

    def add(self, kind: Any, when: Any, value: Any = None, type: Any = None) -> None:
        step: cython.int
        bits: cython.longlong = 0
        time: cython.longlong = int(when) if 0 <= when <= LATEST_TIME else -1
        if not 0 <= time <= _LATEST_TIME - max(self._origin, self._time - time):
            raise ValueError("its time is impossible")
        if kind == "Info":
            self._name(value)
            return
        if kind == "ZoneStart":
            step = _ENTER
            self._depth += 1
        elif kind == "ZoneEnd":
            step = _LEAVE
            if self._depth:
                self._depth -= 1
            else:
                self._skipped("stray-end")
        elif kind == "Checkpoint":
            step = _CHECKPOINT
        elif kind == "Variable" and type in STEP_OF_TYPE:
            step, bits = STEP_OF_TYPE[type], _bits_of(value, type)
        else:
            raise ValueError("it is of no known kind")
        if time + self._origin < self._time:
            self._skipped("clock-step")
            self._origin = self._time - time
        self._time = time + self._origin
        if self._rows == _BATCH_ROWS:
            self._flush()
        self._step[self._rows] = cython.cast(cython.uchar, step)
        self._times[self._rows] = self._time
        self._names[self._rows] = _UNNAMED
        self._bits[self._rows] = bits
        self._rows += 1
        self._can_be_named = step not in (_LEAVE, _CHECKPOINT)
        self.events += 1

    def finish(self) -> None:
        unnamed = None
        if self._can_be_named:
            unnamed = Kind.ZoneStart if self._step[self._rows - 1] == _ENTER else Kind.Variable
        check_ending(unnamed, self._recording.problems, self._label)
        self._flush()

    @cython.cfunc
    def _name(self, name: Any) -> None:
        if not isinstance(name, str):
            raise ValueError("its name is not text")
        if self._can_be_named:
            is_zone: cython.bint = self._step[self._rows - 1] == _ENTER
            known = self._zone_codes if is_zone else self._variable_codes
            if name not in known:
                names = self._recording.zone_names if is_zone else self._recording.variable_names
                known[name] = names.code_of(name.encode(errors="surrogateescape"))
            self._names[self._rows - 1] = known[name]
        else:
            self._skipped("stray-name")
        self._can_be_named = False
        self.events += 1

    def _skipped(self, code: str) -> None:
        message = f"{self._label}event {self.events + 1}: {SKIPPED[code]}"
        self._recording.problems.add(code, message)

    def _flush(self) -> None:
        log = Log._make(map(np.asarray, [self._step, self._times, self._names, self._bits]))
        self._zones.add(log.take(slice(self._rows)))
        self._rows, self._can_be_named = 0, False


def _bits_of(value: object, type: Any) -> int:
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

"""Feeds a log to the stream encoder. Compiled."""

import cython
from cython.cimports.proflens.model.views import InBytes, InI32s, InI64s
from cython.cimports.proflens.wire.buffer import Buffer, put_bytes, taken
from cython.cimports.proflens.wire.zone_stream import (
    ZONE_END,
    ZONE_START,
    Stream,
    put_checkpoint,
    put_event,
    put_variable,
)

from proflens.model.zones import Log, Step
from proflens.wire.tharsis import TICK, VariableType

_ENTER = cython.declare(cython.int, Step.ENTER)
_LEAVE = cython.declare(cython.int, Step.LEAVE)
_CHECKPOINT = cython.declare(cython.int, Step.CHECKPOINT)
_STEP_OF_TYPE_0 = cython.declare(cython.int, Step.INT - VariableType.Int)


def encode_log(log: Log, zone_infos: list[bytes], variable_infos: list[bytes]) -> bytes:
    row: cython.Py_ssize_t
    step: InBytes = log.step
    tick: InI64s = log.time // TICK
    name: InI32s = log.name
    bits: InI64s = log.bits
    stream: Stream = Stream(Buffer(cython.NULL, 0, 0, False), 0)
    at = cython.address(stream)
    for row in range(len(step)):
        if step[row] == _ENTER:
            put_event(at, ZONE_START, tick[row])
            put_bytes(cython.address(stream.data), zone_infos[name[row]])
        elif step[row] == _LEAVE:
            put_event(at, ZONE_END, tick[row])
        elif step[row] == _CHECKPOINT:
            put_checkpoint(at, tick[row])
        else:
            put_variable(at, tick[row], step[row] - _STEP_OF_TYPE_0, bits[row])
            put_bytes(cython.address(stream.data), variable_infos[name[row]])
    return taken(cython.address(stream.data))

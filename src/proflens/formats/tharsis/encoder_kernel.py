"""Feeds a log to the stream encoder. Compiled."""

import cython
from cython.cimports.proflens.model.views import InBytes, InI32s, InI64s
from cython.cimports.proflens.wire.tharsis_kernel import StreamEncoder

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
    encoder: StreamEncoder = StreamEncoder()
    for row in range(len(step)):
        if step[row] == _ENTER:
            encoder.enter(tick[row], zone_infos[name[row]])
        elif step[row] == _LEAVE:
            encoder.leave(tick[row])
        elif step[row] == _CHECKPOINT:
            encoder.checkpoint(tick[row])
        else:
            value_type = step[row] - _STEP_OF_TYPE_0
            encoder.variable(tick[row], variable_infos[name[row]], value_type, bits[row])
    return bytes(encoder.data)

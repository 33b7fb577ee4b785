"""A stream's events as Python values, as the library's event range gives them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from proflens.model.zones import UNNAMED, Log, Step
from proflens.wire.tharsis import VariableType

_BATCH_ROWS = 1 << 16
STEP_OF_TYPE = {kind.name: int(Step[kind.name.upper()]) for kind in VariableType}
TYPE_OF_STEP = {step: name for name, step in STEP_OF_TYPE.items()} | {Step.DOUBLE: "Float"}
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

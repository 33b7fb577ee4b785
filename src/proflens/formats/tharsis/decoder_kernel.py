"""Decodes the events of a raw stream into zones. Compiled."""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython.cimports.proflens.model.names_kernel import NameTable
from cython.cimports.proflens.model.views import InBytes, U64s
from cython.cimports.proflens.model.zone_kernel import ZoneBuilder, enter, leave, open_node
from cython.cimports.proflens.wire.cursor import (
    Cursor,
    cursor_at,
    cursor_over,
    first_bytes,
    peek_word,
    read_u8,
    read_uint,
    skip,
)
from cython.cimports.proflens.wire.zone_stream import byte_swapped

from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import LATEST_TIME, UNNAMED, Step
from proflens.wire.tharsis import LONGEST_NAME, TICK, Kind, VariableType

_CHECKPOINT = cython.declare(cython.uint, Kind.Checkpoint)
_ZONE_START = cython.declare(cython.uint, Kind.ZoneStart)
_ZONE_END = cython.declare(cython.uint, Kind.ZoneEnd)
_INFO = cython.declare(cython.uint, Kind.Info)
_VARIABLE = cython.declare(cython.uint, Kind.Variable)
_LAST_TYPE = cython.declare(cython.int, VariableType.Float)
_CHECKPOINT_STEP = cython.declare(cython.int, Step.CHECKPOINT)
_STEP_OF_TYPE_0 = cython.declare(cython.int, Step.INT - VariableType.Int)
_UNNAMED = cython.declare(cython.int, UNNAMED)
_TICK = cython.declare(cython.longlong, TICK)
_LATEST = cython.declare(cython.longlong, LATEST_TIME)
_MIXER = cython.declare(cython.ulonglong, 0x9E3779B97F4A7C15)
_LONGEST_ZONE_START = cython.declare(cython.Py_ssize_t, 8 + 2 + LONGEST_NAME)
_BATCH_BYTES = cython.declare(cython.Py_ssize_t, 1 << 17)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _ungrouped(word: cython.ulonglong, count: cython.Py_ssize_t) -> cython.longlong:
    """The number in a word's first `count` bytes of seven bits, or -1 if one lacks its top bit."""
    top_bits: cython.ulonglong = 0x8080808080808080
    odd_bytes: cython.ulonglong = 0xFF00FF00FF00FF00
    odd_pairs: cython.ulonglong = 0xFFFF0000FFFF0000
    high_half: cython.ulonglong = 0xFFFFFFFF00000000
    value: cython.ulonglong = first_bytes(word ^ top_bits, count)
    if value & top_bits:
        return -1
    if value >> 8:
        value = value & ~odd_bytes | (value & odd_bytes) >> 1
        value = value & ~odd_pairs | (value & odd_pairs) >> 2
        value = value & ~high_half | (value & high_half) >> 4
    return cython.cast(cython.longlong, value)


@cython.final
@cython.cclass
class EventDecoder:
    """`skipped(code, position)` is told of each event that is out of place but does no harm."""

    events = cython.declare(cython.longlong, visibility="readonly")
    names = cython.declare(cython.longlong, visibility="readonly")
    is_invalid = cython.declare(cython.bint, visibility="readonly")
    """Whether decoding stopped at an event that makes no sense."""
    _zones: ZoneBuilder
    _zone_names: NameTable
    _variable_names: NameTable
    _skipped: Any
    _origin: cython.longlong  # what the stream's clock has been set back by
    _last_unnamed: cython.longlong  # how many events there were after it
    _unnamed_kind: cython.uint
    # For zones with short names: the two words of their Info, their parent, and their node.
    _recent: U64s

    def __init__(
        self, recording: ZoneRecording, zones: ZoneBuilder, skipped: Callable[[str, int], None]
    ) -> None:
        self._zone_names, self._variable_names = recording.zone_names, recording.variable_names
        self._zones, self._skipped = zones, skipped
        self.events = self.names = self._origin = 0
        self._last_unnamed = -1
        self.is_invalid = False
        self._recent = np.zeros(4 << 9, np.uint64)

    def unnamed_ending(self) -> Kind | None:
        """The kind of the last event, if it should have been followed by a name."""
        return Kind(self._unnamed_kind) if self._last_unnamed == self.events else None

    def decode(self, data: InBytes, is_last: cython.bint) -> int:
        """Gives the number of bytes used.

        Unless `is_last`, an event is left for later if its name might be yet to come.
        """
        stop: cython.Py_ssize_t
        position: cython.Py_ssize_t = 0
        after: cython.Py_ssize_t = 0
        whole: Cursor = cursor_over(data)
        self.is_invalid = False
        while 0 <= after < whole.end:
            stop = min(position + _BATCH_BYTES, whole.end)
            self._zones.reserve(stop - position)
            with cython.nogil:
                while after >= 0 and position < stop:
                    position = after = self._usual_events(cython.address(whole), position, stop)
                    if position < stop:
                        after = self._any_event(cython.address(whole), position, is_last)
                        position = max(position, after)
        return position

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-2, check=False)
    def _usual_events(
        self, data: cython.pointer[Cursor], position: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.Py_ssize_t:
        """A short cut for sound zones with their names. Gives the position of anything else."""
        word: cython.ulonglong
        size: cython.Py_ssize_t
        gap: cython.longlong
        at: Cursor
        time: cython.longlong = self._zones.last_time
        ends: cython.longlong = 0
        starts: cython.longlong = 0
        stop = min(stop, data.end - _LONGEST_ZONE_START)
        while position < stop:
            at = cursor_at(data, position)
            word = peek_word(cython.address(at))
            size = word >> 5 & 7
            gap = _ungrouped(word >> 8, size) * _TICK
            if gap < 0 or time + gap > _LATEST:
                break
            if word & 31 == _ZONE_END and self._zones.depth:
                time += gap
                leave(self._zones, time)
                position += 1 + size
                ends += 1
                continue
            at = cursor_at(data, position + 1 + size)
            if word & 31 != _ZONE_START or peek_word(cython.address(at)) & 0xFF != _INFO:
                break
            time += gap
            size = peek_word(cython.address(at)) >> 8 & 0xFF
            enter(self._zones, time, self._node_named(data, at.position, size))
            position = at.position + 2 + size
            starts += 1
        self._zones.last_time = time
        self.events += ends + 2 * starts
        self.names += starts
        return position

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-2, check=False)
    def _node_named(
        self, data: cython.pointer[Cursor], info: cython.Py_ssize_t, size: cython.Py_ssize_t
    ) -> cython.int:
        parent: cython.ulonglong = open_node(self._zones)
        if size > 14:
            return self._zones.stacks.child(parent, self._zone_names.look_up(data, info + 2, size))
        at: Cursor = cursor_at(data, info)
        head: cython.ulonglong = first_bytes(peek_word(cython.address(at)), size + 2)
        tail: cython.ulonglong = 0
        if size > 6:
            at = cursor_at(data, info + 8)
            tail = first_bytes(peek_word(cython.address(at)), size - 6)
        slot: cython.Py_ssize_t = (head + tail + parent) * _MIXER >> 55 << 2
        if (
            (self._recent[slot] ^ head)
            | (self._recent[slot + 1] ^ tail)
            | (self._recent[slot + 2] ^ parent)
        ):
            name: cython.int = self._zone_names.look_up(data, info + 2, size)
            self._recent[slot], self._recent[slot + 1], self._recent[slot + 2] = head, tail, parent
            self._recent[slot + 3] = self._zones.stacks.child(parent, name)
        return cython.cast(cython.int, self._recent[slot + 3])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-2, check=False)
    def _any_event(
        self, data: cython.pointer[Cursor], position: cython.Py_ssize_t, is_last: cython.bint
    ) -> cython.Py_ssize_t:
        """Gives the position after it and its name, or -1 if it is invalid or not all there."""
        at: Cursor = cursor_at(data, position)
        lead: cython.longlong = read_u8(cython.address(at))
        kind: cython.uint = lead & 31
        gap: cython.longlong = _read_groups(cython.address(at), lead >> 5)
        time: cython.longlong = self._zones.last_time + gap * _TICK
        value_type: cython.longlong = 1
        value: cython.longlong = 0
        is_sound: cython.bint = gap >= 0 and time <= _LATEST
        if kind > _VARIABLE:
            self.is_invalid = True
            return -1
        if kind == _VARIABLE:
            value_type = read_u8(cython.address(at))
            value = _read_groups(cython.address(at), 5)
            is_sound = is_sound and 1 <= value_type <= _LAST_TYPE and not value >> 32
        elif kind == _CHECKPOINT:
            value = _read_groups(cython.address(at), 8) * _TICK
            is_sound = is_sound and 0 <= value <= _LATEST - self._origin
        elif kind == _INFO:
            skip(cython.address(at), read_u8(cython.address(at)))
        if at.overrun or not is_sound:
            self.is_invalid = not at.overrun
            return -1
        if kind == _ZONE_START or kind == _VARIABLE:  # noqa: SIM109
            return self._named_event(at, kind, time, value_type, value, is_last)
        if kind == _CHECKPOINT:
            time = self._zones.last_time
            if self.events and value + self._origin != time:
                with cython.gil:
                    self._skipped("clock-step", position)
            self._origin = max(self._origin, time - value)
            time = value + self._origin
            self._zones.mark(_CHECKPOINT_STEP, time, _UNNAMED, 0)
        elif kind == _ZONE_END and self._zones.depth:
            leave(self._zones, time)
        else:
            with cython.gil:
                self._skipped("stray-name" if kind == _INFO else "stray-end", position)
        self._zones.last_time = time
        self.events += 1
        return at.position

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-2, check=False)
    def _named_event(
        self,
        at: Cursor,
        kind: cython.uint,
        time: cython.longlong,
        value_type: cython.longlong,
        value: cython.longlong,
        is_last: cython.bint,
    ) -> cython.Py_ssize_t:
        after: cython.Py_ssize_t = at.position
        name: cython.int = _UNNAMED
        delay: cython.longlong = -1
        size: cython.Py_ssize_t = 0
        lead: cython.longlong = read_u8(cython.address(at))
        if lead & 31 == _INFO:
            delay = _read_groups(cython.address(at), lead >> 5) * _TICK
            size = read_u8(cython.address(at))
            skip(cython.address(at), size)
        if at.overrun and not is_last:
            return -1
        self.events += 1
        if at.overrun or not 0 <= delay <= _LATEST - time:
            self._last_unnamed, self._unnamed_kind, delay = self.events, kind, 0
        else:
            after = at.position
            if kind == _ZONE_START:
                name = self._zone_names.look_up(cython.address(at), after - size, size)
            else:
                name = self._variable_names.look_up(cython.address(at), after - size, size)
            self.events += 1
            self.names += 1
        if kind == _ZONE_START:
            enter(self._zones, time, self._zones.stacks.child(open_node(self._zones), name))
        else:
            self._zones.mark(_STEP_OF_TYPE_0 + value_type, time, name, byte_swapped(value))
        self._zones.last_time = time + delay
        return after


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read_groups(at: cython.pointer[Cursor], count: cython.Py_ssize_t) -> cython.longlong:
    return _ungrouped(read_uint(at, count), count)

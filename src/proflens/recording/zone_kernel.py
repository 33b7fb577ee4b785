"""What a program calls to mark its zones and variables. Compiled."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, Self, SupportsFloat, TypeVar, overload
from zlib import adler32, crc32

import cython
from cython.cimports.cpython.float import PyFloat_AsDouble
from cython.cimports.libc.string import memcpy
from cython.cimports.proflens.recording.tracks_kernel import ZoneRecorder

from proflens.wire import tharsis
from proflens.wire.container import Section
from proflens.wire.tharsis import VariableType

_Function = TypeVar("_Function", bound=Callable[..., Any])

_MOST_CACHED = 8192
_INT = cython.declare(cython.int, VariableType.Int)
_UINT = cython.declare(cython.int, VariableType.Uint)
_FLOAT = cython.declare(cython.int, VariableType.Float)
_recorder = cython.declare(ZoneRecorder, None)
_named = cython.declare(dict[str, "NamedZone"], {})


@cython.final
@cython.cclass
class _BoundOnce:
    """Stands for a method. Binding two afresh for each `with` would be a third of its cost."""

    _is_exit: cython.bint

    def __init__(self, is_exit: bool) -> None:
        self._is_exit = is_exit

    def __get__(self, instance: object, owner: object) -> Any:
        if type(instance) is not NamedZone:
            return NamedZone._leave if self._is_exit else NamedZone._enter
        named: NamedZone = cython.cast(NamedZone, instance)
        return named._bound_leave if self._is_exit else named._bound_enter


@cython.final
@cython.cclass
class NamedZone:
    """A context manager and a decorator. One can be used by many threads, and inside itself."""

    name = cython.declare(str, visibility="readonly")
    _info: bytes
    _long_name: bytes
    _known_to: cython.ulonglong  # the recorder that last met it
    _open: cython.Py_ssize_t  # how many times it is open, on any thread
    _open_unseen: cython.Py_ssize_t  # how many of those are from before that recorder
    _bound_enter: Any
    _bound_leave: Any

    __enter__ = _BoundOnce(is_exit=False)
    __exit__ = _BoundOnce(is_exit=True)

    def __init__(self, name: str) -> None:
        self.name, self._long_name = name, b""
        text = name.encode(errors="backslashreplace")
        if len(text) > tharsis.LONGEST_NAME:
            # The stream gets a stand-in that fits, and the recording says what it stands for.
            ending = b"~%08x%08x" % (crc32(text), adler32(text))
            self._long_name = text
            text = tharsis.shortened(text, tharsis.LONGEST_NAME - len(ending)) + ending
        self._info = tharsis.info(text)
        self._bound_enter, self._bound_leave = self._enter, self._leave

    @cython.binding(False)
    def _enter(self) -> Self:
        if _is_on():
            _recorder.enter(self._written())
        self._open += 1
        return self

    @cython.binding(False)
    def _leave(self, kind: object, error: object, traceback: object, /) -> None:
        if _is_on():
            name: bytes = self._written()
            if not _recorder.leave(name):
                if self._open_unseen > 0:
                    self._open_unseen -= 1
                else:
                    _recorder.leave_elsewhere(name)
        self._open -= 1

    def __call__(self, function: _Function) -> _Function:
        from proflens.recording.decorating import inside

        return inside(self, function)

    def __reduce__(self) -> tuple[Any, ...]:
        return zone, (self.name,)

    def __repr__(self) -> str:
        return f"proflens.zone({self.name!r})"

    @cython.cfunc
    @cython.inline
    def _written(self) -> bytes:
        if self._known_to != _recorder.random:
            self._known_to, self._open_unseen = _recorder.random, self._open
            if self._long_name:
                _recorder.journal.note(Section.LONG_NAME, 0, self._info + self._long_name)
        return self._info


@overload
def zone(name: str) -> NamedZone: ...
@overload
def zone(name: _Function) -> _Function: ...
def zone(name: Any) -> Any:
    """Times a `with` block or, as a decorator, each call. A bare `@zone` is named after it."""
    if not isinstance(name, str) and callable(name):
        return _zone_called(getattr(name, "__qualname__", type(name).__name__))(name)
    return _zone_called(name)


def variable(name: str, value: SupportsFloat) -> None:
    """Notes a number's value at this moment."""
    named: NamedZone = _zone_called(name)
    number: cython.double = PyFloat_AsDouble(value)
    if not _is_on():
        return
    is_whole = isinstance(value, int) or (
        not isinstance(value, float) and isinstance(value, Integral)
    )
    if is_whole and -(2.0**31) <= number < 2.0**32:
        bits: cython.longlong = cython.cast(cython.longlong, number) & 0xFFFFFFFF
        _recorder.variable(named._written(), _INT if number < 2.0**31 else _UINT, bits, 0)
        return
    exact: Any = value
    exact = int(exact) if is_whole else exact
    _recorder.rounded_values += number == number and bool(exact != cython.cast(object, number))
    single: cython.float = cython.cast(cython.float, number)
    word: cython.uint = 0
    memcpy(cython.address(word), cython.address(single), 4)
    _recorder.variable(named._written(), _FLOAT, word, number)


def checkpoint() -> None:
    """Writes the time of this thread's last event in full, so a reader can start from there."""
    if _is_on():
        _recorder.checkpoint()


def record_into(recorder: ZoneRecorder | None) -> None:
    global _recorder
    _recorder = cython.cast(ZoneRecorder, recorder)


@cython.binding(False)
def on_collection(phase: str, details: dict[str, int]) -> None:
    """For `gc.callbacks`."""
    if _is_on():
        named: NamedZone = _COLLECTIONS[details["generation"]]
        if phase == "start":
            _recorder.enter_unasked(named._info)
        else:
            _recorder.leave(named._info)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_on() -> cython.bint:
    return _recorder is not None and not _recorder.is_halted


@cython.cfunc
def _zone_called(name: Any) -> NamedZone:
    named: NamedZone | None = _named.get(name)
    if named is None:
        if not isinstance(name, str):
            raise TypeError(f"a name must be a string, not {type(name).__name__}")
        if len(_named) >= _MOST_CACHED:
            _named.clear()
        named = _named[name] = NamedZone(str.__str__(name))
    return named


_COLLECTIONS = [NamedZone(f"garbage collection, generation {number}") for number in range(3)]

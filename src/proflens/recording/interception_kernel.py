"""Puts a step of ours around functions of the standard library, for as long as we record.

It is compiled so that it adds no frame to a traceback, or to where a warning seems to come from.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

_NUMPY_CORES = ("numpy._core._multiarray_umath", "numpy.core._multiarray_umath")


class _Wrapped:
    """Stands in for a built-in function: it pickles by its name, and is equal to it."""

    def __init__(self, function: Callable[..., Any], around: Callable[[], Any], path: str) -> None:
        self.__wrapped__, self._around, self._path = function, around, path
        self.__doc__, self.__module__ = function.__doc__, function.__module__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with self._around():
            return self.__wrapped__(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        from pkgutil import resolve_name

        return resolve_name, (self._path,)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def surround(undo: ExitStack, module: Any, name: str, around: Callable[[], Any]) -> None:
    """Each call runs inside the context manager that `around` gives."""
    old = getattr(module, name)
    new = _Wrapped(old, around, f"{module.__name__}:{name}")
    setattr(module, name, new)

    @undo.callback
    def restore() -> None:
        if getattr(module, name) is new:
            setattr(module, name, old)


class NumpyWatcher:
    """An import finder that finds nothing, but notices when NumPy's core has been loaded."""

    def __init__(self, undo: ExitStack, on_loaded: Callable[[object], None]) -> None:
        self._on_loaded = on_loaded
        self.find_spec()
        sys.meta_path.insert(0, self)
        undo.callback(self._leave)

    def _leave(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, *_: Any, **__: Any) -> None:
        for name in _NUMPY_CORES:
            # Not by attribute: an old name warns, and a lazy module would load.
            core = getattr(sys.modules.get(name), "__dict__", {})
            if type(core.get("_ARRAY_API")).__name__ == "PyCapsule":
                self._on_loaded(core["_ARRAY_API"])
                return

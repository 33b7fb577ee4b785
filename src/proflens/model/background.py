"""Runs a kernel on a second core."""

from collections.abc import Callable
from threading import Thread
from typing import Generic, TypeVar

_Result = TypeVar("_Result")


class Background(Generic[_Result]):
    """A call that is running in its own thread.

    Starting a thread hands it the GIL at once. A pool's worker would wait a whole switch interval
    for it, which is longer than these calls take.
    """

    def __init__(self, call: Callable[[], _Result]) -> None:
        self._error: BaseException | None = None
        self._thread = Thread(target=self._run, args=(call,), daemon=True)
        self._thread.start()

    def result(self) -> _Result:
        self._thread.join()
        if self._error:
            raise self._error
        return self._result

    def _run(self, call: Callable[[], _Result]) -> None:
        try:
            self._result = call()
        except BaseException as error:
            self._error = error

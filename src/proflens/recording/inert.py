"""Zones where nothing can be recorded, so that a program that has them runs on any system."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any


class _Unrecorded(nullcontext[None]):
    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function


def zone(name: Any) -> Any:
    return name if callable(name) else _Unrecorded()


def variable(name: str, value: object) -> None:
    pass


def checkpoint() -> None:
    pass

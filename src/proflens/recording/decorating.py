"""Wraps a function of any kind in a zone, and keeps its kind."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def inside(zone: AbstractContextManager[Any], function: _Function) -> _Function:
    """A generator is in the zone for each step, and not while its consumer runs."""
    if isinstance(function, staticmethod | classmethod):
        return cast(_Function, type(function)(inside(zone, function.__func__)))
    if isinstance(function, type):
        raise TypeError("a zone decorates a function, not a class")

    def call(*arguments: Any, **keywords: Any) -> Any:
        with zone:
            return function(*arguments, **keywords)

    async def await_(*arguments: Any, **keywords: Any) -> Any:
        with zone:
            return await function(*arguments, **keywords)

    def generate(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        steps = function(*arguments, **keywords)
        resume, given = steps.send, None
        while True:
            try:
                with zone:
                    item = resume(given)
            except StopIteration as end:
                return end.value
            try:
                resume, given = steps.send, (yield item)
            except BaseException as error:
                resume, given = steps.throw, error

    async def generate_later(*arguments: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        steps = function(*arguments, **keywords)
        # The event loop must not close both: this one closes the other.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, lambda _: None)
        step = steps.asend(None)
        sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                with zone:
                    item = await step
            except StopAsyncIteration:
                return
            try:
                step = steps.asend((yield item))
            except BaseException as error:
                step = steps.athrow(error)

    wrapper: Callable[..., Any] = call
    if inspect.iscoroutinefunction(function):
        wrapper = await_
    elif inspect.isgeneratorfunction(function):
        wrapper = generate
    elif inspect.isasyncgenfunction(function):
        wrapper = generate_later
    return cast(_Function, functools.wraps(function)(wrapper))

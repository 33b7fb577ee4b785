"""A stand-in for a test function, which calls it as often as it is told to."""

import sys
from collections.abc import Callable, Generator
from contextlib import closing
from functools import wraps
from inspect import isawaitable, iscoroutinefunction
from typing import Any

Plan = Callable[[dict[str, Any]], Generator[None, None, None]]
"""It may change the keyword arguments, and yields once for each call."""

# One turn runs the callbacks that a call left, and the next drops the timers that they cancelled.
_LOOP_TURNS = 2


def repeating(test: Callable[..., Any], plan: Plan) -> Callable[..., Any]:
    @wraps(test)
    def repeat(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        result = None
        with closing(plan(keywords)) as calls:
            for _ in calls:
                result = test(*arguments, **keywords)
                if result is not None and (isawaitable(result) or hasattr(result, "__aiter__")):
                    break  # The test has not run, which pytest will say.
        return result

    @wraps(test)
    async def repeat_awaiting(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        result, asyncio = None, sys.modules.get("asyncio")
        with closing(plan(keywords)) as calls:
            for _ in calls:
                result = await test(*arguments, **keywords)
                if asyncio and asyncio._get_running_loop():
                    for _turn in range(_LOOP_TURNS):
                        await asyncio.sleep(0)
        return result

    return repeat_awaiting if iscoroutinefunction(test) else repeat

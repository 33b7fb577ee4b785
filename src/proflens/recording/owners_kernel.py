"""Decides which track a thread or an asyncio task writes its zones on.

It is compiled so that it runs no bytecode of its own: no other thread can come in between, and no
debugger or sampler sees it.
"""

import sys
import threading
from collections.abc import Callable
from typing import Any
from weakref import ref

from proflens.wire.container import Section

# A server has threads and tasks without end. Later ones share tracks, each while it is in a zone.
_MOST_NAMED = 256


class _Token:
    """Stands for a thread, and dies with it."""


class Owners:
    def __init__(self, note: Callable[[int, int, bytes], None]) -> None:
        self._note = note
        self._local = threading.local()
        self._held: dict[int, tuple[ref[Any], int]] = {}  # by the owner's id
        self._borrower: dict[int, int] = {}
        self._spare: tuple[list[int], list[int]] = [], []  # for threads, and for tasks
        self._spare_of: dict[int, list[int]] = {}
        self._counts = [0, 0]

    def claim(self, is_for_task: bool) -> tuple[int, bool, bool]:
        """The track of what is running, whether it is only lent, and whether it is a task's."""
        task = _current_task() if is_for_task else None
        is_task = task is not None
        owner = task if is_task else self._token()
        number = self._track_of(owner)
        if number is None:
            reference = ref(owner)
            number = self._new_track(task)
            self._held[id(owner)] = reference, number
            if number in self._spare_of:
                self._borrower[number] = id(owner)
        return number, number in self._spare_of, is_task

    def tracks_held(self) -> list[int]:
        """By the running task, and then by its thread."""
        numbers = [self._track_of(_current_task()), self._track_of(self._token())]
        return [number for number in numbers if number is not None]

    def give_back(self, number: int) -> None:
        owner = self._borrower.pop(number)
        if owner in self._held and self._held[owner][1] == number:
            del self._held[owner]
        self._spare_of[number].append(number)

    def _track_of(self, owner: object) -> int | None:
        held = self._held.get(id(owner))
        return held[1] if held and owner is not None and held[0]() is owner else None

    def _token(self) -> object:
        if not hasattr(self._local, "token"):
            self._local.token = _Token()
        return self._local.token

    def _new_track(self, task: Any) -> int:
        is_task = task is not None
        if self._spare[is_task]:
            return self._spare[is_task].pop()
        number = self._counts[0] + self._counts[1]
        self._counts[is_task] += 1
        shared = self._counts[is_task] - _MOST_NAMED
        thread, name = threading.get_native_id(), task.get_name() if is_task else ""
        if shared > 0:
            self._spare_of[number] = self._spare[is_task]
            thread, name = 0, f"later {'tasks' if is_task else 'threads'} {shared}"
        text = thread.to_bytes(4, "little") + name.encode(errors="backslashreplace")
        self._note(Section.TRACK_NAME, number, text)
        return number


def _current_task() -> Any:
    asyncio = sys.modules.get("_asyncio")
    loop = asyncio and asyncio._get_running_loop()
    return loop and sys.modules["asyncio"].current_task(loop)

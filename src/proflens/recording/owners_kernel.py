"""Decides which track a thread, an asyncio task or a greenlet writes its zones on.

It is compiled so that it runs no bytecode of its own: no other thread can come in between, and no
debugger or sampler sees it.
"""

import sys
import threading
from collections.abc import Callable
from typing import Any
from weakref import ref

import cython

from proflens.wire.container import Section

# A server has threads and tasks without end. Later ones share tracks, each while it is in a zone.
_MOST_NAMED = 256


class _Token:
    """Stands for a thread, and dies with it."""


class Owners:
    def __init__(self, note: Callable[[int, int, bytes], None]) -> None:
        self._note = note
        self._local = threading.local()
        self._running_loop: Any = None
        self._task_of: Any = None
        self._track_of_id: dict[int, int] = {}
        # By track: its owner, and the list that it goes back to if it is shared.
        self._owner: list[Any] = []
        self._owner_id: list[int] = []
        self._spare_of: list[list[int] | None] = []
        # For threads, and for tasks.
        self._spare: list[list[int]] = [[], []]
        self._counts = [0, 0]
        self.is_task = self.is_lent = False

    def claim(self, is_for_task: cython.bint) -> cython.Py_ssize_t:
        """The track of what is running. It sets `is_task`, and `is_lent` if it must go back."""
        owner = self._running(is_for_task)
        number: cython.Py_ssize_t = self._track_of(owner)
        if number < 0:
            reference = ref(owner)
            spare: list[int] = self._spare[type(owner) is not _Token]
            number = spare.pop() if spare else self._new_track(owner)
            key = self._owner_id[number] = id(owner)
            self._owner[number], self._track_of_id[key] = reference, number
        self.is_task, self.is_lent = type(owner) is not _Token, self._spare_of[number] is not None
        return number

    def held(self, is_for_task: cython.bint) -> cython.Py_ssize_t:
        """-1 if what is running has no track."""
        return self._track_of(self._running(is_for_task))

    def give_back(self, number: cython.Py_ssize_t) -> cython.int:
        key, spare = self._owner_id[number], self._spare_of[number]
        if self._track_of_id.get(key) == number:
            del self._track_of_id[key]
        assert spare is not None
        spare.append(number)
        return 0

    def _running(self, is_for_task: cython.bint) -> Any:
        task = self._current_task() if is_for_task else None
        if task is not None:
            return task
        greenlets: Any = sys.modules.get("greenlet._greenlet") if is_for_task else None
        if hasattr(greenlets, "getcurrent") and greenlets.getcurrent().parent is not None:
            return greenlets.getcurrent()
        if not hasattr(self._local, "token"):
            self._local.token = _Token()
        return self._local.token

    def _track_of(self, owner: object) -> cython.Py_ssize_t:
        number: cython.Py_ssize_t = self._track_of_id.get(id(owner), -1)
        return number if number >= 0 and self._owner[number]() is owner else -1

    def _new_track(self, owner: Any) -> cython.Py_ssize_t:
        is_task = type(owner) is not _Token
        thread, name = threading.get_native_id(), ""
        if is_task:
            name = owner.get_name() if hasattr(owner, "get_name") else "greenlet"
        self._counts[is_task] += 1
        shared = self._counts[is_task] - _MOST_NAMED
        if shared > 0:
            thread, name = 0, f"later {'tasks' if is_task else 'threads'} {shared}"
        number: cython.Py_ssize_t = len(self._owner)
        self._owner.append(None)
        self._owner_id.append(0)
        self._spare_of.append(self._spare[is_task] if shared > 0 else None)
        text = thread.to_bytes(4, "little") + name.encode(errors="backslashreplace")
        self._note(Section.TRACK_NAME, number, text)
        return number

    def _current_task(self) -> Any:
        if self._task_of is None:
            compiled: Any = sys.modules.get("_asyncio")
            if not hasattr(compiled, "Task"):
                return None
            self._running_loop = compiled._get_running_loop
            # Before 3.12, `current_task` is written in Python.
            self._task_of = getattr(compiled, "current_task", None) or compiled._current_tasks.get
        loop = self._running_loop()
        return None if loop is None else self._task_of(loop)

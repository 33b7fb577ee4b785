"""Watches /proc for when threads end, which py-spy does not say."""

import os
from contextlib import suppress
from pathlib import Path

from proflens.formats.recording.py_spy import Seen


def status_of(task: int | str) -> dict[str, str]:
    """Empty if it has ended."""
    with suppress(OSError):
        lines = Path(f"/proc/{task}/status").read_text(errors="replace").split("\n")
        status = {name: value.strip() for name, _, value in (n.partition(":") for n in lines)}
        if not status.get("State", "Z").startswith(("Z", "X")):
            return status
    return {}


class Lifetimes:
    def __init__(self, pid: int, children: bool) -> None:
        self.processes: dict[int, Seen] = {}
        self._children = children
        self._running: set[int] = set()
        self._others: dict[int, dict[str, str]] = {}
        self._numbers: dict[str, list[int]] = {}
        self._add(pid, status_of(pid))

    def look(self, now: int) -> None:
        if self._children:
            self._find_children()
        for pid in list(self._running):
            threads = _numbers_in(f"/proc/{pid}/task") if status_of(pid) else []
            if not threads:
                self._running.remove(pid)
            for thread in threads:
                for number in self._numbers_of(pid, thread):
                    self.processes[pid].last_alive[number] = now

    def _add(self, pid: int, status: dict[str, str]) -> None:
        self.processes[pid] = Seen(status.get("Name", ""), int(status.get("PPid", 0)), {})
        self._running.add(pid)

    def _find_children(self) -> None:
        self._others = {
            pid: self._others[pid] if pid in self._others else status_of(pid)
            for pid in _numbers_in("/proc")
            if pid not in self._running
        }
        for pid, status in self._others.items():
            if int(status.get("PPid", -1)) in self._running and pid not in self.processes:
                self._add(pid, status)

    def _numbers_of(self, pid: int, thread: int) -> list[int]:
        """A thread in a container has another number there, which py-spy may report."""
        task = f"{pid}/task/{thread}"
        if task not in self._numbers:
            self._numbers[task] = [*map(int, status_of(task).get("NSpid", str(thread)).split())]
        return self._numbers[task]


def _numbers_in(folder: str) -> list[int]:
    try:
        return [int(name) for name in os.listdir(folder) if name.isdecimal()]  # noqa: PTH208
    except OSError:
        return []

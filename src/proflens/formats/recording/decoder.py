"""Turns the bytes of a recording, given in pieces of any size, into a profile with its parts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any

from proflens.formats.recording.blocks import Blocks
from proflens.formats.recording.process import Process
from proflens.formats.thread_names import distinct_names
from proflens.model.errors import InputError
from proflens.model.problems import Problem, ProblemLog
from proflens.model.profile import Parts, ProfileData
from proflens.model.tables import Source
from proflens.wire.container import Ending, Loss

FORMAT = "recording"

_LOSSES = {
    Loss.TORN_SAMPLES: (
        "torn-samples",
        "a stack kept changing while it was read, and was left out",
    ),
    Loss.ROUNDED_VALUES: ("rounded-values", "a variable's value was rounded to fit a 64-bit float"),
    Loss.INTERRUPTIONS: (
        "interrupted",
        "the program made a recording of its own, whose time is missing here; it goes on as "
        "another process, and what it held before counts as live",
    ),
    Loss.CUT_STACKS: ("cut-stacks", "a very deep stack lost its outermost calls"),
}
# Below this share, the samples that are left say the same.
_TOLERATED_TORN = 0.01


class RecordingDecoder:
    """Call `feed` as bytes arrive, `snapshot` for the profile so far, and `finish` at the end."""

    def __init__(self) -> None:
        self._blocks = Blocks()

    def feed(self, data: bytes) -> None:
        self._blocks.feed(data)

    @property
    def has_ended(self) -> bool:
        """Whether every process so far has closed its streams."""
        processes = self._blocks.processes.values()
        return bool(processes) and all(process.ending != Ending.NONE for process in processes)

    def snapshot(self) -> ProfileData:
        """The profile of the whole blocks so far. Later input does not change it."""
        processes = [process.snapshot() for process in self._blocks.processes.values()]
        return self._profile(processes, [])

    def finish(self) -> ProfileData:
        losses = self._blocks.finish()
        processes = list(self._blocks.processes.values())
        log = ProblemLog()
        for process in processes:
            if process.ending == Ending.NONE:
                log.add(
                    "unfinished",
                    f"process {process.description.pid} was killed or is still running, or the "
                    f"disk was full: nothing is known of it after {process.time / 1e9:.1f} s",
                )
        return self._profile(processes, [*losses, *log.summary()])

    def _profile(self, processes: list[Process], losses: list[Problem]) -> ProfileData:
        if not processes:
            raise InputError(
                losses[0].message
                if losses
                else "the recording is empty: no Python process joined it"
            )
        processes.sort(key=lambda process: process.description.start)
        first = processes[0].description
        kinds = {"samples": first.cpu_period, "heap": first.heap_interval, "zones": first.zones}
        if not any(kinds.values()):
            raise InputError("the recording is empty: no recorder was running")
        shared = _shared(processes, [*self._blocks.problems.summary(), *losses], self._blocks.epoch)
        if first.attached:
            # What is asked of a recording's parts together needs their CPU time.
            return _part("samples", processes, shared)
        parts = Parts(
            {kind: partial(_part, kind, processes, shared) for kind in kinds if kinds[kind]}
        )
        return parts[next(iter(parts))]


def _part(
    kind: str, processes: Sequence[Process], shared: Callable[[ProfileData], ProfileData]
) -> ProfileData:
    pids = [f"pid {process.description.pid}" for process in processes]
    # A process that runs another program in its place keeps its id.
    labels = distinct_names(pids, [f"#{number}" for number in range(1, len(pids) + 1)])
    sources = tuple(
        Source(
            label,
            start=process.description.start,
            end=process.time,
            program=process.description.program,
        )
        for label, process in zip(labels, processes, strict=True)
    )
    return shared(import_module(f"{__package__}.{kind}").read_part(processes, sources))


def _shared(
    processes: Sequence[Process], problems: list[Problem], epoch: int | None
) -> Callable[[ProfileData], ProfileData]:
    """Adds what is true of the whole recording to a part."""
    first = processes[0].description
    endings = {process.ending for process in processes}
    details: dict[str, Any] = {
        "program": first.program,
        "python": first.python,
        "pid": first.pid,
        "processes": len(processes),
    }
    if first.attached:
        details["sampler"] = "py-spy"
    if Ending.DURATION in endings:
        details["stopped_by"] = "--duration"
    if Ending.MAX_SIZE in endings:
        message = "the recording stopped at its size limit, and the program went on"
        problems = [*problems, Problem("max-size", message)]

    def complete(part: ProfileData) -> ProfileData:
        own, log = dict(part.details), ProblemLog()
        losses = {loss: sum(process.losses[loss] for process in processes) for loss in Loss}
        if part.kind == "heap":
            own["sample_every"] = first.heap_interval
        if part.kind == "samples":
            own["period"] = first.cpu_period
            if not first.attached:
                own["torn_samples"] = losses[Loss.TORN_SAMPLES]
        if part.kind != "samples" or losses[Loss.TORN_SAMPLES] <= _TOLERATED_TORN * len(
            part.events
        ):
            del losses[Loss.TORN_SAMPLES]
        del losses[Loss.CUT_STACKS if part.kind == "zones" else Loss.ROUNDED_VALUES]
        for loss, count in losses.items():
            log.add(*_LOSSES[loss], count=count)
        return replace(
            part,
            format=FORMAT,
            is_python=True,
            duration=max(part.duration or 0, *(process.time for process in processes)),
            clock_origin=epoch,
            details=details | own,
            problems=(*problems, *part.problems, *log.summary()),
        )

    return complete

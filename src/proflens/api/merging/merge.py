"""Settles what is to be merged and where, and writes the result."""

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Unpack, cast

from proflens.api.export import check_format, format_named_by
from proflens.api.merging.task import Adder, File, Settings, usable_cores
from proflens.api.profile import Profile
from proflens.formats.loading import Input
from proflens.model.errors import ProflensError, QueryError
from proflens.model.filters import Filters, make_filters

# A worker takes about as long to start as this much takes to read.
_BYTES_FOR_A_JOB = 4 << 20
_BYTES_FOR_OPENING = 32 << 10


def merge(
    sources: Iterable[Input | Profile] | Input | Profile,
    output: str | os.PathLike[str] | IO[bytes] | None = None,
    *,
    to: str | None = None,
    kind: str | None = None,
    label_inputs: bool = False,
    skip_unreadable: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    input_format: str | None = None,
    collapse_anonymous_closures: bool = False,
    progress: Callable[[int, int], None] | None = None,
    **filters: Unpack[Filters],
) -> Profile:
    """The sum of profiles of one kind, which is also written to `output` if there is one.

    The filters apply to each input, after those that a `Profile` has already. `kind` picks the
    part of recordings. `label_inputs` keeps each input's name, as the grouping `input` and the
    label `input=NAME`. It takes up to `jobs` processes, or the Dask cluster at `scheduler`.
    `progress` is called with the number of inputs that are done, and the number in all.
    """
    to = to or format_named_by(output) or "pprof"
    check_format(to, {})
    list(make_filters(filters))
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise QueryError(f"--jobs must be 1 or more, not {jobs!r}")
    if jobs is not None and scheduler is not None:
        raise QueryError("--jobs makes no sense with --scheduler, whose workers do the work")
    is_one = isinstance(sources, str | os.PathLike | Profile) or hasattr(sources, "read")
    inputs = _Inputs(cast(Iterable[Input | Profile], [sources] if is_one else sources))
    if isinstance(output, str | os.PathLike):
        inputs.check_output(Path(output))
    reading = kind, input_format, collapse_anonymous_closures, strict
    settings = Settings(*reading, skip_unreadable, label_inputs, filters)
    adder, files, finished = Adder(settings), inputs.files, 0

    def done(count: int) -> None:
        nonlocal finished
        finished += count
        if progress:
            progress(finished, len(inputs.own) + len(files))

    for name, source in inputs.own:
        adder.add(name, source)
        done(1)
    if scheduler is None:
        from proflens.api.merging.workers import add_files

        work = sum(file.size + _BYTES_FOR_OPENING for file in files)
        jobs = jobs or min(usable_cores(), 1 + work // _BYTES_FOR_A_JOB)
        add_files(adder, files, settings, max(1, min(jobs, len(files))), done)
    elif files:
        from proflens.api.merging.cluster import subtotal_on

        adder.sum.absorb(subtotal_on(scheduler, files, settings, done))
    data = adder.sum.result()
    details = {**data.details, "named_twice": inputs.repeated or None}
    result = Profile(replace(data, name="merged", inputs=tuple(inputs.paths), details=details))
    if output is not None:
        result.export(output, to)
    return result


class _Inputs:
    def __init__(self, sources: Iterable[Input | Profile]) -> None:
        self.files: list[File] = []
        self.own: list[tuple[str, str | IO[bytes] | Profile]] = []
        """By name: what only this process can read, such as a pipe, or nobody can."""
        self.paths: list[str] = []
        self.repeated: list[str] = []
        self._seen: set[object] = set()
        for number, source in enumerate(sources, 1):
            if isinstance(source, Profile):
                self.own.append((source.data.name, source))
                self.paths += source.data.inputs
            elif isinstance(source, str | os.PathLike):
                self._add_path(os.fspath(source))
            else:
                self.own.append((f"input {number}", source))
        if not (self.files or self.own):
            raise QueryError("name at least one file")

    def check_output(self, output: Path) -> None:
        """Before the work, rather than after it."""
        if not os.path.isdir(output.parent):  # noqa: PTH112, as it never raises
            raise ProflensError(f"cannot write {output}: there is no such folder")
        with suppress(OSError):
            if self._seen & {_identity(path, path.stat()) for path in (output, output.parent)}:
                raise QueryError(
                    f"{output} is an input; if an earlier merge wrote it, it would count twice: "
                    "delete it, or name another file to write"
                )

    def _add_path(self, name: str) -> None:
        try:
            status = None if name == "-" else Path(name).stat()
        except OSError:
            status = None
        except ValueError:
            raise QueryError(f"{name!r} cannot be the name of a file") from None
        identity = _identity(Path(name), status) if status else name
        if identity in self._seen:
            self.repeated.append(name)
            return
        self._seen.add(identity)
        self.paths.append(name)
        path = str(Path(name).absolute())
        is_stored = status and (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))
        if status and is_stored and not path.startswith(("/dev/fd/", "/dev/stdin", "/proc/")):
            self.files.append(File(name, path, status.st_size))
        else:
            self.own.append(("standard input" if name == "-" else name, name))


def _identity(path: Path, status: os.stat_result) -> object:
    """Some file systems have no inode numbers."""
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()

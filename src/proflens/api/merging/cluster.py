"""Runs a merge on a Dask cluster, as a tree of merges.

Tasks are functions of the standard library applied to bytes. So the scheduler needs no proflens,
and a worker unpickles nothing of ours before it has compared versions.
"""

import operator
import os
import pickle
import pkgutil
import time
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from proflens.analysis.summing import Subtotal
from proflens.api.merging.task import Adder, File, Settings
from proflens.model.errors import ProflensError

CONNECT_SECONDS = 3
NO_WORKER_SECONDS = 30

_POLL_SECONDS = 0.5
_MOST_IN_LEAF = 64
_FAN_IN = 4
_TAIL_BYTES = 4096


def subtotal_on(
    address: str, files: Sequence[File], settings: Settings, done: Callable[[int], None]
) -> Subtotal:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise ProflensError("--scheduler needs Dask: pip install distributed") from None
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        reason = error.__cause__ or error
        raise ProflensError(f"no Dask scheduler answers at {address}: {reason}") from None
    try:
        # Dask forgets a result, and frees it, once no future stands for it.
        root = _submit(client, files, settings)
        _wait(client, root)
        subtotal: Subtotal = pickle.loads(root.result())
    except distributed.KilledWorker:
        raise ProflensError(
            "several workers died on the same files; if memory ran out, give them more"
        ) from None
    except (ImportError, AttributeError) as error:
        version = metadata.version("proflens")
        raise ProflensError(
            f"every worker needs proflens {version}, but one says: {error}"
        ) from None
    except (CancelledError, OSError):
        raise ProflensError(f"the connection to the scheduler at {address} was lost") from None
    finally:
        client.close()
    done(len(files))
    return subtotal


def run_task(version: str, job: bytes, *subtotals: bytes) -> bytes:
    """Adds up files and earlier subtotals, on a worker. Every release keeps this signature."""
    if (own := metadata.version("proflens")) != version:
        raise ProflensError(f"every worker needs proflens {version}, but one has {own}")
    settings, files = pickle.loads(job)
    adder = Adder(settings)
    for file, fingerprint in files:
        if _fingerprint(file.path) != fingerprint:
            raise ProflensError(
                f"a worker has no {file.path}, or another file there; "
                "the inputs must be at the same paths on every worker"
            )
        adder.add(file.name, file.path)
    for subtotal in subtotals:
        adder.sum.absorb(pickle.loads(subtotal))
    return pickle.dumps(adder.sum.subtotal(), pickle.HIGHEST_PROTOCOL)


def _submit(client: Any, files: Sequence[File], settings: Settings) -> Any:
    version = metadata.version("proflens")

    def task(name: str, own: Sequence[File], subtotals: Sequence[Any]) -> Any:
        job = pickle.dumps((settings, [(file, _fingerprint(file.path)) for file in own]))
        function = client.submit(pkgutil.resolve_name, f"{__name__}:run_task", pure=False)
        key = f"proflens-{name}-{os.urandom(16).hex()}"
        return client.submit(operator.call, function, version, job, *subtotals, key=key)

    threads = max(sum(client.nthreads().values()), 1)
    size = max(1, min(_MOST_IN_LEAF, len(files) // (_FAN_IN * threads)))
    level = [task("read", files[i : i + size], ()) for i in range(0, len(files), size)]
    while len(level) > 1:
        level = [task("sum", (), level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    return level[0]


def _wait(client: Any, root: Any) -> None:
    """Dask gives a dead worker's tasks to the others, but would wait for ever if there are none."""
    last_seen = time.monotonic()
    while not root.done():
        try:
            root.exception(timeout=_POLL_SECONDS)
        except TimeoutError:
            if client.nthreads():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > NO_WORKER_SECONDS:
                message = f"the cluster has had no workers for {NO_WORKER_SECONDS} seconds"
                raise ProflensError(message) from None


def _fingerprint(path: str) -> tuple[int, int] | None:
    """Enough to tell another file of the same name. A compressed one ends in its checksum."""
    try:
        if Path(path).is_dir():
            return len(list(Path(path).iterdir())), 0
        with Path(path).open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - _TAIL_BYTES, 0))
            return size, zlib.crc32(file.read())
    except OSError:
        return None

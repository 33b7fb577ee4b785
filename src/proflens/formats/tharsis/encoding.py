"""Writes threads of a profile as raw streams."""

from collections.abc import Iterable

import numpy as np

from proflens.formats.tharsis.encoder_kernel import encode_log
from proflens.model.errors import QueryError
from proflens.model.profile import ProfileData
from proflens.model.zone_log import log_of
from proflens.model.zones import UNNAMED, Log, Step, Thread
from proflens.wire.tharsis import info


def only_thread(profile: ProfileData) -> Thread:
    threads = profile.zone_tables().threads
    if len(threads) > 1:
        raise QueryError(
            f"a stream holds one thread, and there are {len(threads)}; choose one with --thread, "
            "or write them all with --to despiker"
        )
    return threads[0]


def stream_log(profile: ProfileData, thread: Thread) -> Log:
    """A stream has no doubles, so those of other formats become floats."""
    log, _ = log_of(profile, thread)
    doubles = np.flatnonzero(log.step == Step.DOUBLE)
    with np.errstate(over="ignore"):
        log.bits[doubles] = log.bits[doubles].view(np.float64).astype(np.float32).view(np.uint32)
    log.step[doubles] = Step.FLOAT
    return log


def encode(profile: ProfileData, threads: Iterable[Thread]) -> list[bytes]:
    zones = profile.zone_tables()
    infos = [list(map(info, names)) for names in (zones.zone_names, zones.variable_names)]
    for names in infos:
        names[UNNAMED] = b""
    return [encode_log(stream_log(profile, thread), *infos) for thread in threads]

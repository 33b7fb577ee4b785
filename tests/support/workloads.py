"""Simulated programs with known memory behaviour, as (born, died) in fractions of the run."""

import numpy as np

from proflens.api.profile import Profile
from proflens.formats.ocaml import ocaml_locations
from proflens.model.arrays import constant
from proflens.model.heap import Blocks, heap_events, heap_metrics
from proflens.model.profile import Noise, ProfileData
from proflens.model.stack_kernel import StackBuilder
from proflens.model.tables import NEVER, Source

SECOND = 10**9


def leak(random, count, since=0.0):
    return random.uniform(since, 1, count), np.full(count, np.inf)


def stepwise_leak(random, count, steps=6):
    born = (random.integers(0, steps, count) + random.uniform(0.45, 0.55, count)) / steps
    return born, np.full(count, np.inf)


def churn(random, count, lifetime=0.002):
    born = random.uniform(0, 1, count)
    return born, born + random.exponential(lifetime, count)


def filled_cache(random, count, until=0.3):
    return random.uniform(0, until, count), np.full(count, np.inf)


def memo_table(random, count, constant=0.15):
    """Fills ever more slowly, as most keys have been seen."""
    return random.exponential(constant, count), np.full(count, np.inf)


def fifo_cache(random, count, lifetime=0.2):
    born = random.uniform(0, 1, round(count / lifetime))
    return born, born + lifetime


def random_eviction(random, count, lifetime=1.0):
    """Full almost at once. Each new entry then replaces a random one."""
    born = np.concatenate(
        (random.uniform(0, 0.05, count), random.uniform(0.05, 1, round(count / lifetime)))
    )
    return born, np.maximum(born, 0.05) + random.exponential(lifetime, len(born))


def sawtooth(random, count, period=0.11):
    born = random.uniform(0, 1, round(count / period))
    return born, (born // period + 1) * period


def unswept_garbage(random, count, ratio=1.5):
    """Freed by the cycle after next, where the cycles get longer as a heap grows."""
    born = random.uniform(0.01, 1, count)
    phase = random.uniform()
    return born, ratio ** (np.floor(np.log(born) / np.log(ratio) - phase) + phase + 2)


def copied_list(random, count, copies=60):
    """Appending copies the whole list, so no block gets old."""
    born = np.concatenate(
        [np.full(random.poisson(count * i / copies), i / copies) for i in range(copies)]
    )
    return born, born + 1.001 / copies


def simulate(*sites, rate=0.001, warp=None):
    """A profile of (name, (born, died)) or (name, (born, died, samples)); `name:line` works too."""
    names = list(dict.fromkeys(name for name, _ in sites))
    columns = [
        (np.full(len(born), names.index(name)), born, died, *(rest or [np.ones(len(born))]))
        for name, (born, died, *rest) in sites
    ]
    site, born, died, samples = np.concatenate(columns, axis=1)
    site, born, died, samples = (column[born <= 1] for column in (site, born, died, samples))
    warp = warp or (lambda time: time)
    start = (warp(born) * SECOND).astype(np.int64)
    end = np.where(died > 1, NEVER, (warp(np.minimum(died, 1)) * SECOND).astype(np.int64))
    samples = samples.astype(np.int64)
    builder = StackBuilder()
    nodes = builder.add_children(constant(0, len(site)), site.astype(np.int32) + 1)
    stacks = builder.stacks(nodes)
    heap, last = np.zeros(len(site), np.uint8), np.full(len(site), len(site), np.int32)
    blocks = Blocks(samples, samples * 8000, heap, start, None, end, last)
    places = [
        (name.partition(":")[0], "app.ml", int(name.partition(":")[2] or 1), 0, 0) for name in names
    ]
    return Profile(
        ProfileData(
            format="simulated",
            kind="heap",
            locations=ocaml_locations(places),
            stacks=stacks,
            events=heap_events(nodes, blocks, ["minor"]),
            sources=(Source("simulated", 8 / rate, rate),),
            metrics=heap_metrics(Noise.SAMPLED, has_promotions=False),
            duration=int(warp(1.0) * SECOND),
        )
    )

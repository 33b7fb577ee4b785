"""Merges on a real Dask scheduler with worker processes, all on the loopback interface."""

import io
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import proflens
from proflens.api.merging import cluster as merging
from support.pprof import PprofWriter

distributed = pytest.importorskip("distributed")

# Given a path, it stops for good at the start of its third task of ours, and makes that file.
WORKER = """
import asyncio, itertools, pathlib, sys, threading
from distributed import Worker
from proflens.api.merging import cluster

address, *signal = sys.argv[1:]
run_task, calls = cluster.run_task, itertools.count(1)

def stalling(*arguments):
    if next(calls) == 3:
        pathlib.Path(*signal).touch()
        threading.Event().wait()
    return run_task(*arguments)

async def main():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    async with Worker(address, nthreads=1, memory_limit=0, **options) as worker:
        await worker.finished()

if signal:
    stalling.__module__, stalling.__qualname__ = cluster.__name__, "run_task"
    cluster.run_task = stalling
asyncio.run(main())
"""


class Cluster:
    def __init__(self, address):
        self.address, self.workers = address, []

    def start_worker(self, *signal):
        command = [sys.executable, "-c", WORKER, self.address, *map(str, signal)]
        self.workers.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return self.workers[-1]


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        scheduler_port=0,
        protocol="tcp",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        started = Cluster(local.scheduler_address)
        yield started
        for worker in started.workers:
            worker.kill()
            worker.wait()


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"host{number}.pb" for number in range(40)]
    for number, path in enumerate(paths):
        period = 10 ** (6 + number % 2)
        writer = PprofWriter(("cpu/nanoseconds",)).period("cpu/nanoseconds", period)
        writer.sample("main work", 3 * period).sample(f"main f{number % 7}", period, host="a")
        path.write_bytes(writer.finish())
    return paths


def saved(files, **options):
    proflens.merge(files, output := io.BytesIO(), label_inputs=True, **options)
    return output.getvalue()


def test_the_result_is_the_serial_one_although_a_worker_is_killed(cluster, files, run, tmp_path):
    stalled = tmp_path / "stalled"
    doomed = cluster.start_worker(stalled)
    merge = ThreadPoolExecutor(1).submit(saved, files, scheduler=cluster.address)
    # Alone at first, so that it surely holds two subtotals and is inside a third when it dies.
    deadline = time.monotonic() + 120
    while not stalled.exists():
        assert not merge.done() and doomed.poll() is None and time.monotonic() < deadline
        time.sleep(0.02)
    cluster.start_worker()
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
    doomed.kill()
    assert merge.result() == saved(files, jobs=1)
    assert proflens.open(io.BytesIO(merge.result())).top().total == 20 * 4 * 11 * 10**6

    files[17].write_bytes(b"\0nonsense")
    output = tmp_path / "out"
    words = ["merge", *files, "-o", output, "--label-inputs", "--scheduler", cluster.address]
    assert "host17.pb" in run(*words, status=2).stderr and not output.exists()
    assert "host17.pb" in run(*words, "--skip-unreadable").stderr
    assert output.read_bytes() == saved(files, jobs=1, skip_unreadable=True)


def test_a_cluster_without_workers_is_not_waited_for_for_ever(cluster, files, monkeypatch):
    monkeypatch.setattr(merging, "NO_WORKER_SECONDS", 0)
    with pytest.raises(proflens.ProflensError, match="no workers"):
        saved(files, scheduler=cluster.address)


def test_an_address_without_a_scheduler_is_named(files, monkeypatch):
    monkeypatch.setattr(merging, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(proflens.ProflensError, match=f"no Dask scheduler answers at {address}"):
            saved(files, scheduler=address)

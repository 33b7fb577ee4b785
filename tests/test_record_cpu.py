"""The CPU sampler, on programs whose split of time is known."""

import gc
import hashlib
import random
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import proflens
from proflens import CPUSampler, EntryTag, ExecutionState, ProflensError, QueryError
from support.recorded import linux_only, paths, totals

pytestmark = linux_only

_STRAIGHT = "    x = 1.0\n{lines}"
BODIES = {
    "call-free loop": "    x = 0\n    for i in range(int(n * 3000)): x += i\n",
    "straight line": _STRAIGHT,
    "straight line, tiny callee": _STRAIGHT + "    tiny()\n",
    "final sorted": "    return sorted(shuffled[: int(n * 700)])\n",
    "final in": "    return int(n * 9000) in ordered\n",
    "without the GIL": "    sha256(zeros[: int(n * 150_000)])\n",
}


def functions(body):
    chance = random.Random(1)
    space = {
        "tiny": lambda: None,
        "shuffled": [chance.random() for _ in range(10_000)],
        "ordered": list(range(100_000)),
        "zeros": memoryview(bytes(2_000_000)),
        "sha256": hashlib.sha256,
    }
    for name, size in zip("abc", (7, 2, 1), strict=True):
        lines = "    x = x * 1.0000001 + 0.5\n" * 1500 * size
        exec(f"def {name}(n):\n{body.format(lines=lines)}", space)
        yield name, space[name], size


def collect(sampler, count, work):
    deadline = time.monotonic() + 60
    while sampler.sample_count < count:
        assert time.monotonic() < deadline
        work()


@contextmanager
def on_a_free_core():
    """Where a thread has to queue for a core, the scheduler decides where it is found."""

    def ran_and_queued():
        return np.array(Path("/proc/thread-self/schedstat").read_text().split()[:2], np.int64)

    before = ran_and_queued()
    yield
    ran, queued = ran_and_queued() - before
    if queued > ran / 3:
        pytest.skip("the machine is too busy")


@pytest.mark.parametrize("sleepers", [0, 2])
@pytest.mark.parametrize("case", BODIES)
def test_a_known_split_is_found_within_three_points(case, sleepers):
    """With 8,000 samples, three points are over five standard errors."""
    chance, parts = random.Random(2), list(functions(BODIES[case]))
    spent = dict.fromkeys("abc", 0)

    def work():
        for name, function, size in chance.choices(parts, k=20):
            amount = size * chance.uniform(0.6, 1.4)
            before = time.thread_time_ns()
            function(amount)
            spent[name] += time.thread_time_ns() - before

    done = threading.Event()
    threads = [threading.Thread(target=done.wait) for _ in range(sleepers)]
    [thread.start() for thread in threads]
    try:
        with on_a_free_core(), CPUSampler(period="200us") as sampler:
            collect(sampler, 8000 * threading.active_count(), work)
    finally:
        done.set(), [thread.join() for thread in threads]
    cpu = totals(sampler.profile(), "cpu")
    found = sum(cpu[name] for name in spent)
    for name, nanoseconds in spent.items():
        assert cpu[name] / found == pytest.approx(nanoseconds / sum(spent.values()), abs=0.03)
    assert spent["a"] > 2 * spent["b"] > 2 * spent["c"]
    assert cpu.get("Event.wait", 0) < 0.01 * found


def test_sleep_gets_wall_time_and_the_work_before_it_gets_the_cpu_time():
    spent = {"work": 0, "rest": 0}

    def work():
        before = time.thread_time_ns()
        sum(range(100_000))
        spent["work"] += time.thread_time_ns() - before

    def rest():
        before = time.monotonic_ns()
        time.sleep(0.004)
        spent["rest"] += time.monotonic_ns() - before

    with on_a_free_core(), CPUSampler(period="500us") as sampler:
        collect(sampler, 3000, lambda: (work(), rest()))
    profile = sampler.profile()
    cpu, wall = (
        {name.rpartition(".")[2]: value for name, value in totals(profile, metric).items()}
        for metric in ("cpu", "time")
    )
    assert cpu["work"] == pytest.approx(spent["work"], rel=0.2)
    assert cpu.get("rest", 0) < 0.2 * cpu["work"]
    assert wall["rest"] == pytest.approx(spent["rest"], rel=0.2)


def test_cpu_time_is_not_shifted_along_a_burst_as_short_as_the_period():
    space, spent = {}, dict.fromkeys("abc", 0)
    for name in spent:
        exec(f"def {name}(): sum(range(20_000))", space)

    def burst():
        for name in spent:
            before = time.thread_time_ns()
            space[name]()
            spent[name] += time.thread_time_ns() - before
        time.sleep(0.001)

    with on_a_free_core(), CPUSampler(period="800us") as sampler:
        collect(sampler, 4000 * threading.active_count(), burst)
    cpu = totals(sampler.profile(), "cpu")
    assert cpu["a"] / cpu["c"] == pytest.approx(spent["a"] / spent["c"], rel=0.25)


def test_no_stack_is_pieced_together_from_two_moments():
    space = {}
    source = """
def inner_a(): return 1
def inner_b(): a = b = 1; return a
def outer_a(): return inner_a()
def outer_b(): return inner_b()
def calls():
    for _ in range(10_000): outer_a(); outer_b()
"""
    exec(source, space)
    with CPUSampler(period="100us", filter={"own": "<string>"}) as sampler:
        collect(sampler, 10_000, space["calls"])
    found = paths(sampler.profile(), "samples")
    possible = [("calls", f"outer_{x}", f"inner_{x}")[:n] for x in "ab" for n in range(4)]
    assert sum(count for path, count in found.items() if path not in possible) < 50
    assert found["calls", "outer_a"] > 100


def test_threads_and_code_that_come_and_go_cannot_crash_it(recorder):
    recorder.run(
        """
        import threading, time
        def down(n): return down(n - 1) if n else sum(x for x in range(50))
        def churn():
            space = {"down": down}
            exec("def fresh(): return down(700)", space)
            space["fresh"]()
        end = time.monotonic() + 1.5
        while time.monotonic() < end:
            threads = [threading.Thread(target=churn) for _ in range(8)]
            [thread.start() for thread in threads], [thread.join() for thread in threads]
        """,
        *("--period", "100us", "--sample-every", "4KiB"),
    )
    assert totals(recorder.open("samples"))["fresh"] > 0


def test_take_sample_gives_each_threads_entries_innermost_first():
    ready, done = threading.Event(), threading.Lock()

    def parked():
        ready.set(), done.acquire()

    with done:
        thread = threading.Thread(target=parked)
        thread.start(), ready.wait()
        sampler = CPUSampler()
        while (sample := sampler.take_sample())[thread.ident][0].root_name.endswith(("set", "_")):
            pass
        mine = CPUSampler(filter={"mine": True}).take_sample()[thread.ident]
        short = CPUSampler(stack_limit=2).take_sample()
    thread.join()
    names = [entry.root_name for entry in sample[thread.ident]]
    assert names[:2] == [parked.__qualname__, "Thread.run"]
    assert [entry.root_name for entry in mine] == [parked.__qualname__]
    assert [len(short[ident]) for ident in (thread.ident, threading.get_ident())] == [2, 2]
    entry = sample[threading.get_ident()][0]
    assert entry.root_name == sys._getframe().f_code.co_qualname
    assert (entry.source_section.file, entry.language) == (__file__, "python")
    assert entry.tags == EntryTag.ROOT
    if sys.version_info < (3, 13):
        assert (entry.state, entry.tier) == (ExecutionState.INTERPRETED, 0)
    assert not sampler.has_data


def test_it_pauses_resumes_clears_and_closes():
    def first():
        time.sleep(0.001)

    def second():
        time.sleep(0.001)

    def names():
        return {name.rpartition(".")[2] for name in totals(sampler.profile())}

    sampler = CPUSampler(period="1ms").start()
    for setting, value in (("period", "2ms"), ("delay", 0), ("stack_limit", 5), ("filter", {})):
        with pytest.raises(ProflensError, match="pause"):
            setattr(sampler, setting, value)
    collect(sampler, 50, first)
    assert "first" in names() and sampler.is_collecting
    sampler.pause()
    count = sampler.sample_count
    time.sleep(0.3)
    assert sampler.sample_count == count
    sampler.stack_limit = 1
    assert not sampler.has_stack_overflowed
    sampler.resume()
    collect(sampler, count + 50, second)
    sampler.pause()
    assert {"first", "second"} <= names() and sampler.has_stack_overflowed
    profile = sampler.profile()
    assert profile.top("time").total < profile.data.duration * threading.active_count() - 0.29e9
    sampler.clear()
    assert not sampler.has_data and not names()
    sampler.delay = "1h"
    with sampler:
        time.sleep(0.02)
    assert not sampler.has_data
    sampler.close()
    for refused in (sampler.start, sampler.take_sample, sampler.profile):
        with pytest.raises(ProflensError, match="closed"):
            refused()


@pytest.mark.parametrize(
    "wrong", [{"period": 10}, {"delay": "-1s"}, {"stack_limit": 0}, {"filter": {"size": 1}}]
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(QueryError):
        CPUSampler(**wrong)


def test_an_unsupported_interpreter_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("proflens.recording.places_kernel.IS_SUPPORTED", False)
    for refused in (CPUSampler, proflens.record(tmp_path / "run.proflens").start):
        with pytest.raises(ProflensError, match=r"needs CPython 3\.11 to"):
            refused()
    assert not any(tmp_path.iterdir())


def test_clearing_frees_what_was_collected():
    sampler = CPUSampler()
    for _ in range(50):
        sampler.clear()
    gc.collect()
    assert sum(type(each).__name__ == "SampleRecorder" for each in gc.get_objects()) < 10

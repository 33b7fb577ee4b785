"""`record --pid`, on processes that the tests start."""

import json
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

import proflens
from proflens.api.attaching import py_spy
from proflens.formats.recording.py_spy import Seen, Spied, recording_of

MS = 1_000_000
WAITING = """
import sys, threading
def rest(): threading.Event().wait()
threading.Thread(target=rest, name="resting", daemon=True).start()
print(flush=True)
sys.stdin.read()
"""
SPLIT = """
import random, sys, time
def spin(seconds):
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        pass
def seventy(unit): spin(7 * unit)
def twenty(unit): spin(2 * unit)
def ten(unit): spin(unit)
spent = {seventy: 0, twenty: 0, ten: 0}
print(flush=True)
sys.stdin.readline()
while sum(spent.values()) < 3:
    unit = random.uniform(0.001, 0.003)
    for part in spent:
        start = time.perf_counter()
        part(unit)
        spent[part] += time.perf_counter() - start
print(*(seconds / sum(spent.values()) for seconds in spent.values()), flush=True)
"""


@pytest.fixture
def start():
    with ExitStack() as undo:

        def start(*words, **options):
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            process = subprocess.Popen([*map(str, words)], text=True, **pipes, **options)
            undo.enter_context(process)
            undo.callback(process.kill)
            return process

        yield start


@pytest.fixture
def python(start):
    def python(code):
        process = start(sys.executable, "-c", code)
        process.stdout.readline()
        try:
            Path(f"/proc/{process.pid}/mem").open("rb").close()
            scope = Path("/proc/sys/kernel/yama/ptrace_scope")
            # Yama lets a parent trace, but not py-spy, which is a cousin.
            if os.geteuid() and scope.exists() and int(scope.read_text()):
                raise PermissionError
        except PermissionError:
            pytest.skip("ptrace is refused")
        return process

    return python


@pytest.fixture
def attach(start, command, tmp_path):
    def attach(process, *options):
        """Returns once py-spy has been sampling for a while."""
        words = ["record", "--pid", process.pid, "-o", tmp_path / "a.proflens", *options]
        recorder = start(*command, *words, start_new_session=True)
        while not is_sampling(recorder):
            assert recorder.poll() is None, recorder.stderr.read()
            time.sleep(0.02)
        time.sleep(0.3)
        return recorder

    return attach


def children_of(process):
    pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if py_spy.status_of(pid).get("PPid") == str(process.pid)]


def is_sampling(recorder):
    try:
        logs = [Path(f"/proc/{pid}/fd/1") for pid in children_of(recorder)]
        return any(log.is_file() and b"Sampling" in log.read_bytes() for log in logs)
    except OSError:
        return False


def totals(profile, by=None):
    return {row.name: row.total for row in profile.top("time", by, n=0).rows}


def test_py_spy_and_our_sampler_agree_on_a_known_split(python, attach, run, tmp_path):
    program = python(SPLIT)
    recorder = attach(program, "--period", "2ms")
    spied_truth = program.communicate("\n")[0]
    assert recorder.wait() == 0
    own = tmp_path / "own.proflens"
    own_truth = run(
        "record", "--cpu", "--period", "2ms", "-o", own, "-c", SPLIT, stdin=b"\n"
    ).stdout
    spied_count = int(recorder.stderr.read().split(": ")[2].split()[0].replace(",", ""))
    own_count = proflens.open(own).top("samples").total
    misses = []
    for path, truth in ((tmp_path / "a.proflens", spied_truth), (own, own_truth)):
        times = [totals(proflens.open(path))[name] for name in ("seventy", "twenty", "ten")]
        # A busy machine bends the split, so the program says what it was.
        shares = zip(times, map(float, truth.split()), strict=True)
        misses.append([time / sum(times) - true for time, true in shares])
    for share, spied, ours in zip((0.7, 0.2, 0.1), *misses, strict=True):
        variances = [2 * share * (1 - share) / count for count in (spied_count, own_count)]
        assert abs(spied) < 5 * math.sqrt(variances[0])
        assert abs(ours) < 5 * math.sqrt(variances[1])
        assert abs(spied - ours) < 5 * math.sqrt(sum(variances))


def test_it_stops_at_the_duration_with_only_what_py_spy_gives(python, run, tmp_path):
    program = python(WAITING)
    done = run(
        "record", "--pid", program.pid, "--duration", "0.5s", "-o", tmp_path / "{pid}.proflens"
    )
    path = tmp_path / f"{program.pid}.proflens"
    assert "stopped at --duration" in done.stderr and "proflens view" in done.stderr
    assert program.poll() is None and list(tmp_path.iterdir()) == [path]
    profile = proflens.open(path, strict=True)
    assert [metric.name for metric in profile.data.metrics] == ["time"]
    assert set(totals(profile, "thread")) == {"MainThread", "resting"}
    assert "rest" in totals(profile.where(thread="resting", idle=True))
    assert profile.data.details["python"] == sys.version.split()[0]
    for words in ("info", "top --by line", "tree", "timeline", f"diff {path}"):
        run(*words.split(), path)
    for to in ("pprof", "folded", "speedscope", "html"):
        run("export", path, "--to", to, "-o", tmp_path / to)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_and_not_the_process(python, attach, tmp_path, number):
    program = python(WAITING)
    recorder = attach(program)
    assert not list(tmp_path.iterdir())
    os.killpg(recorder.pid, number)
    assert recorder.wait() == 0 and "rest" in totals(proflens.open(tmp_path / "a.proflens"))
    assert program.communicate() == ("", "") and program.returncode == 0


def test_py_spy_does_not_outlive_a_killed_command(python, attach):
    recorder = attach(python(WAITING))
    (spy,) = children_of(recorder)
    recorder.kill()
    deadline = time.monotonic() + 20
    while py_spy.status_of(spy):
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(("option", "count"), [("--children", 2), ("--no-children", 1)])
def test_a_forked_child_is_a_process_of_its_own(python, attach, tmp_path, option, count):
    program = python(
        "import os\n"
        "def parent(): os.wait()\n"
        "def child(): print(flush=True); os.read(0, 1)\n"
        "parent() if os.fork() else child()"
    )
    recorder = attach(program, option)
    program.communicate()
    assert recorder.wait() == 0
    profile = proflens.open(tmp_path / "a.proflens", strict=True)
    assert len(profile.data.sources) == count and ("child" in totals(profile)) == (count == 2)
    assert "child" not in totals(profile.where(process=program.pid))
    assert b"os.fork" not in (tmp_path / "a.proflens").read_bytes()


def test_a_file_is_replaced_only_if_asked(python, attach, run, tmp_path):
    program, path = python(WAITING), tmp_path / "a.proflens"
    recorder = attach(program)
    path.write_text("precious")
    recorder.terminate()
    assert recorder.wait() == 0
    (other,) = set(tmp_path.iterdir()) - {path}
    assert other.name in recorder.stderr.read() and proflens.open(other).kind == "samples"
    words = ["record", "--pid", program.pid, "--duration", "0.3s", "-o", path]
    assert "exists" in run(*words, status=2).stderr and path.read_text() == "precious"
    run(*words, "--overwrite")
    assert proflens.open(path).kind == "samples"


def test_a_process_that_is_not_python_or_is_gone(python, start, run, tmp_path):
    python(WAITING)
    other, path = start("cat"), tmp_path / "old.proflens"
    path.write_text("precious")
    words = ["record", "--pid", other.pid, "-f", "-o", path]
    assert "(cat) is not a Python" in run(*words, "--no-children", status=2).stderr
    other.communicate()
    assert "there is no running process" in run(*words, status=2).stderr
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


def test_a_suspended_process_is_not_called_something_else(python, run, tmp_path):
    program = python(WAITING)
    program.send_signal(signal.SIGSTOP)
    words = ["--pid", program.pid, "--duration", "0.1s", "-o", tmp_path / "a.proflens"]
    assert "is suspended" in run("record", *words, status=2).stderr


def test_py_spy_is_missing_or_refused(start, run, monkeypatch, tmp_path):
    pid, fake = start("cat").pid, tmp_path / "py-spy"
    fake.write_text("#!/bin/sh\necho 'Permission Denied: Try running again' >&2; exit 1")
    fake.chmod(0o755)
    done = run("record", "--pid", pid, "-o", tmp_path / "a.proflens", status=2, PATH=str(tmp_path))
    assert f"ptrace of process {pid} is refused" in done.stderr
    monkeypatch.setattr(py_spy, "find_command", lambda name: None)
    with pytest.raises(proflens.ProflensError, match=r"pip install .py-spy"):
        py_spy.PySpy(pid, 100, children=False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--heap", "only CPU samples"),
        ("--zones", "only CPU samples"),
        ("--no-cpu", "only CPU samples"),
        ("-o a.ctf", "holds a heap"),
        ("--max-size 1MB", "use --duration"),
        ("--period 2s", "at most 1s"),
        ("--duration 1ms", "at least one"),
        ("--live", "either --pid or --live"),
        ("app.py", "either --pid or a program"),
    ],
)
def test_what_attaching_cannot_do_is_refused(start, run, words, message):
    assert message in run("record", "--pid", start("cat").pid, *words.split(), status=2).stderr


def test_a_stack_lasts_until_the_next_or_until_its_thread_ends(tmp_path):
    changes = [
        (1, 0, "B", "thread (7): main"),
        (1, 0, "B", "outer"),
        (1, 0, "B", "inner"),
        (2, 10, "B", "thread (8): brief"),
        (2, 10, "B", "work"),
        (1, 300, "E", "inner"),
        # A new thread has the same `tid`, and ends before /proc is looked at.
        (2, 500, "E", "work"),
        (2, 500, "E", "thread (8): brief"),
        (2, 500, "B", "thread (9)"),
        (2, 500, "B", "blink"),
        *((1, 1001, "E", name) for name in ("outer", "thread (7): main")),
        *((2, 1001, "E", name) for name in ("blink", "thread (9)")),
    ]
    position = {"filename": "app.py", "line": 1}
    trace = [
        {"pid": 7, "tid": tid, "ts": 1000 * ms, "ph": phase, "name": name, "args": position}
        for tid, ms, phase, name in changes
    ]
    seen = {7: Seen("python", 1, {7: 1000 * MS, 8: 60 * MS})}
    spied = Spied(json.dumps(trace).encode(), seen, "3.12.0", 5 * MS, 0, 0, 1000 * MS, 0, False)
    (tmp_path / "a.proflens").write_bytes(recording_of(spied))
    profile = proflens.open(tmp_path / "a.proflens", strict=True)
    assert totals(profile) == {
        "outer": 1000 * MS,
        "inner": 300 * MS,
        "work": 50 * MS,
        "blink": 5 * MS,
    }
    assert totals(profile.where(from_="600ms"), "thread") == {"main": 400 * MS}

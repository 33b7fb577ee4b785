"""A recorded program behaves as it does alone, and its recording survives it."""

import os
import re
import sys
import time
from pathlib import Path

import pytest

import proflens
from support.profiles import codes
from support.recorded import linux_only, paths, totals

pytestmark = linux_only

SELF_PORTRAIT = """
    import gc, os, pickle, signal, sys, threading
    print(__name__, sys.argv, sys.path, __spec__ and __spec__.name, sys.flags)
    print(sys._getframe().f_back is None, sys.gettrace(), sys.getprofile(), gc.isenabled())
    print(threading.active_count(), len(sys._current_frames()), os.open(os.devnull, 0))
    print([signal.getsignal(number) for number in range(1, 16)])
    print(sorted(name for name in os.environ if not name.startswith("PROFLENS_RECORD")))
    print("numpy" in sys.modules, "click" in sys.modules, os._exit, os.execve in os.supports_fd)
    import numbers; print(numbers.__file__)
    print(pickle.loads(pickle.dumps(os._exit)) is os._exit, getattr(sys, "customised", False))
    def fail(): raise ValueError("as it would alone")
    fail()
"""


def without_summary(text):
    return re.sub(r"(?m)^proflens: (recorded|to see it).*\n", "", text)


@pytest.mark.parametrize(
    "words",
    [
        ["program.py", "-o", "--heap", "--help"],
        ["-m", "program", "-o", "x", "--"],
        ["-mprogram"],
        ["-c", "import program", "-m"],
        ["package"],
    ],
)
def test_the_program_sees_what_it_sees_alone(recorder, words):
    recorder.write(SELF_PORTRAIT), recorder.write(SELF_PORTRAIT, "package/__main__.py")
    recorder.write("", "numbers.py"), recorder.write("", "package/numbers.py")
    recorder.write("import sys; sys.customised = True", "site/sitecustomize.py")
    folders = os.pathsep.join(filter(None, ["site", os.environ.get("PYTHONPATH")]))
    alone = recorder.call([sys.executable, *words], 1, PYTHONPATH=folders)
    recorded = recorder.call(recorder.command(*words), 1, PYTHONPATH=folders)
    assert recorded.stdout == alone.stdout and alone.stdout.endswith("True True\n")
    assert without_summary(recorded.stderr) == alone.stderr != recorded.stderr
    assert list(recorder.open(None).data.parts) == ["samples", "heap", "zones"]


def test_a_command_is_found_and_may_be_a_wrapper(recorder):
    recorder.write("import sys; kept = bytes(30 << 20); sys.exit(int(sys.argv[1]))")
    tool = recorder.folder / recorder.write(
        f'#!/bin/sh\n"{sys.executable}" program.py "$@"', "b/tool"
    )
    tool.chmod(0o755)
    recorder.call(recorder.command("tool", 7), 7, PATH=f"{tool.parent}:{os.environ['PATH']}")
    assert totals(recorder.open("heap"))["<module>"] > 25 << 20


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("sys.exit(3)", 3),
        ("os._exit(4)", 4),
        ("os.kill(os.getpid(), signal.SIGTERM); print('never')", -15),
        ("os.kill(os.getpid(), signal.SIGINT); time.sleep(9)", -2),
        ("signal.signal(15, signal.SIG_DFL); signal.raise_signal(15)", -15),
        ("signal.signal(15, lambda *_: sys.exit(5)); os.kill(os.getpid(), 15); time.sleep(9)", 5),
        ("os.execv('/bin/sh', ['sh', '-c', 'exit 6'])", 6),
        ("os.closerange(3, 1024); files = [open('other', 'a') for _ in range(950)]", 0),
    ],
)
def test_nothing_is_lost_however_it_ends(recorder, ending, status):
    source = f"import os, signal, sys, time, proflens\nwith proflens.zone('last'): pass\n{ending}"
    assert recorder.run(source, status=status).stdout == ""
    profile = recorder.open("zones")
    assert paths(profile) == {("last",): 1} and codes(profile) == []
    assert all(path.stat().st_size == 0 for path in recorder.folder.glob("other"))


def test_it_is_written_while_one_long_call_holds_the_gil_and_survives_sigkill(recorder):
    source = """
        import itertools, proflens
        def stuck():
            kept = bytes(50 << 20)
            print(flush=True)
            sum(itertools.repeat(0))
        with proflens.zone("open"): stuck()
        """
    with recorder.start(source) as process:
        process.stdout.readline()
        time.sleep(2)
        running = recorder.open("samples")
        process.kill()
    assert codes(running) == codes(recorder.open("heap")) == ["unfinished"]
    assert totals(recorder.open("samples"), "time")["stuck"] > 1e9
    assert totals(recorder.open("heap"), "live")["stuck"] > 45 << 20
    assert totals(recorder.open("zones"))["open"] > 1e9


BUSY = """
    import time, proflens
    end = time.monotonic() + 1
    while time.monotonic() < end:
        with proflens.zone("step"): sum(range(200))
    print("done")
"""


def test_a_full_disk_stops_the_recording_and_not_the_program(recorder):
    limit = "\n    import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"
    done = recorder.run(limit + BUSY)
    assert done.stdout == "done\n" and done.stderr.count("warning: cannot write") == 1
    assert codes(recorder.open("zones")) == ["unfinished"]


def test_max_size_is_never_passed(recorder):
    done = recorder.run(BUSY, "--max-size", "200KB")
    assert done.stdout == "done\n" and "stopped at --max-size" in done.stderr
    assert 150_000 < recorder.path.stat().st_size <= 200_000
    assert codes(recorder.open("zones")) == ["max-size"]


def test_duration_ends_the_recording_whole(recorder):
    source = "import time, proflens\ntime.sleep(3)\nwith proflens.zone('late'): print('done')"
    assert recorder.run(source, "--duration", "1.5s").stdout == "done\n"
    profile = recorder.open("zones")
    assert 1.5e9 <= profile.data.duration < 3e9 and not paths(profile) and codes(profile) == []


def test_memory_stays_bounded_however_many_zones_there_are(recorder):
    source = """
        import proflens, resource
        def peak(): return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        before, step = peak(), proflens.zone("x" * 200)
        for _ in range(1_000_000):
            with step: pass
        print(peak() - before)
        """
    assert int(recorder.run(source).stdout) < 40e6 < 200e6 < recorder.path.stat().st_size
    recorder.path.unlink()


def test_an_existing_file_is_kept_unless_asked_and_names_are_filled_in(recorder):
    recorder.path.write_text("precious")
    assert "exists" in recorder.run("print('ran')", status=2).stderr
    assert recorder.path.read_text() == "precious"
    recorder.run("pass", "--overwrite")
    assert recorder.open(None).format == "recording"
    recorder.path = recorder.folder / "run-{pid}-{time}.proflens"
    pid = recorder.run("import os; print(os.getpid())").stdout.strip()
    (made,) = recorder.folder.glob("run-*")
    assert re.fullmatch(rf"run-{pid}-\d{{8}}-\d{{6}}\.proflens", made.name)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a program"),
        (["-m"], "name a program"),
        (["python3", "-uI", "tool"], "skips the step"),
        (["missing.py"], "no script or command"),
        (["--sample-every", "0", "tool"], "at least"),
        (["--period", "5", "tool"], "needs a unit"),
        (["--heap", "--period", "5ms", "tool"], "not running"),
        (["--no-heap", "--no-cpu", "--no-zones", "tool"], "nothing to record"),
        (["--cpu", "-o", "a.ctf", "tool"], "heap alone"),
        (["-o", "a.json", "tool"], "use export"),
        (["-f", "-o", "tool", "tool"], "is the program"),
        (["-o", "no/such/folder", "tool"], "cannot write"),
    ],
)
def test_a_wrong_request_runs_nothing_and_leaves_nothing(recorder, words, message):
    recorder.write("print('ran')", "tool")
    done = recorder.call(recorder.command(*words), 2)
    assert message in done.stderr and done.stdout == ""
    assert [path.name for path in recorder.folder.iterdir()] == ["tool"]


def test_arguments_and_the_environment_stay_out_of_the_recording(recorder):
    recorder.call(recorder.command(recorder.write("pass"), "--password=hunter2"), KEY="hunter2")
    assert b"hunter2" not in recorder.path.read_bytes()


def test_a_block_leaves_the_process_as_it_found_it(tmp_path):
    def state():
        import gc

        threads = len([*Path("/proc/self/task").iterdir()])
        return dict(os.environ), [*sys.meta_path], [*gc.callbacks], id(os._exit), threads

    before = state()
    with pytest.raises(KeyError), proflens.record(tmp_path / "run.proflens") as recording:
        with pytest.raises(proflens.ProflensError, match="already"):
            proflens.record(tmp_path / "other.proflens").start()
        raise KeyError
    time.sleep(0.05)
    assert state() == before and codes(recording.open()) == []
    assert not (tmp_path / "other.proflens").exists()


def test_a_program_that_records_itself_can_be_recorded(recorder):
    recorder.run(
        """
        import proflens
        with proflens.zone("before"): pass
        with proflens.record("own.proflens"), proflens.zone("inside"): pass
        with proflens.zone("after"): pass
        """
    )
    assert paths(recorder.open("zones")) == {("before",): 1, ("after",): 1}
    assert codes(recorder.open("heap")) == ["interrupted"]
    assert paths(proflens.open(recorder.folder / "own.proflens", kind="zones")) == {("inside",): 1}


def test_sigterm_inside_the_recorders_own_locks_loses_nothing(recorder):
    source = """
        import proflens
        step = proflens.zone("step")
        print(flush=True)
        while True:
            with step: bytes(999)
        """
    for _ in range(4):
        with recorder.start(source, "-f", "--sample-every=4KiB") as process:
            process.stdout.readline(), time.sleep(0.05), process.terminate()
        assert process.returncode == -15 and codes(recorder.open("zones")) == []

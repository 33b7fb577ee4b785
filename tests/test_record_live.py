"""`record --live`: the program behaves as it does alone, while the viewer follows it."""

import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

import proflens
from proflens.api.attaching.lifetimes import status_of
from support.live import status, total, until

WAITING = "import os, sys; print(os.getpid(), flush=True); sys.stdin.read(); sys.exit(7)"
COUNTING = """
import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
print(os.getpid(), flush=True)
sys.stdin.readline()
sys.exit(7)
"""
SURROUNDINGS = """
import os, signal, sys
print(sys.stdin.read(), sys.argv, os.environ.get("OPENBLAS_NUM_THREADS"))
print(signal.pthread_sigmask(signal.SIG_BLOCK, ()), [*map(signal.getsignal, signal.Signals)])
print([n for n in os.listdir("/proc/self/fd") if int(n) < 100])
sys.exit(3)
"""


@pytest.fixture
def live(command, tmp_path):
    with ExitStack() as undo:

        def live(code, *, terminal=None):
            words = ["record", "--live", "--no-open", "-o", tmp_path / "{pid}.proflens", "-c", code]
            process = subprocess.Popen(
                [*command, *words],
                **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
                preexec_fn=None if terminal is None else lambda: os.login_tty(terminal),
                text=True,
            )
            undo.enter_context(process)
            undo.callback(process.kill)
            return process

        yield live


@pytest.fixture
def terminal():
    controller, device = pty.openpty()
    with os.fdopen(controller, "r+b", buffering=0) as screen:
        yield screen, device
    os.close(device)


def test_the_viewer_follows_the_program_and_ends_with_it(live, tmp_path):
    process = live(WAITING)
    url, pid = process.stderr.readline().strip(), int(process.stdout.readline())
    until(lambda: total(url))
    earlier = total(url)
    until(lambda: total(url) > earlier)
    assert status(url)["state"] == "live"
    output, errors = process.communicate()
    assert (output, process.returncode) == ("", 7) and "proflens: recorded" in errors
    assert proflens.open(tmp_path / f"{pid}.proflens", strict=True).data.details["pid"] == pid


def test_the_program_finds_what_it_would_alone(run, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    program = ["-c", SURROUNDINGS, "--port", "1"]
    alone = subprocess.run(
        [sys.executable, *program], input=b"in", capture_output=True, check=False
    )
    done = run("record", "--live", "-o", tmp_path / "a.proflens", *program, stdin=b"in", status=3)
    assert done.stdout == alone.stdout.decode() and done.stderr.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_ends_the_program_and_is_the_exit_status(live, number):
    process = live(WAITING)
    pid = int(process.stdout.readline())
    process.send_signal(number)
    assert process.wait(30) == -number
    until(lambda: not status_of(pid))


def test_in_a_terminal_ctrl_c_is_the_programs_and_then_the_viewers(live, terminal):
    screen, device = terminal
    process = live(COUNTING, terminal=device)
    url, _ = screen.readline().decode().strip(), screen.readline()
    screen.write(b"\x03")
    assert b"interrupted" in screen.readline()
    until(lambda: total(url))
    screen.write(b"\n")
    while b"the program has ended" not in (line := screen.readline()):
        assert b"interrupted" not in line
    until(lambda: status(url)["state"] == "ended")
    screen.write(b"\x03")
    assert process.wait(30) == 7


def test_in_a_terminal_sigterm_ends_both(live, terminal):
    screen, device = terminal
    process = live(WAITING, terminal=device)
    assert screen.readline().startswith(b"http://") and int(screen.readline())
    process.terminate()
    assert process.wait(30) == -signal.SIGTERM


def test_open_starts_a_browser_that_can_be_signalled(run, tmp_path):
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(
        f"#!{sys.executable}\nimport os, signal, sys\n"
        f"with open('{seen}~', 'w') as file:\n"
        "    print(sys.argv[1], signal.pthread_sigmask(signal.SIG_BLOCK, ()), file=file)\n"
        f"os.rename('{seen}~', '{seen}')"
    )
    browser.chmod(0o755)
    words = ["--live", "--open", "-o", tmp_path / "a.proflens", "-c", "pass"]
    url = run("record", *words, BROWSER=str(browser)).stderr.split()[0]
    until(seen.exists)
    assert seen.read_text() == f"{url} set()\n"


def test_the_program_does_not_start_after_a_mistake(run, tmp_path):
    path, program = tmp_path / "a.proflens", ["-c", "print('ran')"]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = run("record", "--live", "--port", port, "-o", path, *program, status=2)
    assert "cannot listen" in done.stderr and not done.stdout and not path.exists()
    assert "are for --live" in run("record", "--port", 0, "-o", path, *program, status=2).stderr
    path.write_text("precious")
    done = run("record", "--live", "-o", path, *program, status=2)
    assert done.stderr.count("exists") == 1 and "http" not in done.stderr and not done.stdout

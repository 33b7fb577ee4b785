"""Several processes in one recording, up to real servers."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest

import proflens
from support.recorded import linux_only, paths, totals

pytestmark = linux_only

MIB = 1 << 20
POOL = """
    import multiprocessing, sys, proflens
    kept = []
    @proflens.zone("job")
    def job(_): kept.append(bytes(10 << 20))
    def inherited(): return bytes(50 << 20)
    if __name__ == "__main__":
        before = inherited()
        with multiprocessing.get_context(sys.argv[1]).Pool(3, maxtasksperchild=2) as pool:
            pool.map(job, range(8), 1)
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_join_the_recording_and_lose_nothing_when_terminated(recorder, method):
    command = recorder.command("--sample-every=32KiB", recorder.write(POOL), method)
    assert recorder.call(command).stderr.count("\n") == 2
    heap = recorder.open("heap")
    assert paths(recorder.open("zones")) == {("job",): 8}
    assert totals(heap)["job"] == pytest.approx(80 * MIB, rel=0.05)
    assert totals(heap)["inherited"] == pytest.approx(50 * MIB, rel=0.05)
    assert len(totals(heap.where("job"), by="process")) >= 4
    assert totals(heap, "peak")["job"] < 65 * MIB


def test_a_fork_brings_no_warning_about_our_threads(recorder):
    source = "import logging, os\nos.wait() if os.fork() else os._exit(0)"
    assert "Warning" not in recorder.run(source, PYTHONWARNINGS="always").stderr


def test_no_children_leaves_them_and_their_environment_alone(recorder):
    source = """
        import os, subprocess, sys
        subprocess.run([sys.executable, "-c", "import os; print('_RECORD' in str(os.environ))"])
        os.wait() if os.fork() else os._exit(0)
        """
    done = recorder.run(source, "--no-children")
    assert done.stdout == "False\n" and len(recorder.open(None).data.sources) == 1


def test_forks_beside_busy_threads_never_hang_and_sampling_goes_on(recorder):
    source = """
        import ctypes, os, threading, time, proflens
        raw = ctypes.CDLL(None)
        raw.PyMem_RawMalloc.restype, raw.PyMem_RawFree.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
        def busy():
            while True:
                with proflens.zone("busy"): raw.PyMem_RawFree(raw.PyMem_RawMalloc(9999))
        def forks():
            for _ in range(15):
                if os.fork() == 0:
                    with proflens.zone("child"): bytes(99999)
                    os._exit(0)
                assert os.wait()[1] == 0
        def afterwards(): time.sleep(0.3)
        threading.Thread(target=busy, daemon=True).start()
        other = threading.Thread(target=forks)
        other.start(), other.join(), forks(), afterwards()
        """
    recorder.run(source, "--sample-every=1KiB", "--period=1ms")
    assert paths(recorder.open("zones"))["child",] == 30
    assert totals(recorder.open("samples"))["afterwards"] > 10


def test_a_block_records_the_children_that_it_starts(recorder):
    source = """
        import subprocess, sys, proflens
        child = [sys.executable, "-c", "import proflens\\nwith proflens.zone('child'): pass"]
        with proflens.record("run.proflens"):
            subprocess.run(child)
        subprocess.run(child)
        """
    assert recorder.call([sys.executable, recorder.write(source)]).stderr == ""
    assert paths(recorder.open("zones")) == {("child",): 1}


APPLICATION = """
    import os, proflens
    kept = []
    @proflens.zone("request")
    def take_request():
        kept.append(bytes(1 << 20))
        return str(os.getpid()).encode()
    def wsgi(environment, start):
        start("200 OK", [])
        return [take_request()]
    async def asgi(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body", "body": take_request()})
"""
SERVERS = {
    "gunicorn": "gunicorn --preload --workers 2 --max-requests 10 --bind fd://{} application:wsgi",
    "uvicorn": "uvicorn --workers 2 --lifespan off --fd {} application:asgi",
}


def answer(listener):
    with closing(HTTPConnection(*listener.getsockname(), timeout=60)) as connection:
        connection.request("GET", "/")
        return connection.getresponse().read()


@pytest.mark.parametrize("server", SERVERS)
def test_a_real_server_is_recorded_whole_up_to_sigterm(recorder, server):
    recorder.write(APPLICATION, "application.py")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        words = SERVERS[server].format(listener.fileno()).split()
        with subprocess.Popen(
            recorder.command("--sample-every=32KiB", *words),
            cwd=recorder.folder,
            env=os.environ | {"HOME": str(recorder.folder)},
            pass_fds=[listener.fileno()],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                workers = {f"pid {int(answer(listener))}" for _ in range(45)}
                process.send_signal(signal.SIGTERM)
                errors = process.communicate(timeout=60)[1]
            finally:
                process.kill()
    assert process.returncode == 0 and "proflens: recorded" in errors
    heap = recorder.open("heap")
    assert paths(recorder.open("zones")) == {("request",): 45}
    by_process = totals(heap.where("take_request"), by="process")
    assert by_process.keys() == workers
    assert sum(by_process.values()) == pytest.approx(45 * MIB, rel=0.05)
    assert server == "uvicorn" or len(workers) >= 5


def test_a_fork_from_inside_uvloop_does_not_stop_the_recorder(recorder):
    source = """
        import asyncio, os, time, uvloop
        def afterwards(): time.sleep(0.3)
        async def main():
            child = await asyncio.create_subprocess_exec("true")
            await child.wait()
            afterwards()
            os.kill(os.getpid(), 15)
            print("survived", flush=True)
        uvloop.run(main())
        """
    assert recorder.run(source, status=-15).stdout == ""
    profile = recorder.open("samples")
    assert totals(profile)["afterwards"] > 10 and profile.problems == ()


def test_what_a_signal_handler_raises_during_a_fork_is_not_lost(recorder):
    source = """
        import os, signal, time
        def ring(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, ring)
        for turn in range(40):
            try:
                signal.setitimer(0, 0.002 + turn / 7000)
                end = time.monotonic() + 5
                while time.monotonic() < end:
                    os.waitpid(os.fork() or os._exit(0), 0)
                raise SystemExit("lost")
            except TimeoutError:
                pass
        """
    assert "ignored" not in recorder.run(source, "--no-children").stderr


@pytest.mark.parametrize("name", ["run.proflens", "run.ctf"])
def test_a_child_that_forks_only_to_run_a_program_is_no_loss(recorder, name):
    recorder.path = recorder.folder / name
    source = """
        import os, subprocess, sys
        subprocess.run([sys.executable, "-c", "bytes(9 << 20)"], preexec_fn=os.setsid)
        """
    assert "warning" not in recorder.run(source).stderr
    found = [proflens.open(path, kind="heap") for path in recorder.folder.glob("run*")]
    assert sum(totals(each).get("<module>", 0) for each in found) > 8 * MIB
    assert not any(each.problems for each in found)

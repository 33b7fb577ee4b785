"""The cell magic, in a real IPython and a real Jupyter kernel."""

import os
import subprocess
import sys

import pytest
from jupyter_client.manager import KernelManager

import proflens

# It runs until it has been sampled, however slow the machine is.
BUSY = """
import proflens
from proflens.recording import joining
def busy():
    kept.append(bytes(20_000_000))
    seen = joining.current.cpu.samples
    while joining.current.cpu.samples < seen + 100:
        sum(range(10_000))
kept = []
"""
OUTERMOST = """
for part in map(_profile.data.part, ("samples", "heap")):
    stacks, places = part.stacks, part.locations
    rows = stacks.location[1:][stacks.parent[1:] == 0]
    print("outermost", set(map(places.name.text, rows)))
"""


@pytest.fixture
def ipython(tmp_path):
    def ipython(*cells):
        (tmp_path / "temporary").mkdir()
        script = f"for cell in {('%load_ext proflens', *cells)!r}:\n"
        script += "    print('success', get_ipython().run_cell(cell, store_history=True).success)"
        folders = {"IPYTHONDIR": str(tmp_path / "ipython"), "TMPDIR": str(tmp_path / "temporary")}
        done = subprocess.run(
            [sys.executable, "-m", "IPython", "--colors=nocolor", "-c", script],
            cwd=tmp_path,
            env=os.environ | folders,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=True,
        )
        assert not list((tmp_path / "temporary").iterdir())
        return done.stdout

    return ipython


def test_a_cell_runs_in_the_namespace_and_shows_only_its_own_calls(ipython, tmp_path):
    cell = "%%proflens --period 1ms\nanswer = 6\nbusy()\nanswer * 7"
    output = ipython(BUSY, cell, "print('got', answer, _, _profile.kind)", OUTERMOST)
    assert "got 6 42 samples" in output and "busy" in output and "success False" not in output
    assert output.count("outermost {'<module>'}") == 2 and "interactiveshell" not in output
    assert not list(tmp_path.glob("*.proflens"))


def test_a_line_has_options_and_then_python(ipython, tmp_path):
    line = """%proflens --heap -o 'my run-{pid}.proflens' text = "it's -o" * 1_000_000"""
    inside = (
        "def double(n):\n    x = %proflens --zones n * 2\n    return x\nprint('got', double(4))"
    )
    output = ipython(line, "print(text[:7], _profile.kind)", inside)
    assert "it's -o heap" in output and "got 8" in output
    (kept,) = tmp_path.glob("my run-[0-9]*.proflens")
    assert proflens.open(kept).kind == "heap"


def test_an_exception_has_its_traceback_and_the_profile(ipython):
    cell = "%%proflens --kind heap\nbusy()\nquotient = 1 / 0"
    output = ipython(BUSY, cell, "print('got', _profile.top(n=1).rows[0].name)", "%proflens pass")
    assert "ZeroDivisionError" in output and "quotient = 1 / 0" in output and "got busy" in output
    assert output.count("success False") == 1 and "magic.py" not in output


def test_mistakes_are_short_messages_and_run_nothing(ipython, tmp_path):
    (tmp_path / "old.proflens").write_text("precious")
    lines = ["--pid 1", "--period soon", "-o old.proflens", "-o 'open", "--help"]
    output = ipython(*(f"%%proflens {line}\nprint('it', 'ran')" for line in lines), "%proflens")
    assert output.count("UsageError") == 5 and "--sample-every" in output
    assert "Traceback" not in output and "it ran" not in output


def test_a_notebook_gets_the_viewer_without_the_kernels_threads(tmp_path):
    manager = KernelManager(
        transport="ipc", ip=str(tmp_path / "k"), connection_file=str(tmp_path / "k.json")
    )
    manager.start_kernel(env=os.environ | {"IPYTHONDIR": str(tmp_path)})
    client, messages = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(60)
        for cell in ("%load_ext proflens", BUSY, "%%proflens\nbusy()", OUTERMOST):
            reply = client.execute_interactive(cell, output_hook=messages.append, timeout=60)
            assert reply["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    (shown,) = (m["content"]["data"] for m in messages if m["msg_type"] == "display_data")
    assert "<iframe" in shown["text/html"]
    printed = "".join(m["content"]["text"] for m in messages if m["msg_type"] == "stream")
    assert printed.count("outermost {'<module>'}") == 2, printed

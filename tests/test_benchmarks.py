import subprocess
import sys

import pytest

import proflens
from benchmarks.inputs import ROOT, repeat_trace


def test_a_repeated_trace_is_sound_and_holds_every_run(shop, tmp_path):
    once, thrice = proflens.open(shop), proflens.open(repeat_trace(shop, 3, tmp_path), strict=True)
    expected = [(row.name, 3 * row.total) for row in once.top("samples", n=0).rows]
    assert [(row.name, row.total) for row in thrice.top("samples", n=0).rows] == expected


@pytest.mark.parametrize(
    ("kind", "command_name"), [("heap", "leaks"), ("size", "deps"), ("zones", "frames")]
)
def test_the_benchmarks_run(kind, command_name):
    command = [
        sys.executable,
        "-m",
        "benchmarks",
        "--quick",
        f"--kind={kind}",
        "--runs",
        "1",
        "--peer",
        "copy=cat {}",
    ]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "| `copy` |" in output and f"| `{command_name}` |" in output and "| Target |" in output


def test_the_benchmark_of_formats_runs():
    words = ["--format=chrome", "--format=despiker", "--megabytes=0.3", "--runs=1"]
    command = [sys.executable, "-m", "benchmarks.formats", *words]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "| `chrome` from `chrome` |" in output and "| `despiker` |" in output


def test_the_benchmark_of_the_viewer_runs():
    command = [sys.executable, "-m", "benchmarks.viewer", "--quick", "--runs=1"]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    assert "| shop.ctf |" in output and "Drag, ms" in output

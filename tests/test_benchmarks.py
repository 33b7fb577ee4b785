import subprocess
import sys

import pytest

import proflens
from benchmarks.inputs import ROOT, repeat_trace
from benchmarks.recording.pairs import Ratio


def benchmark(*words):
    return subprocess.check_output([sys.executable, "-m", *words], cwd=ROOT, encoding="utf-8")


def test_a_repeated_trace_is_sound_and_holds_every_run(shop, tmp_path):
    once, thrice = proflens.open(shop), proflens.open(repeat_trace(shop, 3, tmp_path), strict=True)
    expected = [(row.name, 3 * row.total) for row in once.top("samples", n=0).rows]
    assert [(row.name, row.total) for row in thrice.top("samples", n=0).rows] == expected


@pytest.mark.parametrize(
    ("kind", "command_name"), [("heap", "leaks"), ("size", "deps"), ("zones", "frames")]
)
def test_the_benchmarks_run(kind, command_name):
    output = benchmark("benchmarks", "--quick", f"--kind={kind}", "--runs=1", "--peer=copy=cat {}")
    assert "| `copy` |" in output and f"| `{command_name}` |" in output and "| Target |" in output


def test_the_benchmark_of_formats_runs():
    words = ["--format=chrome", "--format=despiker", "--megabytes=0.3", "--runs=1"]
    output = benchmark("benchmarks.formats", *words)
    assert "| `chrome` from `chrome` |" in output and "| `despiker` |" in output


def test_the_benchmark_of_the_viewer_runs():
    output = benchmark("benchmarks.viewer", "--quick", "--runs=1")
    assert "| shop.ctf |" in output and "Drag, ms" in output


def test_the_benchmark_of_recording_runs():
    output = benchmark("benchmarks.recording", "--quick")
    assert output.count("| proflens, all three |") == 4 and "| tracemalloc, 32 frames |" in output
    assert "| A reused zone |" in output and "| `proflens record -c pass` |" in output


def test_the_benchmark_of_the_gate_runs():
    output = benchmark("benchmarks.gate", "--quick")
    assert "| shop.ctf |" in output and "| Median frame | 120 frames |" in output


def test_the_benchmark_of_merging_runs():
    assert "| `merge --jobs 1` |" in benchmark("benchmarks.merge", "--quick")


def test_the_benchmark_of_the_pytest_plugin_runs():
    output = benchmark("benchmarks.pytest_plugin", "--quick")
    assert "| Leaks 100 bytes a call | 2 of 2 |" in output and "| Each unmarked test |" in output


def test_the_benchmark_of_sql_runs():
    output = benchmark("benchmarks.sql", "--quick")
    assert "| shop.ctf" in output and "| `export --to parquet` |" in output


def test_the_interval_of_a_median_is_that_of_the_sign_test():
    # The tables give the 6th and the 15th of 20, and the 2nd and the 8th of 9.
    assert Ratio.of(range(20, 0, -1)) == (10.5, 6, 15) and Ratio.of(range(1, 10)) == (5, 2, 8)
    verdicts = [Ratio(2, 1, 3).verdict(most) for most in (0.5, 2, 3)]
    assert verdicts == ["**missed**", "unresolved", "met"]

"""How often the pytest plugin is wrong, and what it costs. Prints Markdown tables."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from xml.etree import ElementTree

import click
import pytest

from benchmarks.__main__ import print_table
from proflens.cli import pytest_plugin

TESTS = """
import json, os, pathlib, sys
import pytest

trials = pytest.mark.parametrize("trial", range(int(os.environ["TRIALS"])))
example = pytest.mark.proflens(peak="50MiB", leak="10KiB", repeat=200)
kept, HEADER = [], sys.getsizeof(b"")

def work():
    rows = json.loads(json.dumps([{"id": number} for number in range(2)]))
    rows.append(rows)
    return pathlib.PurePath(f"file{id(rows)}")

def hold(size):
    # Chained pairs, so that the peak is known and is made of blocks that sampling can miss.
    chain = None
    for _ in range(size // 256):
        chain = (chain, bytes(256 - HEADER - sys.getsizeof((0, 0))))

@trials
@example
def test_clean(trial):
    work()

@trials
@example
def test_leaky(trial):
    work()
    kept.append(bytes(100 - HEADER - 8))

@trials
@pytest.mark.proflens(peak=2_000_000, repeat=2)
def test_under(trial):
    hold(1_800_000)

@trials
@pytest.mark.proflens(peak=2_000_000, repeat=2)
def test_over(trial):
    hold(2_200_000)

@example
def test_churn():
    for _ in range(int(os.environ["CHURN"]) // 200 // 133):
        bytes(100)
"""
CASES = {
    "clean": "Leaks nothing",
    "leaky": "Leaks 100 bytes a call",
    "under": "Peak 10% under its limit",
    "over": "Peak 10% over its limit",
}


@click.command()
@click.option("--trials", default=200, help="Of each case.")
@click.option("--quick", is_flag=True, help="Only show that it works.")
def main(trials: int, quick: bool) -> None:
    trials, churn = (2, 10**7) if quick else (trials, 2 * 10**9)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_cases.py").write_text(TESTS)
        sizes = {"TRIALS": str(trials), "CHURN": str(churn)}
        print_table(
            ["Test", "Failed", "Median ms for each"],
            [[title, *rate(run(folder, ["-k", case], sizes))] for case, title in CASES.items()],
        )
        (marked,), (plain,) = (
            run(folder, ["-k", "churn", *words], sizes) for words in ([], ["--proflens-off"])
        )
        verdict = "passes" if marked.find("failure") is None else "**fails**"
        print_table(
            ["Cost", "Measured"],
            [
                ["Loading the plugin", f"{loading_time(2 if quick else 15) * 1e3:.1f} ms"],
                ["Each unmarked test", f"{unmarked_time(folder) * 1e6:.1f} µs"],
                [
                    f"{churn / 1e9:g} GB of small objects in 200 calls, under a 10 KiB leak limit",
                    f"{marked.get('time')} s, and it {verdict}; one plain call takes "
                    f"{plain.get('time')} s",
                ],
            ],
        )


def run(folder: Path, words: list[str], variables: dict[str, str]) -> list[ElementTree.Element]:
    command = [sys.executable, "-m", "pytest", "-p", pytest_plugin.__name__, "--junitxml=out.xml"]
    environment = os.environ | variables | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run(
        [*command, *words], cwd=folder, env=environment, capture_output=True, check=False
    )
    return list(ElementTree.parse(folder / "out.xml").iter("testcase"))


def rate(cases: list[ElementTree.Element]) -> list[str]:
    failures = [each.text or "" for case in cases for each in case.iter("failure")]
    if others := [text for text in failures if not re.match(r"\w+: .* over the limit", text)]:
        raise SystemExit(f"a test failed without a verdict: {others[0]}")
    seconds = statistics.median(float(case.attrib["time"]) for case in cases)
    return [f"{len(failures)} of {len(cases)}", f"{seconds * 1e3:.0f}"]


def loading_time(runs: int) -> float:
    """Timed inside the process, as it is far less than pytest's own start-up varies."""
    code = (
        "import pytest, time; start = time.perf_counter();"
        f"import {pytest_plugin.__name__}; print(time.perf_counter() - start)"
    )
    command = [sys.executable, "-c", code]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(runs))


def unmarked_time(folder: Path) -> float:
    """Of the one hook that such a test passes through."""
    times = []

    class Timer:
        def pytest_runtestloop(self, session: pytest.Session) -> bool:
            (item,) = session.items
            timer = timeit.Timer(
                lambda: pytest_plugin.pytest_runtest_call(item), timer=time.process_time
            )
            times.append(min(timer.repeat(5, 10_000)) / 10_000)
            return True

    (folder / "test_plain.py").write_text("def test_plain(): pass")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    pytest.main(["-p", "no:terminal", str(folder / "test_plain.py")], [Timer()])
    return times[0]


if __name__ == "__main__":
    main()

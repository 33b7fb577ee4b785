"""A full disk or an interrupt leaves the old file, and nothing beside it."""

import os
import resource
import subprocess
import sys

import pytest

WRITERS = [
    "export {shop} --to pprof -o {out}",
    "export {shop} --to html -o {out}",
    "export {shop} --to parquet -o {out}",
    "merge {shop} {shop} --jobs 1 -o {out}",
    "check {shop} --budget {budget} --junit {out}",
]
# The signal arrives when all is written but the last step.
INTERRUPTED = """
import signal, sys
from proflens.cli.main import main

def interrupt(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("result"):
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(interrupt)
main()
"""


@pytest.fixture(params=WRITERS, ids=lambda text: text.replace("{shop} ", "").partition(" -o")[0])
def words(request, shop, tmp_path):
    (tmp_path / "result").write_text("old")
    places = {"shop": shop, "out": tmp_path / "result", "budget": shop.with_name("budgets.toml")}
    return [word.format(**places) for word in request.param.split()]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_full_disk(command, words, tmp_path):
    done = subprocess.run(
        [*command, *words],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        # Python would leave its own cache cut short.
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2 and "cannot write" in done.stderr.splitlines()[-1]
    assert contents(tmp_path) == {"result": "old"}


def test_an_interrupt(words, tmp_path):
    command = [sys.executable, "-c", INTERRUPTED, *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 130 and "Traceback" not in done.stderr
    assert contents(tmp_path) == {"result": "old"}

"""Checks an installed wheel with nothing but its own dependencies. cibuildwheel runs this."""

import importlib
import json
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

import proflens

EXAMPLES = Path(__file__).parent.parent / "examples"
ONE_OF_EACH_KIND = ("shop.ctf", "cart.v8.json.zst", "mandelbrot.json", "game.tharsis.zst")


def run(*words):
    command = [sys.executable, "-W", "error", "-m", "proflens", *map(str, words)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def check_kernels():
    for module in pkgutil.walk_packages(proflens.__path__, "proflens."):
        is_built = sys.platform == "linux" or not module.name.startswith("proflens.recording.")
        if module.name.endswith("_kernel") and is_built:
            assert not importlib.import_module(module.name).__file__.endswith(".py"), module.name


def check_reading():
    for name in (*ONE_OF_EACH_KIND, "orbits.proflens"):
        total = json.loads(run("top", EXAMPLES / name, "--json"))["total"]
        assert total == proflens.open(EXAMPLES / name).top().total > 0, name


def check_viewer():
    assert b"<script>" in run("export", EXAMPLES / "shop.ctf", "--to", "html", "-o", "-")


def check_recording():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.proflens"
        run("record", "-o", path, EXAMPLES / "orbits.py", 120)
        recording = proflens.open(path)
        assert recording.frames().count == 120
        assert recording.top("peak").total > 0
        assert recording.where(focus="play").top("time").total > 0


if __name__ == "__main__":
    check_kernels()
    check_reading()
    check_viewer()
    if sys.platform == "linux":
        check_recording()

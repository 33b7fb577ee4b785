"""What one zone costs, loop included, beside a context manager in C that does nothing."""

import shutil
import statistics
import subprocess
import sys
import time
from contextlib import nullcontext
from importlib import util
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import Timer

import proflens
from benchmarks.recording.pairs import Cost, Times

FLOOR = "An empty C context manager"
REUSED = "A reused zone"

# Each statement, and whether zones are being recorded.
_CASES = {
    FLOOR: ("with empty: pass", False),
    REUSED: ("with reused: pass", True),
    "`zone(name)` each time": ("with proflens.zone('step'): pass", True),
    "A call of a decorated function": ("decorated()", True),
    "The same call, undecorated": ("plain()", False),
    "A reused zone, while nothing records": ("with reused: pass", False),
    "`zone(name)`, while nothing records": ("with proflens.zone('step'): pass", False),
    "A decorated call, while nothing records": ("decorated()", False),
}


def zone_costs(rounds: int, zones: int) -> dict[str, tuple[float, Cost]]:
    """Nanoseconds for each, and its ratio to the floor."""

    def plain() -> None:
        pass

    pairs: dict[str, list[tuple[Times, Times]]] = {name: [] for name in _CASES}
    with TemporaryDirectory() as folder:
        names = {"proflens": proflens, "empty": _empty_context(folder), "plain": plain}
        names |= {"reused": proflens.zone("step"), "decorated": proflens.zone("step")(plain)}
        recording = proflens.record(f"{folder}/zones.proflens", zones=True, overwrite=True)
        for _ in range(rounds):
            for name, (statement, is_recorded) in _CASES.items():
                floor = _time(_CASES[FLOOR][0], names, zones)
                with recording if is_recorded else nullcontext():
                    pairs[name].append((_time(statement, names, zones), floor))
    return {
        name: (statistics.median(own.wall for own, _ in each) / zones * 1e9, Cost.of(each))
        for name, each in pairs.items()
    }


def _time(statement: str, names: dict[str, object], count: int) -> Times:
    timer, cpu = Timer(statement, globals=names), time.process_time()
    return Times(timer.timeit(count), time.process_time() - cpu)


def _empty_context(folder: str) -> object:
    """Those of the standard library all do some work, which would flatter a zone."""
    source = shutil.copy(Path(__file__).with_name("empty_context.py"), folder)
    subprocess.run(
        [sys.executable, "-m", "Cython.Build.Cythonize", "-i3q", source],
        check=True,
        capture_output=True,
    )
    (built,) = Path(folder).glob("empty_context*.so")
    spec = util.spec_from_file_location("empty_context", built)
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Empty()

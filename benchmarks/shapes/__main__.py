"""Times every question on profiles of unusual shapes: `python -m benchmarks.shapes`."""

import compileall
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

import click

import proflens
from benchmarks.__main__ import print_table
from benchmarks.shapes import questions
from benchmarks.shapes.makers import INPUTS, make
from benchmarks.timing import YARDSTICK, time_in_turn

_Result = TypeVar("_Result")

_SIZE, _QUICK_SIZE = 1_000_000, 2500
# What is quicker on the smaller input counts as this long, since its growth is mostly noise.
_LEAST_SECONDS = 0.02
# A million names take seconds to read, and the rest of these commands is timed in Python too.
_READING_AND_A_CALL = (
    *("top --ignore", "info", "tree", "timeline", "leaks", "frames", "variables", "objects"),
    *("check", "export --to svg"),
)
_PAGE = "export --to html"
_TITLES = [
    *("Input, MB", "`top`, s (÷ yardstick)", "Slowest report, s", "Slowest export or merge, s"),
    *("Python, s", "Viewer, s", "Worst growth", "Peak MB: `top`, any"),
]


class Times(NamedTuple):
    input_megabytes: float
    yardstick: float
    seconds: dict[str, dict[str, float]]
    """By the way of asking, and then by question."""
    megabytes: dict[str, float]


@click.command()
@click.option("--only", multiple=True, metavar="WORD", help="A kind or a shape. All must match.")
@click.option("--size", default=_SIZE, help="The events of the larger inputs.")
@click.option("--all", "is_all", is_flag=True, help="Leave no command out, and print every time.")
@click.option("--quick", is_flag=True, help="Only show that it runs: the figures mean nothing.")
def main(only: Sequence[str], size: int, is_all: bool, quick: bool) -> None:
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    rows, size = [], _QUICK_SIZE if quick else size
    for kind, shape in (each for each in INPUTS if {*only} <= {*each}):
        click.echo(f"Timing {kind}, {shape}", err=True)
        left_out = () if is_all or shape != "names" else _READING_AND_A_CALL
        # A saved page has a largest size, so its growth says little.
        smaller = measure(kind, shape, size // 10, quick, (*left_out, *[_PAGE] * (not is_all)))
        larger = measure(kind, shape, size, quick, left_out)
        if is_all:
            print_table([f"{kind}, {shape}", "Tenth, s", "Whole, s"], every_time(smaller, larger))
        rows.append([f"{kind}, {shape}", *summary(smaller, larger)])
    print_table(["", *_TITLES], rows)


def measure(kind: str, shape: str, size: int, quick: bool, left_out: tuple[str, ...]) -> Times:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        _apart(make, kind, shape, size, path)
        lines = questions.commands(kind, shape, path)
        if quick:
            lines = {name: lines[name] for name in ("top", "export --to svg")}
        program = [sys.executable, "-m", "proflens"]
        commands = {
            name: [*program, *words]
            for name, words in lines.items()
            if not name.startswith(left_out)
        }
        timings = time_in_turn({YARDSTICK: ["gzip", "-1", "-c", str(path)], **commands}, 1)
        yardstick = timings.pop(YARDSTICK).seconds
        seconds = {"command": {name: timing.seconds for name, timing in timings.items()}}
        megabytes = {name: timing.megabytes for name, timing in timings.items()}
        seconds |= _apart(questions.seconds_once_loaded, path)
        return Times(path.stat().st_size / 1e6, yardstick, seconds, megabytes)


def _apart(work: Callable[..., _Result], *arguments: object) -> _Result:
    """In another process, since a command's peak memory starts from that of this one."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def summary(smaller: Times, larger: Times) -> Iterator[str]:
    commands = larger.seconds["command"]
    yield f"{larger.input_megabytes:.1f}"
    yield f"{commands['top']:.2f} ({commands['top'] / larger.yardstick:.1f})"
    writers = {
        name: each for name, each in commands.items() if name.startswith(("export", "merge"))
    }
    reports = {name: each for name, each in commands.items() if name not in writers}
    for seconds in (reports, writers, larger.seconds["Python"], larger.seconds["viewer"]):
        name = max(seconds, key=seconds.__getitem__)
        yield f"{seconds[name]:.2f} `{name.removeprefix('export --to ')}`"
    growth, name, way = max(
        (each / max(smaller.seconds[way][name], _LEAST_SECONDS), name, way)
        for way, seconds in larger.seconds.items()
        for name, each in seconds.items()
        if name in smaller.seconds[way]
    )
    yield f"{growth:.1f} `{name.removeprefix('export --to ')}`" + f" ({way})" * (way != "command")
    yield f"{larger.megabytes['top']:,.0f}, {max(larger.megabytes.values()):,.0f}"


def every_time(smaller: Times, larger: Times) -> Iterator[list[str]]:
    for way, seconds in larger.seconds.items():
        for name, each in seconds.items():
            yield [f"{way}: `{name}`", f"{smaller.seconds[way][name]:.3f}", f"{each:.3f}"]


if __name__ == "__main__":
    main()

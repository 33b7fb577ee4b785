"""Times each reader and writer on a small and a large input: `python -m benchmarks.formats`."""

import compileall
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

import proflens
from benchmarks.__main__ import print_table
from benchmarks.inputs import EXAMPLES, repeat_file, repeat_trace, unpack
from benchmarks.makers import folded, heap, json_formats, pprof, truffle
from benchmarks.timing import Timing, time_in_turn

Maker = Callable[[Path, float], None]

_PROGRAM = str(Path(sys.executable).with_name("proflens"))
_JSON_LOAD = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1], 'rb'))"]
_GO_PPROF = ["go", "tool", "pprof", "-top", "-symbolize=none"]
_SMALL_MEGABYTES = 0.2


def _make_memtrace(path: Path, megabytes: float) -> None:
    repeat_trace(EXAMPLES / "shop.ctf", max(1, round(megabytes / 0.406)), path.parent).rename(path)


def _from_stream(to: str, megabytes_each: float) -> Maker:
    def make(path: Path, megabytes: float) -> None:
        once = unpack(EXAMPLES / "game.tharsis.zst", path.parent)
        stream = repeat_file(once, max(1, round(megabytes / megabytes_each)), path.parent)
        proflens.open(stream).export(path, to)

    return make


# For each format: its maker, its peer, the most that `top` may take of the peer's time, and what
# its files are exported to.
FORMATS: dict[str, tuple[Maker, list[str] | None, float | None, tuple[str, ...]]] = {
    "truffle": (truffle.make_truffle, _JSON_LOAD, 3, ("truffle",)),
    "truffle (CPU tracer)": (truffle.make_truffle_cputracer, _JSON_LOAD, 3, ()),
    "truffle-memtracer": (truffle.make_truffle_memtracer, None, None, ()),
    "pprof": (pprof.make_pprof, _GO_PPROF, 0.5, ("pprof", "svg")),
    "folded": (folded.make_folded, None, None, ("folded",)),
    "speedscope": (json_formats.make_speedscope, _JSON_LOAD, 1, ("speedscope",)),
    "chrome": (json_formats.make_chrome, _JSON_LOAD, 1, ("chrome",)),
    "cpuprofile": (json_formats.make_cpuprofile, _JSON_LOAD, 1, ()),
    "heapsnapshot": (heap.make_heapsnapshot, _JSON_LOAD, 1, ("treemap",)),
    "memtrace": (_make_memtrace, None, None, ("memtrace",)),
    "tharsis": (_from_stream("tharsis", 0.387), None, None, ("tharsis",)),
    "despiker": (_from_stream("despiker", 0.387), None, None, ("despiker",)),
    "tharsis-csv": (_from_stream("tharsis-csv", 1.65), None, None, ("tharsis-csv",)),
}


@click.command()
@click.option("--format", "names", multiple=True, type=click.Choice([*FORMATS]), default=[*FORMATS])
@click.option("--megabytes", default=100.0, help="The size of the large inputs, uncompressed.")
@click.option("--runs", default=3, help="How often to run each; Go and the writers run once.")
def main(names: tuple[str, ...], megabytes: float, runs: int) -> None:
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    readers, writers = [], []
    for name in names:
        click.echo(f"Timing {name}", err=True)
        make, peer, most, exports = FORMATS[name]
        peer = peer if peer and shutil.which(peer[0]) else None
        with tempfile.TemporaryDirectory() as folder:
            paths = Path(folder, "small"), Path(folder, "large")
            for path, size in zip(paths, (_SMALL_MEGABYTES, megabytes), strict=True):
                make(path, size)
            commands = {path.name: [_PROGRAM, "top", str(path)] for path in paths}
            against = {"peer": [*peer, str(paths[1])]} if peer else {}
            if peer is _GO_PPROF:
                timings = time_in_turn(commands, runs) | time_in_turn(against, 1)
            else:
                timings = time_in_turn(commands | against, runs)
            row = [f"`{name}`", f"{timings['small'].seconds:.2f}", _cost(timings["large"])]
            readers.append([*row, *_against(timings, most)])
            for to in exports:
                words = [_PROGRAM, "export", "--to", to, "-o", f"{folder}/out"]
                small, large = time_in_turn({p.name: [*words, str(p)] for p in paths}, 1).values()
                writers.append([f"`{to}` from `{name}`", f"{small.seconds:.2f}", _cost(large)])
    sizes = ["Small, s", f"{megabytes:g} MB, s"]
    print_table(["`top`", *sizes, "Peer, s", "÷ peer", "At most", ""], readers)
    print_table(["`export`, reading included", *sizes], writers)


def _cost(timing: Timing) -> str:
    """Not its memory: a child's peak starts from that of this process, which made the input."""
    return f"{timing.seconds:.2f}"


def _against(timings: dict[str, Timing], most: float | None) -> list[str]:
    if "peer" not in timings or most is None:
        return [""] * 4
    ratio = timings["large"].seconds / timings["peer"].seconds
    verdict = "met" if ratio <= most else "**missed**"
    return [f"{timings['peer'].seconds:.2f}", f"{ratio:.2f}", f"{most:g}", verdict]


if __name__ == "__main__":
    main()

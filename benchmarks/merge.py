"""Times `proflens merge` on many pprof files beside `go tool pprof`, and prints Markdown."""

import compileall
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

import proflens
from benchmarks.__main__ import print_table, spread
from benchmarks.makers.pprof_fleet import make_fleet
from benchmarks.timing import time_in_turn

_GO = "go tool pprof -proto"
_LEAST_RATIO = 2


@click.command()
@click.option("--files", default=1000)
@click.option("--samples", default=300, help="In each file; 100 are a second of one core.")
@click.option("--runs", default=3, help="How often to run each; the median is shown.")
@click.option("--quick", is_flag=True, help="A few small files, once.")
def main(files: int, samples: int, runs: int, quick: bool) -> None:
    files, samples, runs = (10, 100, 1) if quick else (files, samples, runs)
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        paths = make_fleet(Path(folder), files, samples)
        names, ours, theirs = list(map(str, paths)), f"{folder}/ours", f"{folder}/theirs"
        merge = [sys.executable, "-m", "proflens", "merge", "-o", ours]
        commands = {
            "merge, two files": [*merge, *names[:2]],
            "merge --jobs 1": [*merge, "--jobs=1", *names],
            "merge": [*merge, *names],
        }
        if shutil.which("go") and not quick:
            # The first use of the tool compiles it.
            subprocess.run([*_GO.split(), names[0]], capture_output=True, check=True)
            commands[_GO] = [*_GO.split(), "-symbolize=none", f"-output={theirs}", *names]
        timings = time_in_turn(commands, runs)
        total = proflens.open(ours).top("samples").total
        if total != files * samples or (_GO in timings and _rows(ours) != _rows(theirs)):
            raise SystemExit("the sums differ")
        size = sum(path.stat().st_size for path in paths) / 1e6
    print_table(
        [f"{files:,} files, {size:.1f} MB", "Seconds", "Fastest to slowest", "Largest process, MB"],
        (
            [f"`{name}`", f"{timing.seconds:.2f}", spread(timing), f"{timing.megabytes:,.0f}"]
            for name, timing in timings.items()
        ),
    )
    if _GO in timings:
        ratio = timings[_GO].seconds / timings["merge"].seconds
        verdict = "met" if ratio >= _LEAST_RATIO else "**missed**"
        row = [f"Times faster than `{_GO}`", f"{ratio:.2f}", str(_LEAST_RATIO), verdict]
        print_table(["Target", "Measured", "At least", ""], [row])


def _rows(path: str) -> set[tuple[object, ...]]:
    return {(row.name, row.self, row.total) for row in proflens.open(path).top(n=0).rows}


if __name__ == "__main__":
    main()

"""Times programs under our recorders and under their peers: `python -m benchmarks.recording`."""

import compileall
import platform
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import proflens
from benchmarks.__main__ import print_table
from benchmarks.recording.pairs import LEAST_ROUNDS, Cost, Effort, Failed, compare
from benchmarks.recording.workloads import WORKLOADS
from benchmarks.recording.zone_costs import REUSED, zone_costs
from benchmarks.timing import time_in_turn
from proflens.api.programs import find_command
from proflens.model import defaults
from proflens.model.amounts import parse_duration

_RECORD = [str(Path(sys.executable).with_name("proflens")), "record"]
_PERIOD = parse_duration(defaults.PERIOD) / 1e9
_MOST_FOR_ZONE = 1.7

# The words in front of the script, and the most that each may take of the time alone.
_OURS = {
    "Alone again, for the noise": ([sys.executable], None),
    "proflens, heap": ([*_RECORD, "--heap"], 1.05),
    "proflens, CPU": ([*_RECORD, "--cpu"], 1.02),
    "proflens, all three": (_RECORD, 1.08),
}


def _module(name: str, *words: str) -> list[str] | None:
    return [sys.executable, "-m", name, *words] if find_spec(name) else None


def _peers() -> dict[str, list[str] | None]:
    """None if it is not installed. The samplers get our period."""
    spy = find_command("py-spy")
    spying = f"record --rate {round(1 / _PERIOD)} --idle --format raw --output out --".split()
    return {
        "memray": _module("memray", "run", "-q", "-o", "out"),
        "memray, Python's allocators": _module(
            "memray", "run", "-q", "-o", "out", "--trace-python-allocators"
        ),
        "tracemalloc, 32 frames": [sys.executable, "-X", "tracemalloc=32"],
        "py-spy": [spy, *spying, sys.executable] if spy else None,
        "pyinstrument": _module("pyinstrument", "--interval", str(_PERIOD)),
        "viztracer": _module("viztracer", "--quiet"),
    }


@click.command()
@click.option("--quick", is_flag=True, help="Only show that it runs: the figures mean nothing.")
@click.option(
    "--workload", "names", multiple=True, type=click.Choice([*WORKLOADS]), default=[*WORKLOADS]
)
@click.option("--seconds", default=36.0, help="For our recorders on each workload.")
@click.option("--peers/--no-peers", "has_peers", default=True, help="Default: those installed.")
def main(quick: bool, names: tuple[str, ...], seconds: float, has_peers: bool) -> None:
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    print(
        f"Python {platform.python_version()}. Each ratio is a median over rounds, with its 95% "
        "interval; under nine rounds, with their range. Starting and ending are left out. CPU time "
        "is that of all the program's threads, so it lacks py-spy's own process. pyinstrument "
        "samples only the main thread.\n"
    )
    peers = _peers() if has_peers else {}
    if missing := [name for name, words in peers.items() if not words]:
        print(f"Not installed, and left out: {'; '.join(missing)}.\n")
    installed = {name: words for name, words in peers.items() if words}
    for number, name in enumerate(names):
        click.echo(f"Timing {name}", err=True)
        if quick:
            _print_workload(name, Effort(0, 1, 1), {} if number else installed, Effort(0, 1, 1))
        else:
            _print_workload(name, Effort(seconds, LEAST_ROUNDS, 4), installed, Effort(0, 3, 2))
    _print_zones(*((1, 1000) if quick else (25, 100_000)))
    _print_start_up(1 if quick else 15)


def _print_workload(
    workload: str, effort: Effort, peers: dict[str, list[str]], effort_for_peers: Effort
) -> None:
    try:
        ours = compare(workload, {name: words for name, (words, _) in _OURS.items()}, effort)
    except Failed as error:
        raise SystemExit(f"{workload} failed: {error}") from None
    rows = [[name, *_cells(cost, 3, _OURS[name][1])] for name, cost in ours.items()]
    for name, words in peers.items():
        try:
            cost = compare(workload, {name: words}, effort_for_peers, are_peers=True)[name]
            rows.append([name, *_cells(cost, 2, None)])
        except Failed as error:
            print(f"{name} failed, and is left out: {error}\n")
    print_table([f"`{workload}`", "Wall ÷ alone", "CPU ÷ alone", "Rounds", "At most", ""], rows)


def _print_zones(rounds: int, zones: int) -> None:
    rows = [
        [name, f"{nanoseconds:.0f}", *_cells(cost, 2, _MOST_FOR_ZONE if name == REUSED else None)]
        for name, (nanoseconds, cost) in zone_costs(rounds, zones).items()
    ]
    print_table(["Zones", "ns", "Wall ÷ floor", "CPU ÷ floor", "Rounds", "At most", ""], rows)


def _print_start_up(runs: int) -> None:
    with TemporaryDirectory() as folder:
        record = [*_RECORD, "-f", "-o", f"{folder}/empty.proflens"]
        commands = {"python": [sys.executable], "proflens record": record}
        timings = time_in_turn({n: [*words, "-c", "pass"] for n, words in commands.items()}, runs)
    rows = [
        [f"`{name} -c pass`", *(f"{1000 * seconds:.0f}" for seconds in timing[:3])]
        for name, timing in timings.items()
    ]
    print_table(["Start-up and exit", "Median, ms", "Fastest", "Slowest"], rows)


def _cells(cost: Cost, digits: int, most: float | None) -> list[str]:
    target = ["", ""]
    if most is not None:
        target = [f"{most:g}", cost.wall.verdict(most) if cost.rounds >= LEAST_ROUNDS else ""]
    return [cost.wall.text(digits), cost.cpu.text(digits), str(cost.rounds), *target]


if __name__ == "__main__":
    main()

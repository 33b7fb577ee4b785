"""Times every command and Python call, and prints Markdown tables."""

import compileall
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from types import ModuleType

import click

import proflens
from benchmarks import heap, python_calls, size, zones
from benchmarks.inputs import ROOT, Input
from benchmarks.timing import YARDSTICK, Measured, Timing, time_in_turn

SUITES = {"heap": heap, "size": size, "zones": zones}


@click.command()
@click.option("--kind", "kinds", multiple=True, type=click.Choice(list(SUITES)), default=[*SUITES])
@click.option("--runs", default=5, help="How often to run each; the median is shown.")
@click.option("--peer", "peers", multiple=True, metavar="'NAME=COMMAND {}'", help="{} is the file.")
@click.option("--peer-runs", default=1, help="How often to run each peer.")
@click.option("--also", multiple=True, type=click.Path(True, path_type=Path), help="Another file.")
@click.option("--quick", is_flag=True, help="Only the smallest file.")
def main(
    kinds: Sequence[str],
    runs: int,
    peers: Sequence[str],
    peer_runs: int,
    also: Sequence[Path],
    quick: bool,
) -> None:
    if (peers or also) and len(kinds) > 1:
        raise click.UsageError("--peer and --also need one --kind")
    # Without cached bytecode, imports take two or three times as long.
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    for kind in kinds:
        suite = SUITES[kind]
        with tempfile.TemporaryDirectory() as folder:
            inputs = list(islice(suite.inputs(Path(folder)), 1 if quick else None))
            inputs += [Input("other", path, path) for path in also]
            results = [measure(suite, each, runs, peers, peer_runs) for each in inputs]
            report(suite, inputs, results)


def measure(
    suite: ModuleType, each: Input, runs: int, peers: Sequence[str], peer_runs: int
) -> Measured:
    click.echo(f"Timing {each.path.name}", err=True)
    program, path = str(Path(sys.executable).with_name("proflens")), str(each.path.resolve())
    commands = {YARDSTICK: ["gzip", "-1", "-c", str(each.plain)]}
    if each.role == "small":
        commands["--help"] = [program, "--help"]
    commands |= {name: [program, *words] for name, words in suite.commands(each).items()}
    peer_commands = {
        name: [word.replace("{}", path) for word in shlex.split(command)]
        for name, _, command in (peer.partition("=") for peer in peers)
        if path.endswith(suite.SUFFIX)
    }
    timings = time_in_turn(commands, runs), time_in_turn(peer_commands, peer_runs)
    arguments = [suite.__name__, str(runs), path, str(each.trace or "")]
    calls = subprocess.check_output(
        [sys.executable, "-m", python_calls.__name__, *arguments], cwd=ROOT
    )
    return Measured(*timings, json.loads(calls))


def report(suite: ModuleType, inputs: Sequence[Input], results: Sequence[Measured]) -> None:
    by_role = {each.role: result for each, result in zip(inputs, results, strict=True)}
    print_table(
        ["Target", "Measured", "At most", ""],
        (
            [name, f"{value:.3g}", f"{most:g}", "met" if value <= most else "**missed**"]
            for name, value, most in suite.targets(by_role)
        ),
    )
    titles = [f"{each.path.name}, {each.plain.stat().st_size / 1e6:,.1f} MB" for each in inputs]
    names = dict.fromkeys(name for result in results for name in (*result.commands, *result.peers))
    first = next(iter(suite.commands(inputs[0])))
    print_table(
        ["Seconds (÷ yardstick), peak MB", *titles],
        [
            *([f"`{name}`", *(describe(result, name) for result in results)] for name in names),
            [f"`{first}`, fastest to slowest", *(spread(r.commands[first]) for r in results)],
        ],
    )
    print_table(
        ["Python, ms", *titles],
        (
            [name, *(f"{1000 * r.calls[name]:,.0f}" if name in r.calls else "" for r in results)]
            for name in dict.fromkeys(name for result in results for name in result.calls)
        ),
    )


def describe(result: Measured, name: str) -> str:
    timing = (result.commands | result.peers).get(name)
    if timing is None or name == YARDSTICK:
        return f"{timing.seconds:.2f}" if timing else ""
    # A child's peak starts from this process's, which hides that of a smaller program.
    memory = f", {timing.megabytes:,.0f}" * (
        timing.megabytes > result.commands[YARDSTICK].megabytes * 1.1
    )
    return f"{timing.seconds:.2f} ({result.per_yardstick(name):.2f}){memory}"


def spread(timing: Timing) -> str:
    return f"{timing.fastest:.2f} to {timing.slowest:.2f}"


def print_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in (titles, [":--", *["--:"] * (len(titles) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    main()

"""Times every command and Python call, and prints Markdown tables."""

import compileall
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

import proflens
from benchmarks.inputs import ROOT, SMALL, Input, heap_inputs
from benchmarks.targets import YARDSTICK, Measured, heap_targets
from benchmarks.timing import Timing, time_in_turn

COMMANDS = [
    "top",
    "top -m peak -b line --mine",
    "info",
    "tree",
    "tree --invert",
    "tree --collapse-recursion",
    "timeline",
    "timeline -b function",
    "leaks",
    "diff",
]


@click.command()
@click.option("--runs", default=5, help="How often to run each; the median is shown.")
@click.option("--peer", "peers", multiple=True, metavar="'NAME=COMMAND {}'", help="{} is the file.")
@click.option("--peer-runs", default=1, help="How often to run each peer.")
@click.option("--also", multiple=True, type=click.Path(True, path_type=Path), help="Another trace.")
@click.option("--quick", is_flag=True, help="Only the small trace.")
def main(
    runs: int, peers: Sequence[str], peer_runs: int, also: Sequence[Path], quick: bool
) -> None:
    # Without cached bytecode, imports take two or three times as long.
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        inputs = [Input("small", SMALL, SMALL)] if quick else heap_inputs(Path(folder))
        inputs += [Input("other", path, path) for path in also]
        titles = [f"{i.path.name}, {i.plain.stat().st_size / 1e6:,.1f} MB" for i in inputs]
        results = [measure(each, runs, peers, peer_runs) for each in inputs]
    names = dict.fromkeys(name for result in results for name in (*result.commands, *result.peers))
    print_table(
        ["Seconds (÷ yardstick), peak MB", *titles],
        ([f"`{name}`", *(describe(result, name) for result in results)] for name in names),
    )
    print_table(
        ["Python, ms", *titles],
        ([name, *(f"{1000 * r.calls[name]:,.0f}" for r in results)] for name in results[0].calls),
    )
    print_table(
        ["Seconds of `top`", *titles],
        [["fastest to slowest", *(spread(result.commands["top"]) for result in results)]],
    )
    by_role = {each.role: result for each, result in zip(inputs, results, strict=True)}
    print_table(
        ["Target", "Measured", "At most", ""],
        (
            [name, f"{value:.3g}", f"{most:g}", "met" if value <= most else "**missed**"]
            for name, value, most in heap_targets(by_role)
        ),
    )


def measure(each: Input, runs: int, peers: Sequence[str], peer_runs: int) -> Measured:
    click.echo(f"Timing {each.path.name}", err=True)
    program, path = str(Path(sys.executable).with_name("proflens")), str(each.path)
    commands = {YARDSTICK: ["gzip", "-1", "-c", str(each.plain)]}
    if each.role == "small":
        commands["--help"] = [program, "--help"]
    for text in COMMANDS:
        commands[text] = [program, *text.split(), *[path] * (2 if text == "diff" else 1)]
    peer_commands = {
        name: [word.replace("{}", path) for word in shlex.split(command)]
        for name, _, command in (peer.partition("=") for peer in peers)
        if each.path.suffix == ".ctf"
    }
    timings = time_in_turn(commands, runs), time_in_turn(peer_commands, peer_runs)
    calls = [sys.executable, "-m", "benchmarks.python_calls", str(each.path.resolve()), str(runs)]
    return Measured(*timings, json.loads(subprocess.check_output(calls, cwd=ROOT)))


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

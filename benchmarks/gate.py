"""Times `check`, and counts false alarms and finds on real runs: `python -m benchmarks.gate`."""

import json
import random
import sys
from collections.abc import Iterator
from itertools import permutations, product
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import proflens
from benchmarks.__main__ import print_table
from benchmarks.inputs import CORPUS, EXAMPLES, unpack
from benchmarks.timing import time_in_turn

_RULES = 20
_FRAMES = 120
_PLANTED = 1.1
_ANY_GROWTH = {"max_growth": "0%"}
# A rule, and the metric and normalising of the diff that asks the same.
_CASES = {
    "Allocated bytes": ({"metric": "allocated"}, "allocated", False),
    "Allocated bytes of one function": ({"metric": "allocated", "focus": "encode"}, None, False),
    "CPU time": ({"metric": "cpu"}, "cpu", False),
    "CPU share of one function": (
        {"metric": "cpu", "focus": "encode", "normalise": True},
        "cpu",
        True,
    ),
    "Time for each frame": ({"kind": "zones", "metric": "time"}, "time", False),
    "Median frame": ({"metric": "median"}, None, False),
}


@click.command()
@click.option("--quick", is_flag=True, help="Only show that it runs: the figures mean nothing.")
@click.option("--runs", default=5, help="Of each command.")
@click.option("--recordings", default=21, help="Of the unchanged program, and of the slower one.")
def main(quick: bool, runs: int, recordings: int) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        titles = [
            "Input",
            "`top`, s",
            f"`check`, {_RULES} rules",
            "÷ `top`",
            "All failing",
            "÷ `top`",
        ]
        print_table(titles, [_speed(path, 1 if quick else runs) for path in _inputs(folder, quick)])
        if sys.platform == "linux":
            titles = ["Any growth in", "Samples", "`check`: false alarms", "Finds"]
            titles += ["`diff`: false alarms", "Finds"]
            print_table(titles, list(_rates(folder, 2 if quick else recordings, quick)))


def _inputs(folder: Path, quick: bool) -> list[Path]:
    large = ["memtrace/compiler.ctf", "dart/cloudctl.v8.json", "tharsis/large.tharsis"]
    packed = [CORPUS / f"{name}.zst" for name in large if CORPUS.exists() and not quick]
    return [unpack(path, folder) for path in (EXAMPLES / "shop.ctf", *packed)]


def _speed(path: Path, runs: int) -> list[str]:
    """The rules cycle through metrics and filters, on the costliest names."""
    profile = proflens.open(path)
    names = [row.name for row in profile.top(n=_RULES).rows if row.self and "@" not in row.name]
    metrics = {"heap": ["allocated", "peak", "live"], "size": ["bytes"], "zones": ["time", "p99"]}
    own = metrics[profile.kind]
    rules = [
        f'[[rule]]\nmetric = "{own[at % len(own)]}"\n'
        f"{('where', 'focus', 'ignore', 'where')[at % 4]} = {json.dumps(names[at % len(names)])}\n"
        for at in range(_RULES)
    ]
    command = [sys.executable, "-m", "proflens"]
    commands = {"top": [*command, "top", str(path)]}
    for name, limit in (
        ("passing", "1 d" if profile.kind == "zones" else "1 TB"),
        ("failing", "0"),
    ):
        budget = path.with_name(f"{name}.toml")
        budget.write_text("".join(f'{rule}max = "{limit}"\n' for rule in rules))
        commands[name] = [*command, "check", str(path), "--budget", str(budget)]
    commands["failing"] = ["sh", "-c", '"$@"; [ $? -ge 1 ]', "sh", *commands["failing"]]
    top, *others = (timing.seconds for timing in time_in_turn(commands, runs).values())
    return [path.name, f"{top:.2f}", *(f"{n:.2f}" for each in others for n in (each, each / top))]


def encode(rows: list[dict[str, object]]) -> None:
    json.loads(json.dumps(rows))


def arrange(rows: list[dict[str, object]]) -> None:
    sorted(f"{row['name']}:{row['id']}".upper() for row in rows)


def _record(path: Path, frames: int, encoding: float, arranging: float) -> proflens.Profile:
    chance = random.Random(1)
    rows: list[dict[str, object]] = [
        {"id": n, "name": f"row {chance.random()}"} for n in range(600)
    ]
    with proflens.record(path, sample_every="32KiB", period="100us", overwrite=True) as recording:
        for _ in range(frames):
            with proflens.zone("frame"):
                for _ in range(round(10 * encoding)):
                    encode(rows)
                for _ in range(round(30 * arranging)):
                    arrange(rows)
    return recording.open()


def _rates(folder: Path, count: int, quick: bool) -> Iterator[list[str]]:
    """Runs of each version take turns. Every pair of them is compared, up to 200.

    The two functions take equally long, so in "one" the share of the first grows by a tenth too.
    """
    versions = {"same": (1, 1), "all": (_PLANTED, _PLANTED), "one": (_PLANTED, 2 - _PLANTED)}
    runs: dict[str, list[proflens.Profile]] = {name: [] for name in versions}
    for _, (name, amounts) in product(range(count), versions.items()):
        runs[name].append(_record(folder / "run.proflens", 5 if quick else _FRAMES, *amounts))
    for title, (rule, metric, normalise) in _CASES.items():
        slower = runs["one" if "focus" in rule else "all"]
        pairs = [list(permutations(runs["same"], 2)), list(product(runs["same"], slower))]
        pairs = [random.Random(1).sample(each, min(200, len(each))) for each in pairs]
        kind = runs["same"][0].check([rule | _ANY_GROWTH], runs["same"][0]).rules[0].kind or ""
        view = runs["same"][0].part(kind).where(focus=rule.get("focus"))
        counted = f"{_FRAMES} frames" if kind == "zones" else f"{view.top('samples').total:,.0f}"
        row = [title, counted]
        row += [
            _share(not new.check([rule | _ANY_GROWTH], old) for old, new in each) for each in pairs
        ]
        for each in pairs:
            diffs = (
                proflens.diff(old.part(kind), new.part(kind), metric, normalise=normalise, n=1)
                for old, new in (each if metric else ())
            )
            row.append(
                _share(d.significant_rows > 0 or (d.significant and not normalise) for d in diffs)
            )
        yield row


def _share(found: Iterator[bool]) -> str:
    answers = list(found)
    return f"{sum(answers)} of {len(answers)}" if answers else ""


if __name__ == "__main__":
    main()

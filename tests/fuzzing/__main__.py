"""Fuzzes the parsers one after another, and prints a Markdown table of what was found."""

import re
import subprocess
import sys
import time
from pathlib import Path

import click

from fuzzing.targets import TARGETS

_LIMITS = ("-timeout=30", "-rss_limit_mb=4096", "-print_final_stats=1")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", type=int, help="For each. Default: 600 or 120, by the parser.")
@click.option("--runs", default=-1, help="Stop each after this many inputs.")
@click.option("--seed", default=0, help="0 picks one.")
@click.option("--folder", default="build/fuzz", type=Path, help="For inputs, logs and findings.")
def main(names, seconds, runs, seed, folder):
    print("| Parser | Seconds | Inputs | Edges reached | Findings |\n|---|--:|--:|--:|--:|")
    found = 0
    for target in (TARGETS[name] for name in names or TARGETS):
        corpus, findings = (folder / part / target.name for part in ("corpus", "findings"))
        for each in (corpus, findings):
            each.mkdir(parents=True, exist_ok=True)
        limit = seconds or 60 * target.minutes
        command = [sys.executable, "-m", "fuzzing.one_target", target.name, findings, *_LIMITS]
        command += [f"-max_total_time={limit}", f"-runs={runs}", f"-seed={seed}"]
        command += [f"-max_len={4096 + max(map(len, target.seeds))}"]
        command += [f"-artifact_prefix={findings}/", corpus, target.folder]
        log, start = folder / f"{target.name}.log", time.monotonic()
        with log.open("w") as file:
            status = subprocess.call(command, stdout=file, stderr=file)
        text = log.read_text(errors="replace")
        inputs, edges = (
            int([0, *re.findall(pattern, text)][-1])
            for pattern in (r"number_of_executed_units: (\d+)", r" cov: (\d+)")
        )
        count = max(sum(not path.suffix for path in findings.iterdir()), status != 0)
        found += count
        cells = (target.name, round(time.monotonic() - start), f"{inputs:,}", f"{edges:,}", count)
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    sys.exit(f"The findings and logs are in {folder}." if found else 0)


if __name__ == "__main__":
    main()

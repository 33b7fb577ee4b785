"""Times SQL and Parquet as whole processes: `python -m benchmarks.sql`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.__main__ import print_table
from benchmarks.inputs import CORPUS, EXAMPLES, unpack
from benchmarks.timing import time_in_turn

_TARGET_SECONDS = 1.5
_QUERIES = {
    "Bytes by file": "SELECT file, sum(allocated) FROM costs GROUP BY 1 ORDER BY 2 DESC",
    "Median lifetime by function": """
        SELECT name, median(end_time - start_time) FROM costs GROUP BY 1 ORDER BY 2 DESC""",
    "A join of events and locations": """
        SELECT module, sum(peak) FROM events JOIN locations ON location = id GROUP BY 1""",
    "Self and total of every metric": "FROM functions ORDER BY total DESC",
    "Costliest calls": "FROM calls ORDER BY allocated DESC",
}


@click.command()
@click.option("--quick", is_flag=True, help="Only show that it runs: the figures mean nothing.")
@click.option("--runs", default=5, help="Of each command.")
def main(quick: bool, runs: int) -> None:
    large = CORPUS / "memtrace" / "compiler.ctf.zst"
    with TemporaryDirectory() as name:
        trace = unpack(large if large.exists() and not quick else EXAMPLES / "shop.ctf", Path(name))
        parquet, command = trace.with_suffix(".parquet"), [sys.executable, "-m", "proflens"]
        commands = {
            "`top`": [*command, "top", str(trace)],
            **{title: [*command, "sql", str(trace), query] for title, query in _QUERIES.items()},
            "`export --to parquet`": [
                *command,
                "export",
                str(trace),
                "--to=parquet",
                f"-o{parquet}",
            ],
            "`top` of that": [*command, "top", str(parquet)],
        }
        rows = []
        for title, timing in time_in_turn(commands, 1 if quick else runs).items():
            verdict = "met" if timing.seconds <= _TARGET_SECONDS else "**missed**"
            figures = [f"{timing.seconds:.2f}", f"{timing.fastest:.2f} to {timing.slowest:.2f}"]
            rows.append([title, *figures, f"{timing.megabytes:.0f}", verdict * (title in _QUERIES)])
        before, after = (f"{path.stat().st_size / 1e6:.1f} MB" for path in (trace, parquet))
        titles = [f"{trace.name}, {before}; {after} as Parquet", "Median, s", "Range", "Memory, MB"]
        print_table([*titles, f"{_TARGET_SECONDS} s"], rows)


if __name__ == "__main__":
    main()

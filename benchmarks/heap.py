"""Heap traces: what is timed, and the targets."""

from collections.abc import Callable, Iterator
from pathlib import Path

import proflens
from benchmarks.inputs import CORPUS, EXAMPLES, Input, each_command, repeat_trace, unpack
from benchmarks.timing import YARDSTICK, Measured

SUFFIX = ".ctf"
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

_LARGE_BYTES = 45_000_000


def inputs(folder: Path) -> Iterator[Input]:
    """Without the corpus, the large trace is the small one many times over."""
    small, packed = EXAMPLES / "shop.ctf", CORPUS / "memtrace" / "compiler.ctf.zst"
    yield Input("small", small, small)
    if packed.exists():
        large = unpack(packed, folder)
    else:
        large = repeat_trace(small, _LARGE_BYTES // small.stat().st_size, folder)
    yield Input("large", large, large)
    huge = repeat_trace(large, 10, folder)
    yield Input("huge", huge, huge)
    if packed.exists():
        yield Input("other", packed, large)
        dump = unpack(CORPUS / "memtrace" / "memthol_dolmen.tar.zst", folder)
        yield Input("other", dump, dump)


def commands(each: Input) -> dict[str, list[str]]:
    return each_command(COMMANDS, each.path)


def calls(path: str, trace: str | None) -> dict[str, Callable[[], object]]:
    profile = proflens.open(path)
    busiest = profile.top(n=1).rows[0].name
    return {
        "open": lambda: proflens.open(path),
        "info": profile.info,
        "top": profile.top,
        "top, focus": profile.where(focus=busiest).top,
        "top, mine": profile.where(mine=True).top,
        "top, stack": profile.where(stack=f"* ... {busiest} $").top,
        "top, size and lifetime": profile.where(size=">16", lifetime="..1s").top,
        "top, four filters": profile.where(
            focus=busiest, ignore="Buffer", mine=True, from_="10%"
        ).top,
        "tree": profile.tree,
        "tree, inverted": lambda: profile.tree(invert=True),
        "timeline, by function": lambda: profile.timeline(by="function"),
        "leaks": profile.leaks,
        "diff": lambda: proflens.diff(profile, profile),
    }


def targets(by_role: dict[str, Measured]) -> Iterator[tuple[str, float, float]]:
    """What is measured, its value, and the most that it may be."""
    if small := by_role.get("small"):
        reports = [t.seconds for name, t in small.commands.items() if name != YARDSTICK]
        yield "`--help`, seconds", small.commands["--help"].seconds, 0.1
        yield "small: slowest command, seconds", max(reports), 0.25
    if not (large := by_role.get("large")):
        return
    yield "large: `top` ÷ yardstick", large.per_yardstick("top"), 0.8
    yield "large: `top`, MB", large.commands["top"].megabytes, 350
    others = [
        large.per_yardstick(name) / (2 if name == "diff" else 1)
        for name in large.commands
        if name not in (YARDSTICK, "top")
    ]
    yield "large: slowest other command ÷ yardstick, for each file read", max(others), 1.2
    filtered = [seconds for name, seconds in large.calls.items() if name.startswith("top,")]
    yield "large: slowest filtered `top` once loaded, ms", 1000 * max(filtered), 100
    if huge := by_role.get("huge"):
        growth = [
            timing.seconds / large.commands[name].seconds
            for name, timing in huge.commands.items()
            if name != YARDSTICK
        ]
        yield "ten times the events: worst growth in time", max(growth), 12

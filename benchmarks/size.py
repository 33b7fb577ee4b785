"""Dart size reports: what is timed, and the targets."""

from collections.abc import Callable, Iterator
from pathlib import Path

import proflens
from benchmarks.inputs import CORPUS, EXAMPLES, Input, unpack
from benchmarks.timing import Measured

SUFFIX = ".v8.json"

_BY_PACKAGE = "top -b package"
_UNIT = "dart:convert"
# The most that `top -b package` may take, in yardsticks.
_TARGETS = {"sass-new": 4.5, "dartdev": 1.6, "cloudctl": 1.3}


def inputs(folder: Path) -> Iterator[Input]:
    def build(role: str, stem: Path) -> Input:
        report = unpack(stem.with_suffix(".v8.json.zst"), folder)
        traces = [unpack(path, folder) for path in stem.parent.glob(f"{stem.name}.trace.json*")]
        return Input(role, report, report, *traces)

    yield build("small", EXAMPLES / "cart")
    if CORPUS.exists():
        yield from (build(name, CORPUS / "dart" / name) for name in _TARGETS)
        apk = unpack(CORPUS / "dart" / "flutter-apk.json.zst", folder)
        yield Input("other", apk, apk)


def commands(each: Input) -> dict[str, list[str]]:
    path = str(each.path)
    lines = {
        text: [*text.split(), path] for text in (_BY_PACKAGE, "top -b function", "tree", "info")
    }
    lines["diff"] = ["diff", path, path]
    if path.endswith(SUFFIX):
        lines |= {"objects": ["objects", path], "why": ["why", path, _UNIT]}
    if each.trace:
        for text in ("deps", "deps --dynamic-calls"):
            lines[text] = [*text.split(), path, "-t", str(each.trace)]
        lines["why -t"] = [*lines["why"], "-t", str(each.trace)]
    return lines


def calls(path: str, trace: str | None) -> dict[str, Callable[[], object]]:
    profile = proflens.open(path)
    timed: dict[str, Callable[[], object]] = {
        "open": lambda: proflens.open(path),
        "top, by function": lambda: profile.top(by="function"),
        "top, where": lambda: profile.where("dart:*list").top(by="class"),
        "tree": profile.tree,
        "diff": lambda: proflens.diff(profile, profile),
    }
    if profile.data.objects:
        timed |= {"objects": profile.objects, "why": lambda: profile.why(_UNIT)}
    if trace:
        traced = proflens.open(path, trace=trace)
        timed |= {"deps": traced.deps, "dynamic calls": traced.dynamic_calls}
    return timed


def targets(by_role: dict[str, Measured]) -> Iterator[tuple[str, float, float]]:
    """What is measured, its value, and the most that it may be."""
    for name, most in _TARGETS.items():
        if result := by_role.get(name):
            others = [
                c for c in result.commands if c.startswith(("top -b function", "deps", "why"))
            ]
            yield f"{name}: `{_BY_PACKAGE}` ÷ yardstick", result.per_yardstick(_BY_PACKAGE), most
            slowest = max(map(result.per_yardstick, others))
            yield f"{name}: slowest of by function, `deps` and `why` ÷ yardstick", slowest, 2 * most
    if result := by_role.get("cloudctl"):
        yield f"cloudctl: `{_BY_PACKAGE}`, MB", result.commands[_BY_PACKAGE].megabytes, 300

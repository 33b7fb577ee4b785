"""What is asked of each kind: on the command line, in Python and by the viewer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import proflens
from benchmarks.inputs import each_command
from benchmarks.python_calls import median_seconds
from proflens.api.viewer.questions import answer
from proflens.api.viewer.workbench import Workbench

Calls = dict[str, Callable[[], object]]

_GENERAL = ["top", "top --ignore handle_1", "info", "tree", "tree --invert", "diff"]
_COMMANDS = {
    "heap": [*_GENERAL, "timeline -b function", "leaks"],
    "size": [*_GENERAL, "objects"],
    "samples": _GENERAL,
    "zones": [*_GENERAL, "timeline -b zone", "frames", "variables"],
}
_OWN_FORMATS = {
    "heap": ["memtrace"],
    "size": [],
    "samples": ["truffle"],
    "zones": ["chrome"],
}
_OWN_ANSWERS = {
    "heap": ["heap.charts", "heap.histograms", "heap.leaks"],
    "size": ["size.objects"],
    "samples": [],
    "zones": ["zones.frames", "zones.frame", "zones.timeline"],
}
_SQL = "SELECT name, count(*) FROM costs GROUP BY 1 ORDER BY 2 DESC LIMIT 10"
_RULE = {"where": "_1", "max": "100%"}


def commands(kind: str, shape: str, path: Path) -> dict[str, list[str]]:
    texts = [*_COMMANDS[kind], *["top -b thread"] * (shape == "threads")]
    if kind == "samples" and shape == "ordinary":
        texts += ["timeline -b function", "interpreted"]
    file, output, budget = str(path), f"-o{path}.out", path.with_suffix(".toml")
    budget.write_text("[[rule]]\n" + "".join(f'{k} = "{v}"\n' for k, v in _RULE.items()))
    lines = each_command(texts, path)
    lines |= {"check": ["check", file, f"--budget={budget}"], "sql": ["sql", file, _SQL]}
    if kind == "size":
        lines["why"] = ["why", file, "handle_7"]
    formats = ["svg", "html", "parquet", *_OWN_FORMATS[kind]]
    formats += ["dart-tree"] * ((kind, shape) == ("size", "names"))
    # These spell out every stack, which for a chain is the square of its length. It is refused.
    if shape != "deep":
        lines["merge"] = ["merge", file, output]
        formats += ["folded"] * (kind == "samples")
    return lines | {f"export --to {to}": ["export", file, "--to", to, output] for to in formats}


def seconds_once_loaded(path: Path) -> dict[str, dict[str, float]]:
    """Each is asked once, so only what the questions before it needed too is in a cache."""
    profile = proflens.open(path)
    # Without the cache, which the Python calls fill.
    fresh = proflens.Profile(replace(profile.data))
    ways = {"Python": calls(profile), "viewer": answers(fresh)}
    return {
        way: {name: median_seconds(call, 1) for name, call in asked.items()}
        for way, asked in ways.items()
    }


def calls(profile: proflens.Profile) -> Calls:
    """`diff` is of two profiles that share their tables."""
    data, kind = profile.data, profile.kind
    filters = {"where": "handle_1"} if kind == "size" else {"focus": "handle", "ignore": "handle_1"}
    found: Calls = {
        "info": profile.info,
        "top": profile.top,
        "top, filtered": profile.where(**filters).top,
        "tree": profile.tree,
        "tree, inverted": partial(profile.tree, invert=True),
        "diff": partial(proflens.diff, profile, profile),
        "check": partial(profile.check, [_RULE]),
        "picture": profile.picture,
    }
    if data.with_times().events.start is not None:
        found["timeline"] = partial(profile.timeline, by="function")
    if "tier" in data.events.categories:
        found["interpreted"] = profile.interpreted
    own = {"heap": ["leaks"], "size": ["objects"], "zones": ["frames", "frame", "variables"]}
    return found | {name: getattr(profile, name) for name in own.get(kind, ())}


def answers(profile: proflens.Profile) -> Calls:
    data, kind = profile.data, profile.kind
    name = [("name", data.locations.name.text(len(data.locations) // 2))]
    asked = {question: [] for question in ("about", "totals", "top", "flame", *_OWN_ANSWERS[kind])}
    asked |= {"flame, filtered": [("f.ignore", "handle_1")], "row": name}
    if kind == "size":
        asked["size.why"] = name
    else:
        asked |= {"flame, inverted": [("invert", "true")], "callers": name, "callees": name}
    if data.with_times().events.start is not None:
        asked["timeline"] = []
    if kind == "samples" and "thread" in data.events.categories:
        asked["samples.tracks"] = []
    if kind == "zones":
        asked["zones.durations"] = name
    alone, compared = Workbench(profile), Workbench(profile, profile)
    return {
        **{text: partial(answer, alone, text.partition(",")[0], p) for text, p in asked.items()},
        "flame, compared": partial(answer, compared, "flame", []),
    }

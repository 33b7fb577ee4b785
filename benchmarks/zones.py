"""Zone streams: what is timed, and the targets."""

from collections.abc import Callable, Iterator
from pathlib import Path

import proflens
from benchmarks.inputs import CORPUS, EXAMPLES, Input, each_command, repeat_file, unpack
from benchmarks.timing import Measured

SUFFIX = ".tharsis"
COMMANDS = [
    "top",
    "top --from 10% --ignore draw",
    "frames",
    "frames --show worst",
    "info",
    "tree",
    "timeline -b zone",
    "variables",
    "diff",
]

_LARGE_BYTES = 36_000_000


def inputs(folder: Path) -> Iterator[Input]:
    """Without the corpus, the large stream is the small one many times over."""
    small = unpack(EXAMPLES / "game.tharsis.zst", folder)
    yield Input("small", small, small)
    if (packed := CORPUS / "tharsis" / "large.tharsis.zst").exists():
        large = unpack(packed, folder)
    else:
        large = repeat_file(small, _LARGE_BYTES // small.stat().st_size, folder)
    yield Input("large", large, large)
    huge = repeat_file(large, 10, folder)
    yield Input("huge", huge, huge)


def commands(each: Input) -> dict[str, list[str]]:
    return each_command(COMMANDS, each.path)


def calls(path: str, trace: str | None) -> dict[str, Callable[[], object]]:
    profile = proflens.open(path)
    busiest = profile.top(n=1).rows[0].name
    return {
        "open": lambda: proflens.open(path),
        "top": profile.top,
        "top, focus": profile.where(focus=busiest).top,
        "top, half the time": profile.where(from_="50%").top,
        "top, one frame": profile.where(frames=1).top,
        "frames": profile.frames,
        "frame": profile.frame,
        "tree": profile.tree,
        "timeline, by zone": lambda: profile.timeline(by="zone"),
        "diff": lambda: proflens.diff(profile, profile),
    }


def targets(by_role: dict[str, Measured]) -> Iterator[tuple[str, float, float]]:
    """What is measured, its value, and the most that it may be."""
    for role, most in (("large", 1.1), ("huge", 0.4)):
        if measured := by_role.get(role):
            top, frames = (measured.commands[name].seconds for name in ("top", "frames"))
            yield f"{role}: `top` ÷ yardstick", measured.per_yardstick("top"), most
            yield f"{role}: `frames` ÷ `top`", frames / top, 2

"""What can be wrong with a stream's events, whichever form they come in."""

from proflens.model.problems import ProblemLog
from proflens.wire.tharsis import Kind

SKIPPED = {
    "stray-end": "the end of a zone that never began was ignored",
    "stray-name": "a name that follows no zone or variable was ignored",
    "clock-step": (
        "the clock jumps, as when streams are joined or a part is missing; time is kept running "
        "forward, and the zones open then may be too long"
    ),
}


def check_ending(unnamed: Kind | None, problems: ProblemLog, label: str) -> None:
    """A full buffer leaves no mark, unless it fills between an event and its name."""
    if unnamed is not None:
        problems.add(
            "buffer-full",
            f"{label}the last {'zone' if unnamed == Kind.ZoneStart else 'variable'} has no name, "
            "so the recorder's buffer was full and whatever came later is missing",
        )

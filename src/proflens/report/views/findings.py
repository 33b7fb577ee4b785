"""Puts the cause of a slow frame into words."""

from proflens.analysis.zones.causes import Blame, FrameFinding
from proflens.analysis.zones.unusual_variables import UnusualValue
from proflens.report import units
from proflens.report.document import Text
from proflens.report.views.common import shown_name


def explanation(frame: FrameFinding, has_threads: bool) -> list[Text]:
    """The cause, and then its details."""
    thread = f"{frame.thread}: " * has_threads
    if frame.blame:
        texts = [Text(thread + _path(frame.blame), "strong"), *map(Text, _details(frame.blame))]
        texts += [
            Text(f"also {other.thread}: {_path(other)}, +{units.duration(other.excess)}")
            for other in frame.also
        ]
    elif frame.late_start:
        late = (
            f"{units.duration(abs(frame.late_start))} {'late' if frame.late_start > 0 else 'early'}"
        )
        texts = [Text(f"{frame.thread} started {late}", "strong"), Text("no zone is to blame")]
    else:
        texts = [Text("no zone stands out" if frame.slow else "within normal variation", "dim")]
    texts += [Text(_variable(value)) for value in frame.variables]
    texts += [
        Text("in a long slow stretch, so compared with the whole run", "dim")
    ] * frame.sustained
    return texts + [Text("still open when the recording ends", "dim")] * frame.open


def _path(blame: Blame) -> str:
    return " > ".join(map(shown_name, blame.path[1:] or blame.path))


def _details(blame: Blame) -> list[str]:
    usually = f"usually {units.duration(blame.usual)}" if blame.usual_calls else "usually absent"
    details = [f"{units.duration(blame.time)}, {usually}"]
    if blame.usual_calls and blame.has_children and blame.own_excess > blame.excess / 2:
        details[0] += "; its own time"
    if blame.usual_calls and blame.calls >= 1.5 * blame.usual_calls:
        details.append(f"{blame.calls:,} calls, usually {blame.usual_calls:,}")
    elif blame.calls > 1 and blame.longest_call > blame.time / 2:
        details.append(f"1 of its {blame.calls:,} calls took {units.duration(blame.longest_call)}")
    return details


def _variable(found: UnusualValue) -> str:
    usually = "not recorded" if found.usual is None else units.number(found.usual)
    return f"{shown_name(found.name)} was {units.number(found.value)}, usually {usually}"

"""The words of a picture: its heading, its notes, and each node's label and tooltip."""

import re
from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from proflens.analysis.flame import Flame
from proflens.analysis.flame_growth import DEEPER
from proflens.model.profile import Noise
from proflens.report import units
from proflens.report.pictures.colours import tier_name
from proflens.report.terminal_text import width_of
from proflens.report.views.common import estimate, metric_title, place, shown_name

_MOST_GONE = 3
_SHORTEST_CUT = 5
# Where a qualifier ends. A file's suffix and an anonymous function say too little alone.
_QUALIFIER_END = re.compile(r"(?:::?|/|\.(?!(?:dart|py|[jt]s|ml|go|rs|so|cc?)\b))(?=[^\W\d]\w)")


def title(flame: Flame) -> str:
    """A picture is made to be shared, so folders are named only to tell two runs apart."""
    paths = [side.profile.name for side in (flame.baseline, flame) if side]
    names = [PurePath(path).name or path for path in paths]
    return " → ".join(names if len(set(names)) == len(set(paths)) else paths)


def subject(flame: Flame) -> str:
    what = metric_title(flame.metric)
    total = estimate(flame.total.item(0), flame.error, flame.unit)
    if flame.baseline:
        what += " per frame" * bool(flame.baseline.frames)
        total = _change(flame, 0)
    how = [f"by {flame.by}", "from each site to its callers" * flame.inverted]
    how += ["recursion collapsed" * flame.recursion_collapsed, " ".join(flame.filters)]
    return " · ".join(filter(None, [f"{what}: {total}", *how]))


def notes(flame: Flame, is_treemap: bool) -> Iterator[str]:
    if len(flame) == 1:
        yield "Nothing passes the filters." if flame.filters else "Nothing was recorded."
    if baseline := flame.baseline:
        extent = "Area" if is_treemap else "Width"
        yield f"{extent} is both runs together, so what is gone still shows, struck through."
        if baseline.noise == Noise.UNKNOWN:
            yield "The noise of this metric is not known, so every change is coloured."
        is_gone = (flame.total == 0) & baseline.significant
        gone = np.flatnonzero(is_gone & ~is_gone[flame.parent] & (flame.merged == 0))
        largest = gone[np.argsort(-baseline.total[gone], kind="stable")[:_MOST_GONE]]
        if listed := [
            f"{_with_caller(flame, node)} ({_amount(flame, baseline.total.item(node))})"
            for node in largest.tolist()
        ]:
            more = len(gone) - len(listed)
            yield f"Gone: {', '.join(listed)}" + f" and {more:,} more" * bool(more)
    if np.any(flame.key == DEEPER) and not is_treemap:
        advice = "" if flame.recursion_collapsed else ", and --collapse-recursion may shorten them"
        yield f"Deeper levels are merged; --depth draws more{advice}."


def name(flame: Flame, node: int) -> str:
    return shown_name(flame.key_of(node).name)


def label(flame: Flame, node: int) -> str:
    """A unit inside another need not repeat its name."""
    own = name(flame, node)
    if flame.profile.kind == "size" and (above := flame.parent.item(node)):
        for joint in ("::", ".", "/"):
            if own.startswith(outer := name(flame, above) + joint):
                return "top level" if own in (outer, f"{outer}::") else own.removeprefix(outer)
    return own


def fitted(text: str, room: int) -> str:
    """Drops qualifiers, and then the end. Empty if too little would be left to mean anything."""
    if width_of(text) <= room:
        return text
    if room < _SHORTEST_CUT or text.startswith("("):
        return ""
    whole = text
    for found in _QUALIFIER_END.finditer(whole):
        if width_of(text := whole[found.end() :]) <= room:
            return text
    text = text[: room - 1]
    while width_of(text) >= room:
        text = text[:-1]
    return f"{text}…"


def figure(flame: Flame, node: int) -> str:
    """The amount that follows a label where there is room."""
    total = flame.total.item(node)
    if not flame.baseline:
        return _amount(flame, total)
    if not flame.baseline.significant[node]:
        return ""
    return units.change(total - flame.baseline.total.item(node), flame.unit)


def tooltip(flame: Flame, node: int) -> Iterator[str]:
    yield name(flame, node)
    if where := place(flame.key_of(node)).text:
        yield where
    own, total, whole = flame.self.item(node), flame.total.item(node), flame.total.item(0)
    has_own = not flame.inverted and not flame.merged[node]
    if baseline := flame.baseline:
        old_own, old = baseline.self.item(node), baseline.total.item(node)
        yield f"total {_change(flame, node)}"
        if has_own and (own or old_own):
            yield f"self {_amount(flame, old_own)} → {_amount(flame, own)}"
        shares = units.percent(old, baseline.total.item(0)), units.percent(total, whole)
        yield "share " + " → ".join(share or "0%" for share in shares)
        return
    yield f"total {_amount(flame, total)} ({units.percent(total, whole) or '0%'})"
    if has_own and own:
        yield f"self {_amount(flame, own)} ({units.percent(own, whole)})"
    for tier, shares_of_tier in flame.tiers.items():
        if share := shares_of_tier.item(node):
            yield f"{tier_name(tier)} {units.percent(share, 1)}"


def _with_caller(flame: Flame, node: int) -> str:
    """It is the path that is gone: the function may still be called from elsewhere."""
    above = flame.parent.item(node)
    if not above or flame.profile.kind == "size":
        return name(flame, node)
    return f"{name(flame, node)} under {name(flame, above)}"


def _change(flame: Flame, node: int) -> str:
    assert flame.baseline
    old, new = flame.baseline.total.item(node), flame.total.item(node)
    if old == new:
        return f"{_amount(flame, new)}, unchanged"
    change = f"{units.change(new - old, flame.unit)}, {units.relative_change(old, new)}"
    noise = "" if flame.baseline.significant[node] else ", within noise"
    return f"{_amount(flame, old)} → {_amount(flame, new)} ({change}{noise})"


def _amount(flame: Flame, value: float) -> str:
    return units.amount(value, flame.unit)

"""What a row that was clicked stands for, and so what can be asked and done about it."""

from proflens.analysis.filtering import usable_filters
from proflens.api.profile import Profile
from proflens.api.viewer.workbench import FILTER, Answer, Question
from proflens.model.patterns import exactly

_OF_STACKS = {"Focus": "focus", "Ignore": "ignore", "Hide": "hide"}


def row(question: Question) -> Answer:
    """In a diff, the details are those of the new run, unless only the old one has the row."""
    name, profile, old = question.need("name"), question.profile, question.baseline
    side = question.get("side") or (old and "new")
    if old and not _is_location(profile, name) and _is_location(old, name):
        profile, side = old, "old"
    is_location = _is_location(profile, name)
    is_file = name in profile.data.locations.file.names[1:]
    return {
        "side": side,
        "is_location": is_location,
        "is_file": is_file,
        "filters": _filters(question, profile, is_location or is_file),
    }


def _is_location(profile: Profile, name: str) -> bool:
    return name in profile.data.locations.name.names[1:]


def _filters(
    question: Question, profile: Profile, is_in_stacks: bool
) -> list[tuple[str, str, str]]:
    """Each is a label, a key of the state and its value."""
    name, by, data = question.need("name"), question.get("by"), profile.data
    if data.kind == "size" and is_in_stacks:
        pattern = name
    elif is_in_stacks:
        line = question.get("line")
        pattern = exactly(name) + (f":{line}" if line else "")
    elif by == "module" and data.kind == "heap" and name != data.locations.name.text(0):
        pattern = exactly(name).removesuffix("$") + r"(\.|$)"
    elif name in question.all(f"{FILTER}group"):
        pattern = name
    elif by in ("thread", "process", "zone", "heap", "tier") and by in usable_filters(data):
        return [("Keep only this", FILTER + by, name if by in ("heap", "tier") else exactly(name))]
    else:
        return []
    return [(label, FILTER + key, pattern) for label, key in _OF_STACKS.items()]

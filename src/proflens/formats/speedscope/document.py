"""The outline of a file, with its long arrays left raw."""

from typing import Any, NamedTuple

import msgspec

from proflens.formats.json_records import NOTHING, decode_whole, leniently, text_of
from proflens.formats.thread_names import distinct_names
from proflens.model import limits
from proflens.model.errors import InputError
from proflens.model.problems import ProblemLog
from proflens.model.tables import UNKNOWN_FRAME

TIME_POWERS = {"nanoseconds": 0, "microseconds": 3, "milliseconds": 6, "seconds": 9}
NO_SUCH_FRAME = "a frame is not in the file's list, so its name is lost"

_WHAT = "a speedscope file"
_UNITS = (*TIME_POWERS, "bytes", "none")


class Frame(msgspec.Struct, gc=False):
    name: str | int | None = None
    file: str | None = None
    line: float | None = None
    col: float | None = None


class Profile(msgspec.Struct, rename="camel"):
    type: str | None = None
    name: msgspec.Raw = NOTHING
    unit: str | None = None
    start_value: msgspec.Raw = NOTHING
    samples: msgspec.Raw = NOTHING
    weights: msgspec.Raw = NOTHING
    events: msgspec.Raw = NOTHING

    @property
    def is_evented(self) -> bool:
        return self.events != NOTHING or self.type == "evented"


class _Shared(msgspec.Struct):
    frames: msgspec.Raw = NOTHING


class _File(msgspec.Struct, rename="camel"):
    profiles: list[Profile] | None = None
    shared: _Shared | None = None
    name: msgspec.Raw = NOTHING
    exporter: msgspec.Raw = NOTHING
    active_profile_index: int | None = None


class Document(NamedTuple):
    frames: list[Frame]
    profiles: list[Profile]
    threads: list[str]
    shown: Profile
    """The one that speedscope opens."""
    details: dict[str, Any]


def document_of(data: memoryview, problems: ProblemLog) -> Document:
    file = decode_whole(data, _File, _WHAT, 4, problems)
    profiles = file.profiles
    if not profiles:
        raise InputError(f"not {_WHAT}, or too little of one: it has no profiles")
    limits.THREADS.check(len(profiles))
    for profile in profiles:
        if profile.unit not in (*_UNITS, None):
            raise InputError(f"there is no unit {profile.unit!r:.40}; use {', '.join(_UNITS)}")
        if profile.type not in ("sampled", "evented", None):
            raise InputError(f"a profile is sampled or evented, not {profile.type!r:.40}")
    shape: Any = list[Frame | None] | None
    frames = leniently((file.shared or _Shared()).frames, shape, "a list of frames") or []
    names = [_text(each.name) or f"thread {number}" for number, each in enumerate(profiles)]
    active = file.active_profile_index or 0
    details = {"name": _text(file.name), "exporter": _text(file.exporter)}
    return Document(
        [frame or Frame() for frame in frames],
        profiles,
        distinct_names(names, range(len(names))),
        profiles[active if 0 <= active < len(profiles) else 0],
        {key: value for key, value in details.items() if value},
    )


def name_of(frame: Frame) -> str:
    return UNKNOWN_FRAME if frame.name is None else str(frame.name)


def _text(raw: msgspec.Raw) -> str:
    return text_of(leniently(raw, object, "a name"))

"""Profiles in which frames open and close."""

import numpy as np

from proflens.formats.json_kernel import ABSENT, AS_TEXT, numbers
from proflens.formats.json_records import Records
from proflens.formats.slices import Nester, since, zone_codes
from proflens.formats.speedscope.document import (
    NO_SUCH_FRAME,
    TIME_POWERS,
    Document,
    Profile,
    name_of,
)
from proflens.model.problems import ProblemLog
from proflens.model.profile import ProfileData
from proflens.model.tables import UNKNOWN_FRAME
from proflens.model.zone_recording import ZoneRecording
from proflens.model.zones import FIRST_NAME, Log


def as_zones(document: Document) -> ProfileData:
    recording = ZoneRecording()
    problems, count = recording.problems, len(document.frames)
    names = [*map(name_of, document.frames), UNKNOWN_FRAME]
    code_of = zone_codes(recording, names, np.arange(len(names), dtype=np.int32))
    powers = [TIME_POWERS[str(profile.unit)] for profile in document.profiles]
    pairs = list(zip(document.profiles, powers, strict=True))
    logs = [listed_steps(profile, power, count, problems) for profile, power in pairs]
    starts = [numbers(b"[%b]" % bytes(each.start_value), power).item(0) for each, power in pairs]
    starts += [int(log.time.min()) for log in logs if len(log.time)]
    origin = min((start for start in starts if start != ABSENT), default=0)
    nester = Nester(FIRST_NAME + len(names), problems)
    for number, (name, log) in enumerate(zip(document.threads, logs, strict=True)):
        log = nester.nested(log._replace(time=since(origin, log.time)))
        recording.thread_names[number] = name
        recording.thread(number).add(log._replace(name=code_of[log.name - FIRST_NAME]))
    return recording.profile("speedscope", document.details)


def listed_steps(profile: Profile, power: int, frame_count: int, problems: ProblemLog) -> Log:
    """Names are frames, counted from `FIRST_NAME`. One that is not listed comes after the last."""
    events = Records(profile.events, {"type": AS_TEXT, "at": power, "frame": 0})
    kind, frame = events.values("type"), events["frame"]
    is_sound = kind.is_any("O", "C") & (events["at"] != ABSENT)
    message = "an event lacks a valid type or time, and was left out"
    problems.add("damaged", message, count=len(events) - np.count_nonzero(is_sound))
    is_unknown = (frame < 0) | (frame >= frame_count)
    problems.add("unknown-location", NO_SUCH_FRAME, count=np.count_nonzero(is_unknown & is_sound))
    name = np.where(is_unknown, frame_count, frame).astype(np.int32) + FIRST_NAME
    leaves = kind.is_any("C").view(np.uint8)
    return Log(leaves, events["at"], name, np.zeros(len(name), np.int64)).take(is_sound)

"""What the page asks about a capture that was thinned."""

import numpy as np

from proflens.analysis.zones.dropped import dropped_frames, real_numbers
from proflens.analysis.zones.framing import FRAMING, frames_of
from proflens.api.viewer.workbench import Answer, Question
from proflens.model import limits


def retained(question: Question) -> Answer:
    data, query = question.profile.data, question.profile.query.only(*FRAMING)
    frame = question.get("frame")
    number = np.array([question.count("frame", 0, limits.EVENTS.ceiling)])
    return {
        "frames": max(len(frames.row) for frames in frames_of(data, query)),
        "frames_dropped": dropped_frames(data, query),
        "zones_dropped": data.details.get("zones_dropped"),
        "real_number": frame and real_numbers(data, query, number).item(),
    }

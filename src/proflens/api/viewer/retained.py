"""What the page asks about a capture that was thinned."""

import numpy as np

from proflens.analysis.zones.dropped import dropped_frames, real_numbers
from proflens.analysis.zones.framing import FRAMING, frames_of
from proflens.api.viewer.workbench import Answer, Question
from proflens.model.tables import NEVER


def retained(question: Question) -> Answer:
    """Also the real number of the kept frame `frame`, and the number that `real` is kept under."""
    data, query = question.profile.data, question.profile.query.only(*FRAMING)
    count = max(len(frames.row) for frames in frames_of(data, query))
    real = real_numbers(data, query, np.arange(count))
    frame, wanted = (question.count(key, NEVER, NEVER) for key in ("frame", "real"))
    return {
        "frames": count,
        "frames_dropped": dropped_frames(data, query),
        "zones_dropped": data.details.get("zones_dropped"),
        "real_number": real.item(frame) if frame < count else None,
        "kept_number": next(iter(np.flatnonzero(real == wanted).tolist()), None),
    }

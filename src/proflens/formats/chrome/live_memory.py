"""A heap profile's live bytes as variables: in all, and of the functions that hold most."""

import numpy as np

from proflens.formats.thread_names import distinct_names
from proflens.model.arrays import number_rows
from proflens.model.levels import Level, in_one_scale, lives_of
from proflens.model.profile import ProfileData
from proflens.model.zones import FIRST_NAME, Log, Step

_POINTS = 2000
_FUNCTIONS = 10


def live_memory(profile: ProfileData) -> tuple[list[str], Log]:
    """Each point is the highest instant of its period, so the peak is among them."""
    events, locations = profile.events, profile.locations
    metric = next(metric for metric in profile.metrics if metric.unit == "bytes")
    weights, scale = in_one_scale(profile, events.weights[metric.weight])
    end = profile.duration or 0
    edges = np.unique([*(end * point // _POINTS for point in range(_POINTS + 1)), end + 1])
    level = Level(lives_of(profile), weights, edges)

    function_of, examples = number_rows(locations.name.codes, locations.file.codes)
    function = function_of[profile.stacks.location[events.stack]]
    peaks = level.sizes(function, len(examples))
    largest = np.argsort(-peaks, kind="stable")[: min(_FUNCTIONS, np.count_nonzero(peaks))]
    series_of = np.full(len(examples), len(largest), np.int32)
    series_of[largest] = np.arange(len(largest))
    values, _, peak_time = level.sample(series_of[function], len(largest) + 1)
    totals = values.sum(axis=1)
    times = edges[:-1].copy()
    times[totals.argmax()] = peak_time

    shown = examples[largest].tolist()
    labels = distinct_names([*map(locations.name.text, shown)], [*map(locations.file.text, shown)])
    names = ["live bytes", *(f"live bytes: {label}" for label in [*labels, "(other)"])]
    table = np.column_stack([totals, values]) * float(scale)
    is_change = np.diff(table, axis=0, prepend=np.nan) != 0
    is_change[-1] = True
    point, series = np.nonzero(is_change)
    steps = np.full(len(point), Step.DOUBLE, np.uint8)
    return [""] * FIRST_NAME + names, Log(
        steps, times[point], series.astype(np.int32) + FIRST_NAME, table[is_change].view(np.int64)
    )

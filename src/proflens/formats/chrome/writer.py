"""Writes a trace: zones and samples as slices, variables and live memory as counters."""

from collections.abc import Iterator, Sequence

import numpy as np

from proflens.formats.json_output import Text, closed_logs, encode, listed, numbered_rows
from proflens.formats.pieces import Pieces
from proflens.model.profile import ProfileData
from proflens.model.zones import Log, Step, text_of

_DECIMALS = 3  # of a microsecond


def trace_of(profile: ProfileData) -> bytes:
    note, variables = "", []
    if profile.zones:
        names = list(map(profile.locations.name.text, range(len(profile.locations))))
        variables = list(map(text_of, profile.zones.variable_names))
        logs = closed_logs(profile)
    elif profile.kind == "heap":
        from proflens.formats.chrome.live_memory import live_memory

        names, (variables, log) = [], live_memory(profile)
        logs = iter([("heap", log)])
    else:
        from proflens.formats.chrome.sample_slices import sample_slices

        names, logs, note = sample_slices(profile)
    # The process's name is the one place where every viewer shows a remark.
    title = (profile.name or "program") + (f" ({note})" if note else "")
    title = title.encode(errors="replace").decode()
    events = [_naming("process_name", 1, title), *_threads(logs, names, variables)]
    return b"".join([b'{"displayTimeUnit":"ns","traceEvents":', *listed(events), b"}\n"])


def _naming(what: str, thread: int, name: str) -> bytes:
    return b"\n%b," % encode(
        {"ph": "M", "name": what, "pid": 1, "tid": thread, "args": {"name": name}}
    )


def _threads(
    logs: Iterator[tuple[str, Log]], names: Sequence[str], variables: Sequence[str]
) -> Iterator[Text]:
    """`B` and `E`, since `X` cannot say which of two slices with the same times is outside."""
    heads = [
        b'\n{"ph":"%b","name":%b' % (ph, encode(name)) for name in names for ph in (b"B", b"E")
    ]
    heads += [b'\n{"ph":"C","name":%b' % encode(name) for name in variables]
    pieces = Pieces.of(heads)
    for number, (name, log) in enumerate(logs, 1):
        is_variable = log.is_variable()
        is_variable[is_variable] = np.isfinite(log.take(is_variable).values())
        log = log.take((log.step <= Step.LEAVE) | is_variable)
        marks = np.flatnonzero(log.step > Step.LEAVE)
        values, value_codes = np.unique(log.take(marks).values(), return_inverse=True)
        texts = encode(values.tolist())[1:-1].split(b",")
        middles = Pieces.of([b',"ts":', *(b',"args":{"value":%b},"ts":' % text for text in texts)])
        head = 2 * log.name + log.step
        head[marks] = 2 * len(names) + log.name[marks]
        middle = np.zeros(len(head), np.int32)
        middle[marks] = 1 + value_codes
        yield _naming("thread_name", number, name)
        tail = b',"pid":1,"tid":%d},' % number
        yield from numbered_rows([(pieces, head), (middles, middle)], log.time, _DECIMALS, tail)

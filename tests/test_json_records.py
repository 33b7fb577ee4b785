"""What the readers of Chrome traces, speedscope files and CPU profiles share."""

import json
import random
from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from benchmarks.makers import json_formats
from proflens.formats.json_kernel import ABSENT, numbers
from support.json_formats import cpu_profile, load
from support.profiles import exported

FRAMES = {"frames": [{"name": "a", "file": "f", "line": 1, "col": 2}, {"name": "b"}]}
STEPS = [{"type": "O", "frame": 0, "at": 1}, {"type": "C", "frame": 0, "at": 2}]
EVENTED = {"type": "evented", "name": "e", "unit": "seconds", "startValue": 0, "events": STEPS}
SAMPLED = {"type": "sampled", "unit": "seconds", "samples": [[0], [0, 1]], "weights": [1, 2]}
EVENT = {"name": "thread_name", "pid": 1, "tid": 1, "ts": 1, "dur": 2, "args": {"name": 3}}
DOCUMENTS = [
    ("chrome", {"traceEvents": [EVENT | {"ph": ph} for ph in "XBCEM"]}),
    ("speedscope", {"shared": FRAMES, "profiles": [EVENTED, EVENTED]}),
    ("speedscope", {"shared": FRAMES, "profiles": [SAMPLED], "activeProfileIndex": 0}),
    ("speedscope", {"shared": FRAMES, "profiles": [SAMPLED | {"unit": "none"}, EVENTED]}),
    ("cpuprofile", cpu_profile(["ab", "a"], [1, 2]) | {"startTime": 0, "endTime": 9}),
]
ODD = [None, True, "", "x", [], {}, [[]], -1, 0, 0.5, 4e15, -4e15, 2**62, 10**400, float("nan")]


@given(st.from_regex(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]{1,9})?(e[-+]?[0-9])?", fullmatch=True))
def test_numbers_are_exact(text):
    exact = int((Decimal(text) * 1000).to_integral_value(ROUND_HALF_UP))
    (found,) = numbers(f"[ {text} ]".encode(), 3).tolist()
    if abs(exact) < 2**62 // 10:
        assert found == exact
    else:
        assert found == ABSENT if abs(exact) >= 2**62 else abs(found - exact) <= 1


def variants(value):
    """With one part replaced or left out."""
    yield from ODD
    if isinstance(value, dict):
        for key, part in value.items():
            yield {other: value[other] for other in value if other != key}
            yield from (value | {key: variant} for variant in variants(part))
    elif isinstance(value, list):
        for index, part in enumerate(value):
            yield from ([*value[:index], new, *value[index + 1 :]] for new in variants(part))


def is_read_or_refused(data, input_format):
    try:
        profile = load(data, input_format)
    except proflens.InputError as error:
        return len(str(error)) < 200
    total = profile.top().total
    return total >= 0 and load(exported(profile, "speedscope")).top().total == pytest.approx(
        total, abs=1
    )


@pytest.mark.parametrize(("input_format", "document"), DOCUMENTS)
def test_any_value_anywhere(input_format, document):
    some = random.Random(0).sample(list(variants(document)), 150)
    assert [each for each in some if not is_read_or_refused(each, input_format)] == []


@given(
    st.sampled_from(DOCUMENTS),
    st.integers(0, 600),
    st.integers(0, 9),
    st.text('[]{}",:\\N1- ', max_size=3),
)
def test_any_damage_anywhere(sample, start, size, text):
    data = json.dumps(sample[1]).encode()
    assert is_read_or_refused(data[:start] + text.encode() + data[start + size :], sample[0])


def test_deep_nesting_is_refused():
    with pytest.raises(proflens.InputError, match="nested too deeply"):
        load(b'[{"ph":"X","args":' + b"[" * 200_000 + b"]" * 200_000 + b"}]")


@pytest.mark.parametrize("name", ["chrome", "speedscope", "cpuprofile"])
def test_the_benchmarks_inputs(name, tmp_path):
    getattr(json_formats, f"make_{name}")(path := tmp_path / "input", 1)
    profile = proflens.open(path)
    assert (profile.format, profile.problems) == (name, ())
    assert path.stat().st_size == pytest.approx(1e6, rel=0.3)

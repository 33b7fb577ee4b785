"""Files that look like another format at first."""

import json

import pytest

import proflens
from support.profiles import own, read

SLICE = {"name": "a", "ph": "X", "ts": 0, "dur": 5, "pid": 1, "tid": 1}


@pytest.mark.parametrize(
    "trace",
    [
        *({key: [], "traceEvents": [SLICE]} for key in ("samples", "nodes", "trace", "snapshot")),
        {"samples": [{"ts": 0, "sf": 1}] * 500, "traceEvents": [SLICE]},
        *([{key: "g"} | SLICE] for key in "slcn"),
        *([SLICE | {"args": {key: 1}}] for key in ("source_section", "profiles")),
    ],
)
def test_trace_events_win(trace):
    profile = read(json.dumps(trace).encode())
    assert (profile.format, own(profile, by="zone")) == ("chrome", {"a": 5000})


@pytest.mark.parametrize("name", ["ph", "traceEvents", "otherData"])
def test_a_program_may_use_the_names_of_a_trace(name):
    assert read(json.dumps({"#size": 1, name: {"#size": 2}}).encode()).format == "dart-tree"


@pytest.mark.parametrize("callers", ["", "main;", "[unknown];main;"])
def test_folded_stacks_with_long_names(callers):
    name = "std::vector<" * 500 + "int" + ">" * 500
    assert own(read(f"{callers}{name} 3\nmain 1\n".encode())) == {name: 3, "main": 1}


def test_another_long_line_is_not_folded():
    with pytest.raises(proflens.InputError, match="known format"):
        read(b"word " * 2000)

import contextlib
import gzip
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from benchmarks.makers.pprof import make_pprof
from support.heaps import SAMPLE_BYTES, Block, heap
from support.pprof import PprofWriter, field, fields, go_pprof, go_top
from support.profiles import codes, exported, own, read
from support.stacks import costs, replayed, top_ten

ROOT = Path(__file__).parent.parent
KINDS = ["examples/shop.ctf", "examples/cart.v8.json.zst", "examples/game_threads.despiker.zst"]
needs_go = pytest.mark.skipif(not shutil.which("go"), reason="go is not on PATH")

CALLS = st.lists(st.sampled_from(["a", "b@2", "b@3", "c;d", "é\n"]), min_size=1, max_size=3)
SAMPLES = st.lists(st.tuples(st.lists(CALLS.map(">".join), max_size=5), st.integers(0, 2**40)))


def load(writer):
    return read(writer.finish())


def rounded(amounts):
    """A sample of a heap stands for a fractional number of bytes, and files hold whole ones."""
    return {
        name: pytest.approx(amount, rel=1e-9, abs=3 * isinstance(np.sum(amount), float))
        for name, amount in amounts.items()
        if np.any(amount)
    }


def service():
    writer = PprofWriter(["samples/count", "cpu/milliseconds"]).period("cpu/milliseconds", 10)
    writer.sample("main serve>parse@7", 3, 30, thread="worker", route="/a")
    writer.sample("main serve>parse@9", 2, 20, thread="worker", bytes=(64, "bytes"))
    writer.sample("main", 1, 10, thread="main", wait=(5, "ms"))
    return writer.sample("", 4, 40).add(9, 1_700_000_000 * 10**9).add(10, 2 * 10**9)


@pytest.mark.parametrize("name", ["go_cpu", "go_heap"])
def test_corpus(corpus, name):
    expected = json.loads((corpus / "interchange" / f"{name}.expected.json").read_text())
    profile = proflens.open(corpus / "interchange" / f"{name}.pb.gz")
    top = profile.top()
    assert (top.metric, top.unit, top.total) == tuple(
        expected[key] for key in ("sample_type", "unit", "total")
    )
    assert {name: m.total for name, m in profile.info().metrics.items()} == expected["totals"]
    assert top_ten(own(profile, by="name")) == expected["top_self"]
    assert top_ten({k: v[1] for k, v in costs(profile, "name").items()}) == expected["top_total"]
    if "top_self_alloc_space" in expected:
        assert top_ten(own(profile, "alloc_space", "name")) == expected["top_self_alloc_space"]
    assert not profile.problems


@given(SAMPLES, st.booleans(), st.sampled_from([1, 3, 2**61 + 1]))
def test_costs_match_a_replay_and_survive_export(samples, packed, id_step):
    writer = PprofWriter(packed=packed, id_step=id_step)
    for stack, weight in samples:
        writer.sample(stack, weight)
    names = [
        ([call.partition("@")[0] for each in stack for call in each.split(">")], weight)
        for stack, weight in samples
    ]
    profile = load(writer)
    for each in (profile, read(exported(profile, "pprof"))):
        assert (each.format, costs(each), each.problems) == ("pprof", replayed(names), ())


@pytest.mark.parametrize("again", [False, True])
def test_lines_labels_threads_and_times(again):
    profile = load(service())
    profile = read(exported(profile, "pprof")) if again else profile
    lines = {(row.name, row.line): row.self for row in profile.top("samples", "line").rows}
    assert (lines["parse", 7], lines["parse", 9]) == (3, 2)
    assert own(profile, by="thread", metric="samples") == {"worker": 5, "main": 1, "(no thread)": 4}
    assert own(profile, by="label", metric="samples") == {
        "thread=worker, route=/a": 3,
        "thread=worker, bytes=64": 2,
        "thread=main, wait=5 ms": 1,
        "(no label)": 4,
    }
    assert profile.where(label="route=/a").top().total == 30 * 10**6
    details = profile.info().details
    assert (details["start_time"], details["duration"]) == (1_700_000_000 * 10**9, 2 * 10**9)
    assert (details["period"], details["period_unit"]) == (10**7, "nanoseconds")
    # Ten samples have a standard error of the root of ten periods.
    assert profile.top().error == pytest.approx(10**0.5 * 10**7)


def test_sample_types():
    writer = PprofWriter(["space/kilobytes", "delay/us", "delay/seconds", "energy/joules"])
    writer.sample("a", 1, 2, 3, 4)
    assert [(name, *metric[:3]) for name, metric in load(writer).info().metrics.items()] == [
        ("energy", 4, "joules", None),
        ("space", 1024, "bytes", None),
        ("delay", 2000, "nanoseconds", None),
        ("delay_3", 3 * 10**9, "nanoseconds", None),
    ]
    profile = load(writer.add(14, "space"))
    assert profile.top().metric == "space"
    assert read(exported(profile, "pprof", "delay")).top().metric == "delay"


def test_negative_values():
    profile = load(PprofWriter().sample("a b", -5).sample("a c", 2))
    for each in (profile, read(exported(profile, "pprof"))):
        assert costs(each) == {"a": (0, -3), "b": (-5, -5), "c": (2, 2)}
    with pytest.raises(proflens.QueryError, match="negative"):
        exported(profile, "folded")


def test_an_address_is_named_by_its_place_in_the_binary():
    writer = PprofWriter().sample(["main", 0x7F0000001234], 1)
    assert own(load(writer)) == {"0x7f0000001234": 1}
    writer.add(3, fields(1, 0x7F0000001000, 0x7F0000009000, 0x2000, writer.text("/lib/libc.so")))
    assert own(load(writer)) == {"libc.so+0x2234": 1}
    assert own(load(writer), by="module") == {"/lib/libc.so": 1}


def allocations():
    writer = PprofWriter().add(7, "malloc|new.*").add(8, "new_user")
    writer.sample("main malloc(int) sbrk", 1).sample("main f>malloc>g sbrk", 2)
    writer.sample("malloc start", 4).sample("main new_user h", 8).sample("main xmalloc", 16)
    return writer.sample("f>malloc>g k newer", 32)


def test_dropped_frames():
    expected = {"main": 1, "f": 2, "start": 4, "h": 8, "xmalloc": 16, "k": 32}
    profile = load(allocations())
    assert own(profile) == expected and "g" not in costs(profile)


def test_a_bad_or_slow_pattern():
    profile = load(PprofWriter().add(7, "(").sample("a b", 1))
    assert (codes(profile), own(profile)) == (["drop-frames"], {"b": 1})
    assert load(PprofWriter().add(7, "(a*)*b").sample(["a" * 100], 1)).top().total == 1


def test_damage_is_reported():
    writer = PprofWriter().sample("a", 1).sample("b", 2, 3).add(2, fields(99, 4))
    profile = load(writer)
    assert own(profile) == {"a": 1, "(unknown)": 4}
    assert codes(profile) == ["damaged", "unknown-location"]
    cut = read(service().finish()[:-3])
    assert (cut.top("samples").total, codes(cut)) == (10, ["truncated", "missing-names"])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (field(6, b"") + field(2, fields(1, 1)), "sample types"),
        (service().finish() * 2, "joined"),
        (PprofWriter().sample("a", 2**62).sample("b", 2**62).finish(), "64 bits"),
        (PprofWriter().sample([">".join("a" * 3000)] * 3000, 1).finish(), "MAX_STACK_DEPTH"),
    ],
    ids=["untyped", "joined", "overflow", "expansion"],
)
def test_refusals(data, message):
    with pytest.raises(proflens.InputError, match=message):
        read(data, input_format="pprof")


@given(
    st.lists(st.tuples(st.integers(0, 10**4), st.binary(max_size=11)), max_size=4), st.booleans()
)
def test_any_damage_gives_a_profile_or_a_message(changes, drops):
    data = bytearray((allocations() if drops else service()).finish())
    for place, new in changes:
        data[place % len(data) : place % len(data) + 1] = new
    with contextlib.suppress(proflens.InputError):
        profile = read(bytes(data), input_format="pprof")
        assert read(exported(profile, "pprof")).top().total == profile.top().total


def test_a_long_name_is_not_copied_without_end():
    writer = PprofWriter().sample(range(1, 3000), 1)
    writer.add(3, fields(1, 0, 0, 0, writer.text("x" * 100_000)))
    with pytest.raises(proflens.LimitError, match="bytes of names"):
        load(writer)


def test_a_deep_stack_and_strings_first():
    writer = PprofWriter().sample(["a", "b"] * 50_000, 1)
    strings = b"".join(field(6, text.encode()) for text in writer.strings)
    for profile in (read(strings + b"".join(writer.parts)), read(exported(load(writer), "pprof"))):
        assert profile.info().details["max_depth"] == 100_000


def test_a_heap_keeps_its_metrics_categories_and_filters():
    profile = heap(Block("A.a B.b", 3, died=5), Block("A.a C.c", 2, born=9, heap=1))
    again = read(exported(profile.where(hide="C.c"), "pprof", "live"))
    assert (again.top().metric, own(again)) == ("live", {"A.a": 2 * SAMPLE_BYTES})
    assert again.where(label="heap=minor").top("samples").total == 3
    assert read(exported(profile.where(focus="nothing"), "pprof")).top().total == 0


@pytest.mark.parametrize("to", ["pprof", "folded"])
def test_too_large_an_export_is_refused(to, monkeypatch):
    profile = read("".join(f"{'function;' * n}leaf 1\n" for n in range(50)).encode())
    monkeypatch.setenv("PROFLENS_MAX_STACK_NODES", "500")
    with pytest.raises(proflens.LimitError, match="to write"):
        exported(profile, to)


@pytest.mark.parametrize("to", ["pprof", "folded"])
@pytest.mark.parametrize("path", KINDS)
def test_every_kind_comes_back(path, to):
    profile = proflens.open(ROOT / path)
    assert costs(read(exported(profile, to))) == rounded(costs(profile, "name"))


def test_the_maker(tmp_path):
    make_pprof(tmp_path / "made", 0.2)
    profile = proflens.open(tmp_path / "made")
    assert len(gzip.decompress((tmp_path / "made").read_bytes())) == pytest.approx(2e5, rel=0.1)
    assert profile.top().total == profile.top("samples").total * 10**7 and not profile.problems


@needs_go
@pytest.mark.parametrize("path", [*KINDS, None])
def test_go_shows_our_numbers(path, tmp_path):
    profile = proflens.open(ROOT / path) if path else load(service())
    profile.export(tmp_path / "out.pb.gz", "pprof")
    expected = {k: v for k, v in costs(profile, "name").items() if v[1] and k != "(no stack)"}
    assert go_top(tmp_path / "out.pb.gz", profile.top().unit) == rounded(expected)
    by = {"heap": "heap", "size": "type"}.get(profile.kind, "thread")
    unit = "-unit=ns" if profile.top().unit == "nanoseconds" else "-unit=B"
    tags = go_pprof(tmp_path / "out.pb.gz", "-tags", unit, f"-tagshow=^{by}$")
    shown = {tag: int(cost) for cost, tag in re.findall(r"(\d+)\w* +\(.*?%\): (.*)", tags)}
    assert shown == rounded({k: v for k, v in own(profile, by=by).items() if k != "(no thread)"})


@needs_go
def test_go_drops_the_same_frames(tmp_path):
    (tmp_path / "in.pb").write_bytes(allocations().finish())
    assert go_top(tmp_path / "in.pb", "samples") == costs(load(allocations()))

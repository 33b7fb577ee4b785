"""Sums of profiles: their amounts, noise, labels and files."""

import gzip
import io
import json
import math
import os
import shutil
import subprocess
import sys
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens import InputError, ProflensError, QueryError
from proflens.model.tables import Source
from support.heaps import Block, heap, write
from support.pprof import PprofWriter, fields, go_top
from support.profiles import own, read
from support.sampled import sampled

ROOT = Path(__file__).parent.parent
MS = 10**6
PAIRS = 200
KINDS = [
    ("examples/shop.ctf", "heap"),
    ("examples/cart.v8.json.zst", "size"),
    ("examples/orders_before.json", "samples"),
    ("examples/game_threads.despiker.zst", "zones"),
    ("tests/data/version1.proflens", "heap"),
    ("tests/data/version1.proflens", "samples"),
    ("tests/data/version1.proflens", "zones"),
]


def cpu(counts, period=10 * MS):
    writer = PprofWriter(("samples/count", "cpu/nanoseconds")).period("cpu/nanoseconds", period)
    for stack, count in counts.items():
        writer.sample(stack, count, count * period)
    return writer.finish()


def saved(*sources, **options):
    """Of bytes, paths or profiles."""
    inputs = [io.BytesIO(each) if isinstance(each, bytes) else each for each in sources]
    proflens.merge(inputs, output := io.BytesIO(), **options)
    return output.getvalue()


def merged(*sources, **options):
    return read(saved(*sources, **options))


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / f"worker{number}.pb" for number in range(6)]
    for number, path in enumerate(paths):
        path.write_bytes(cpu({"main work": 10, f"main only{number}": number + 1}))
    return paths


@pytest.mark.parametrize(("path", "kind"), KINDS)
def test_twice_a_profile_has_twice_its_amounts_and_variances(path, kind):
    once = proflens.open(ROOT / path).part(kind)
    twice = merged(once, once)
    assert twice.kind == kind and twice.problems == ()
    for metric in once.data.metrics:
        before, after = (
            {row[:3]: row for row in each.top(metric.name, n=0).rows if row.total}
            for each in (once, twice)
        )
        assert after.keys() == before.keys()
        for key, row in before.items():
            doubled = pytest.approx((2 * row.self, 2 * row.total), rel=1e-5, abs=4)
            assert (after[key].self, after[key].total) == doubled
        if metric.noise == "sampled":
            errors = [each.info().metrics[metric.name].error for each in (once, twice)]
            assert errors[1] == pytest.approx(math.sqrt(2) * errors[0], rel=1e-3)


@pytest.mark.parametrize(("path", "kind"), KINDS[:4])
def test_every_command_answers_or_refuses_in_words(path, kind, tmp_path):
    once = proflens.open(ROOT / path)
    result = merged(once, once, label_inputs=True)
    for report in (result.info(), result.top(), result.tree(), proflens.diff(once, result)):
        assert str(report) and report.to_json()
    for to in ("folded", "speedscope", "svg", "html", "pprof"):
        result.export(tmp_path / to, to)
    assert proflens.open(tmp_path / "pprof").top().rows == result.top().rows
    for question in (result.timeline, result.leaks, result.frames, result.variables, result.deps):
        with pytest.raises(QueryError):
            question()
    for filters in ({"from_": "1ms"}, {"live_at": "1ms"}, {"frames": "1..2"}):
        with pytest.raises(QueryError):
            result.where(**filters).top()
    for metric in ("leaks", "p99"):
        assert result.check([{"metric": metric, "max": 0}]).rules[0].status == "error"


STACKS = st.lists(st.sampled_from(["a", "b@2", "b@3", "a>c", "é;"]), max_size=4).map(" ".join)
RUNS = st.tuples(st.dictionaries(STACKS, st.integers(1, 999)), st.sampled_from([MS, 10 * MS]))


@given(st.lists(RUNS, min_size=2, max_size=5))
def test_no_order_or_grouping_shows_in_the_result(runs):
    inputs, expected = [cpu(*run) for run in runs], Counter()
    for counts, period in runs:
        for stack, count in counts.items():
            name = stack.replace(">", " ").split()[-1].partition("@")[0] if stack else "(no stack)"
            expected[name] += count * period
    whole = saved(*inputs)
    assert own(read(whole), "cpu", "name") == expected
    assert saved(*inputs[::-1]) == saved(inputs[0], saved(*inputs[1:])) == whole


def test_each_rate_weighs_and_varies_as_it_did():
    # A sample stands for 800 bytes in one and for 8,000 in the other.
    fine = heap(Block("A.main A.f", 100), Block("A.main A.g", 5, died=1), rate=0.01)
    result = merged(fine, heap(Block("A.main A.f", 9), rate=0.001))
    assert own(result) == {"A.f": 100 * 800 + 9 * 8000, "A.g": 5 * 800}
    assert own(result, "live") == {"A.f": 100 * 800 + 9 * 8000}
    variance = 100 * 800**2 * 0.99 + 9 * 8000**2 * 0.999
    (rule,) = result.check([{"where": "A.f", "max": "1 MiB"}]).rules
    assert rule.error == pytest.approx(math.sqrt(variance))


def test_counts_at_different_periods_are_not_the_default():
    fast = sampled({"main f": 10})
    slow = proflens.Profile(replace(fast.data, sources=(Source("run", 10 * MS),)))
    result = merged(fast, slow)
    assert (result.top().metric, result.top().total) == ("time", 110 * MS)
    assert proflens.diff(fast, result).delta == 100 * MS


def test_a_limit_must_be_resolved_by_the_coarsest_input():
    result = merged(cpu({"f": 1}, MS), cpu({"g": 50}, 10 * MS))
    rules = [{"where": "f", "max": limit} for limit in ("5ms", "30ms")]
    assert [rule.status for rule in result.check(rules).rules] == ["error", "passed"]


def fleet(chance, fine, coarse):
    """Two hosts, whose samples stand for 1 ms and 100 ms. The arguments are mean counts."""
    runs = (
        cpu({f"main f{row}x": n for row, n in enumerate(chance.poisson(means).tolist())}, period)
        for means, period in ((fine, MS), (coarse, 100 * MS))
    )
    return proflens.merge([io.BytesIO(run) for run in runs])


def test_mixed_rates_raise_no_more_false_alarms_in_diff_or_check():
    chance = np.random.default_rng(8)
    # Code that runs on both hosts, on one alone, or mostly on one.
    fine, coarse = [5000, 300, 50, 0, 0, 0, 200, 20], [50, 3, 0.5, 1, 3, 40, 0, 3]
    runs = [fleet(chance, fine, coarse) for _ in range(PAIRS + 1)]
    budget = [{"where": f"f{row}x", "max_growth": "0%"} for row in range(len(fine))]
    in_diff = in_check = 0
    for old, new in pairwise(runs):
        in_diff += proflens.diff(old, new).significant_rows > 0
        in_check += any(rule.status == "failed" for rule in new.check(budget, old).rules)
    assert max(in_diff, in_check) <= PAIRS // 100


def test_a_regression_that_no_single_run_shows_is_found_in_their_sum():
    old, new = cpu({"main f": 100}), cpu({"main f": 110})
    budget = [{"max_growth": "2%"}]
    assert (
        read(new).check(budget, read(old)) and not proflens.diff(read(old), read(new)).significant
    )
    old, new = merged(*[old] * 100), merged(*[new] * 100)
    assert not new.check(budget, old) and proflens.diff(old, new).significant


def test_inputs_stay_as_labels_through_further_merges(files):
    first = merged(*files[:2], label_inputs=True)
    result = merged(first, files[2], label_inputs=True)
    assert own(result, "samples", "input") == {str(files[n]): 11 + n for n in range(3)}
    one = result.where(label=f"input={files[1]}")
    assert own(one, "samples") == {"work": 10, "only1": 2}
    with pytest.raises(QueryError):
        merged(*files).top(by="input")


@pytest.mark.parametrize("kind", ["heap", "samples", "zones"])
def test_zones_still_filter_and_the_name_of_an_input_is_none(kind):
    once = proflens.open(ROOT / "examples/orbits.proflens").part(kind)
    result = merged(once, label_inputs=True)
    expected = once.where(zone="ai").top().total
    assert 0 < result.where(zone="ai").top().total == pytest.approx(expected, rel=1e-5)
    assert result.where(zone="*orbits.proflens").top().total == 0


def test_filters_apply_to_each_input(files):
    assert own(merged(*files, where="work"), "samples") == {"work": 60}


def test_a_metric_that_some_inputs_lack_is_not_taken_for_the_whole():
    result = merged(cpu({"f": 3}), PprofWriter().sample("f", 4).finish())
    assert [metric.name for metric in result.data.metrics] == ["samples", "cpu_partial"]
    assert result.top().total == 7


def test_what_cannot_be_summed_is_refused(files, shop):
    with pytest.raises(QueryError, match=r"one kind.*worker0.pb.*shop.ctf"):
        saved(files[0], shop)
    with pytest.raises(QueryError, match="--kind"):
        saved(ROOT / "tests/data/version1.proflens")
    with pytest.raises(QueryError, match="no metric is in all"):
        saved(files[0], PprofWriter(("space/bytes",)).sample("f", 1).finish())
    with pytest.raises(ProflensError, match="64 bits"):
        saved(*[PprofWriter().sample("f", 2**62).finish()] * 2)
    with pytest.raises(QueryError, match="at least one"):
        saved()


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_unreadable_input_is_named_and_fails_unless_skipped(files, run, tmp_path, jobs):
    files[0].write_bytes(b"\0nonsense")
    (output := tmp_path / "out").write_text("earlier")
    words = ["merge", *files, "-o", output, "-j", jobs]
    assert "worker0.pb" in run(*words, status=2).stderr and output.read_text() == "earlier"
    done = run(*words, tmp_path / "missing", "--skip-unreadable")
    assert "worker0.pb" in done.stderr and "missing" in done.stderr
    result = proflens.open(output)
    assert own(result, "samples")["work"] == 50
    assert [(each.code, each.occurrences) for each in result.problems] == [("skipped-input", 2)]
    with pytest.raises(InputError, match="--allow skipped-input"):
        result.check([{"max": "1s"}])


def test_damage_is_carried_into_reports_on_the_result(shop, tmp_path):
    (cut := tmp_path / "cut.ctf").write_bytes(shop.read_bytes()[:-100])
    result = merged(saved(shop, cut), write([Block("A.f")]))
    (problem,) = result.top().problems
    assert problem.code == "truncated" and "cut.ctf" in problem.message
    with pytest.raises(InputError, match=r"cut\.ctf"):
        saved(shop, cut, strict=True)


def test_an_input_is_never_overwritten_or_counted_twice(files, run, tmp_path):
    before = files[0].read_bytes()
    os.link(files[0], link := tmp_path / "link")
    for output in (files[0], link):
        assert "is an input" in run("merge", *files, "-o", output, status=2).stderr
    assert files[0].read_bytes() == before
    assert "counts once" in run("merge", files[0], link, "-o", tmp_path / "out").stderr
    assert own(proflens.open(tmp_path / "out"), "samples")["work"] == 10


def test_names_may_come_from_a_list(files, run, tmp_path):
    names = "\ufeff" + "\r\n\r\n".join(map(str, files))
    run("merge", "--files-from=-", "-o", tmp_path / "out", stdin=names.encode())
    assert (tmp_path / "out").read_bytes() == saved(*files)


def test_several_processes_write_the_same_bytes_as_one(files):
    assert saved(*files, jobs=3, label_inputs=True) == saved(*files, jobs=1, label_inputs=True)


def test_memory_does_not_grow_with_the_inputs():
    data = cpu({f"main a{n % 30} b{n}": n + 1 for n in range(1000)})

    def peak(count):
        inputs = [io.BytesIO(data) for _ in range(count)]
        tracemalloc.start()
        try:
            proflens.merge(inputs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(60) < 1.5 * peak(6)


def test_a_file_of_version_1_opens():
    result = proflens.open(ROOT / "tests/data/version1.merged.pb.gz")
    assert own(result) == {"A.f": 100 * 800 + 9 * 8000, "A.g": 5 * 800}
    assert own(result, "live", "input") == {"fine.ctf": 100 * 800, "coarse.ctf": 9 * 8000}
    assert [each.code for each in result.problems] == ["skipped-input"]
    (rule,) = result.check([{"where": "A.f", "max": "1 MiB"}], allow=["skipped-input"]).rules
    assert rule.error == pytest.approx(math.sqrt(100 * 800**2 * 0.99 + 9 * 8000**2 * 0.999))


def test_a_later_version_is_refused(files):
    data = gzip.decompress(saved(*files)).replace(b'"proflens_merge":1', b'"proflens_merge":2')
    with pytest.raises(InputError, match="upgrade proflens"):
        read(data)


@given(st.data())
def test_a_spoilt_file_is_read_or_refused(data):
    whole = bytearray(gzip.decompress((ROOT / "tests/data/version1.merged.pb.gz").read_bytes()))
    at = data.draw(st.integers(0, len(whole) - 1))
    whole[at:] = data.draw(st.sampled_from([b"", *(bytes([b]) + whole[at + 1 :] for b in b"\09x")]))
    try:
        result = read(bytes(whole))
        reports = [result.top(), result.tree(), merged(result, result).top()]
    except ProflensError:
        return
    assert all(json.loads(report.to_json()) for report in reports)


@pytest.mark.skipif(not shutil.which("go"), reason="go is not on PATH")
def test_go_opens_the_result_and_would_have_summed_the_same(files, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    proflens.merge(files, ours, label_inputs=True)
    command = ["go", "tool", "pprof", "-proto", "-symbolize=none", f"-output={theirs}", *files]
    subprocess.run(command, capture_output=True, check=True)
    assert go_top(ours, "nanoseconds") == go_top(theirs, "nanoseconds")
    assert go_top(ours, "nanoseconds")["main"] == (0, 81 * 10 * MS)


@pytest.mark.parametrize(("path", "kind"), KINDS[:4])
def test_the_viewer_shows_the_result(path, kind, window, tmp_path):
    once = proflens.open(ROOT / path)
    result = proflens.merge([once, once], tmp_path / "out.html", to="html")
    window.open((tmp_path / "out.html").as_uri())
    tabs = window.page.get_by_role("tab")
    assert "Frames" not in tabs.all_inner_texts()
    texts = ""
    for tab in tabs.all():
        tab.click()
        texts += window.settle().page.locator("main").inner_text()
    assert result.top().rows[0].name in texts


def test_without_dask_one_line_says_how_to_install_it(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ProflensError, match="pip install distributed"):
        saved(*files, scheduler="tcp://127.0.0.1:0")


def test_neither_the_list_nor_standard_input_is_written_over(command, run, tmp_path):
    profile, listing = tmp_path / "a.pb", tmp_path / "list"
    profile.write_bytes(data := cpu({"main": 1}))
    listing.write_text(str(profile))
    run("merge", "--files-from", listing, "-o", listing, status=2)
    for path, arguments in (
        (listing, ["merge", "--files-from=-"]),
        (profile, ["merge", "-"]),
        (profile, ["export", "-", "--to=folded"]),
    ):
        with path.open("rb") as file:
            line = [*command, *arguments, "-o", path]
            done = subprocess.run(line, stdin=file, capture_output=True, check=False)
        assert b"is an input" in done.stderr
    assert (profile.read_bytes(), listing.read_text()) == (data, str(profile))


def test_a_filter_that_leaves_nothing_is_pointed_out(run, shop):
    assert "typo matches nothing" in run("merge", shop, "--where=typo", "-o", os.devnull).stderr


def test_the_names_of_one_input_do_not_affect_the_next():
    first = PprofWriter().add(3, fields(1, 0, 0, 0, 1)).sample(["runtime.gc", "alloc", 0x40], 1)
    second = PprofWriter().add(7, "alloc").sample("main b alloc", 2).sample("main runtime.new", 4)
    third = PprofWriter().sample("main alloc", 8).sample("b runtime.gc", 16)
    files = [each.finish() for each in (first, second, third)]
    assert saved(*files) == saved(*map(read, files))
    rows = merged(*files).where(mine=True).top().rows
    assert {row.name: row.self for row in rows if row.self > 1} == {"b": 18, "alloc": 8, "main": 4}


def test_a_sum_cannot_have_more_metrics_than_a_file():
    def many(prefix):
        return PprofWriter(["all/count", *(f"{prefix}{n}/count" for n in range(600))]).finish()

    with pytest.raises(ProflensError, match="over 1,000 metrics"):
        saved(many("a"), many("b"))
    sound = merged(cpu({"main": 1})).data.merged
    assert sound.is_in_range()
    assert not replace(sound, tallies=sound.tallies * 2).is_in_range()


def test_what_nobody_owns_keeps_its_name(corpus):
    profile = proflens.open(corpus / "interchange/node_heap.heapsnapshot.zst")
    alone, summed = (each.where(mine=True).top().rows for each in (profile, merged(profile)))
    assert [(row.name, row.self) for row in alone] == [(row.name, row.self) for row in summed]


@pytest.mark.parametrize(
    ("name", "to", "written"),
    [("a.parquet", None, "parquet"), ("a.pb.gz", None, "merged"), ("a.html", "folded", "folded")],
)
def test_the_suffix_picks_the_format_unless_one_is_named(shop, tmp_path, name, to, written):
    proflens.merge([shop], tmp_path / name, to=to)
    assert proflens.open(tmp_path / name).format == written

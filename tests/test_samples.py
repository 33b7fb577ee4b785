"""Tiers, waiting and runs of different length, in profiles of samples."""

import csv
import io
import json
from pathlib import Path

import pytest

import proflens
from support.truffle_reports import read_report

EXAMPLES = Path(__file__).parent.parent / "examples"


def folded(text):
    return proflens.open(io.BytesIO(text.encode()))


def shares(tiers):
    return {name: 100 * part / sum(tiers.values()) for name, part in tiers.items() if part}


def check_shares(tiers, printed):
    for name, share in printed.items():
        assert shares(tiers).get(name, 0) == pytest.approx(share, abs=0.051)


@pytest.mark.parametrize("name", ["hot_tiers", "threads", "recursion", "hit_times", "orders_after"])
def test_own_tiers_are_the_real_histograms(corpus, name):
    profile = proflens.open(corpus / "truffle" / f"{name}.json")
    for table in read_report(corpus / "truffle" / f"{name}.histogram.txt"):
        rows = profile.where(thread=table.thread).top(n=0).rows
        assert all(row.total_tiers is None for row in rows)
        for printed in (row for row in table.rows if row.self):
            file = Path(printed.file).name
            key = printed.name, printed.line, printed.self, printed.total
            row = next(
                r for r in rows if (r.name, r.line, r.self, r.total) == key and file in r.file
            )
            check_shares(row.self_tiers, printed.self_tiers)


def test_total_tiers_where_the_file_has_them_right(corpus):
    profile = proflens.open(corpus / "truffle" / "derived_v25.json")
    expected = json.loads((corpus / "truffle" / "derived_v25.expected.json").read_text())
    totals = {row.name: list(row.total_tiers.values()) for row in profile.top(by="name").rows}
    assert totals == expected["total_by_tier"]
    (table,) = read_report(corpus / "truffle" / "orders_after.calltree.txt")
    for by, first in (("function", 0), ("thread", 1)):
        nodes = {node.name: node for node in profile.tree(by=by, n=0).rows[first:]}
        for printed in table.rows:
            check_shares(nodes[printed.name].total_tiers, printed.total_tiers)
            check_shares(nodes[printed.name].self_tiers, printed.self_tiers if printed.self else {})
    assert profile.where(focus="validate").top().rows[0].total_tiers is None


def test_the_tier_filter():
    profile = proflens.open(EXAMPLES / "mandelbrot.json")
    by_tier = {row.name: row.self for row in profile.top(by="tier").rows}
    totals = [
        profile.where(tier=tier).top().total for tier in (0, "interpreted", "compiled", "1,2", 7)
    ]
    assert totals == [by_tier["0"]] * 2 + [by_tier["1"] + by_tier["2"]] * 2 + [0]
    with pytest.raises(proflens.QueryError, match="no tier 'fast'"):
        profile.where(tier="fast").top()
    first = next(csv.DictReader(io.StringIO(profile.top().to_csv())))
    assert sum(int(first[f"self_tier_{tier}"]) for tier in by_tier) == int(first["self"])


def test_hot_but_still_interpreted():
    # In the real histogram, step has 6.9% of the samples, all in tier 0; main has just under 1%.
    report = proflens.open(EXAMPLES / "mandelbrot.json").interpreted()
    assert [(row.name, row.interpreted, row.compiled) for row in report.rows] == [("step", 107, 0)]
    with pytest.raises(proflens.QueryError, match="does not say"):
        folded("a 1\n").interpreted()


def test_a_timed_sample_of_a_mixed_node_has_no_tier():
    profile = proflens.open(EXAMPLES / "phases.json")
    timed = profile.where(from_=0)
    assert timed.top().total == profile.top().total == sum(profile.timeline().totals)
    assert "unknown" in {row.name for row in timed.top(by="tier").rows}
    assert "unknown" not in {row.name for row in profile.top(by="tier").rows}
    assert profile.where(until="1s").top().total + profile.where(from_="1s").top().total == 328


def test_a_filtered_export_keeps_times_and_tiers():
    profile = proflens.open(EXAMPLES / "phases.json").where(focus="flush", hide="main")
    profile.export(output := io.BytesIO(), "truffle")
    again = proflens.open(io.BytesIO(output.getvalue()), strict=True)
    assert again.top(by="tier").rows == profile.top(by="tier").rows
    assert {row.name for row in again.top().rows} == {row.name for row in profile.top().rows}
    assert sum(again.timeline().totals) == profile.top().total


def test_time_is_a_lower_bound():
    # 328 samples of 5 ms, in a program that was busy for 2.3 s and had to start first.
    info = proflens.open(EXAMPLES / "phases.json").info()
    assert (info.metrics["time"].total, info.metrics["time"].is_floor) == (1_640_000_000, True)
    assert 0.6 < info.profile.coverage < 1.64 / 2.3
    assert "at least 1.64 s" in info.to_text()


def test_known_waits():
    profile = folded(
        "main (app.py:1);work (app.py:5) 40\n"
        "main (app.py:1);Condition.wait (threading.py:320) 30\n"
        "main (app.py:1);EpollSelector.select (selectors.py:468) 10\n"
        "main (app.py:1);poll (app.py:9) 15\n"
        "start_thread;epoll_wait 5\n"
    )
    busy = profile.where(idle=False, mine=True).top()
    assert {row.name: row.self for row in busy.rows if row.self} == {"work": 40, "poll": 15}
    assert "45.0% is sleeping or waiting" in profile.top().to_text()
    assert "waiting" not in busy.to_text()


def test_no_idle_gives_v8s_own_total(corpus, run):
    path = corpus / "interchange" / "node_cpu.cpuprofile"
    report = json.loads(run("top", path, "-m", "time", "--no-idle", "--json").stdout)
    assert (
        report["total"]
        == 1000 * json.loads(path.with_suffix(".expected.json").read_text())["total"]
    )


def test_a_longer_run_is_no_change_once_normalised():
    old, new = folded("a 3000\nb 1000\nc 1000\n"), folded("a 9000\nb 3000\nc 3000\n")
    assert proflens.diff(old, new).significant_rows == 3
    same = proflens.diff(old, new, normalise=True)
    assert (same.changed_rows, same.significant_rows, same.scale) == (0, 0, pytest.approx(1 / 3))
    shifted = proflens.diff(old, folded("a 9000\nb 4500\nc 1500\n"), normalise=True)
    assert [(r.name, r.delta, r.normalised_delta, r.significant) for r in shifted.rows] == [
        ("b", 3500, 500, True),
        ("c", 500, -500, True),
        ("a", 6000, 0, False),
    ]


def test_a_diff_ignores_hashes_and_moved_lines():
    diff = proflens.diff(EXAMPLES / "orders_before.json", EXAMPLES / "orders_after.json", n=0)
    assert {row.name for row in diff.rows if not (row.total_old and row.total_new)} == {
        "is_known",
        "validate",
    }


def test_different_metrics_are_not_compared(corpus):
    with pytest.raises(proflens.QueryError, match="measures cpu"):
        proflens.diff(*(corpus / "interchange" / f"go_{kind}.pb.gz" for kind in ("cpu", "heap")))


def test_stacks_as_entries():
    hottest = max(
        proflens.open(EXAMPLES / "mandelbrot.json").stack_traces(), key=lambda s: s.weight
    )
    assert [entry.root_name for entry in hottest.entries[:3]] == ["escape", "row", "frame"]
    assert isinstance(hottest.entries[0], proflens.StackTraceEntry) and hottest.entries[0].tier == 2


def through(profile, to, **options):
    profile.export(output := io.BytesIO(), to, **options)
    return proflens.open(io.BytesIO(output.getvalue()))


def changed(old, new, **options):
    rows = proflens.diff(old, new, n=0, **options).rows
    return {row.name for row in rows if row.significant or not (row.total_old and row.total_new)}


@pytest.mark.parametrize("to", ["pprof", "speedscope"])
def test_a_diff_does_not_depend_on_the_format(to):
    old, new = (proflens.open(EXAMPLES / f"orders_{run}.json") for run in ("before", "after"))
    for pair in ((old, through(new, to)), (through(old, to), through(new, to))):
        assert changed(*pair, metric="samples") == {"is_known", "validate"}


def test_runs_at_different_periods_are_compared_by_time():
    text = (EXAMPLES / "orders_before.json").read_text()
    old, slower = (
        proflens.open(io.BytesIO(t.encode()))
        for t in (text, text.replace('"period":10', '"period":50'))
    )
    assert proflens.diff(old, slower).metric == "time" and "is_known" in changed(old, slower)
    assert not changed(old, slower, metric="samples") and not changed(old, slower, normalise=True)


@pytest.mark.parametrize("to", ["speedscope", "truffle", "folded"])
def test_an_export_of_one_tier_keeps_its_samples(to):
    profile = proflens.open(EXAMPLES / "phases.json").where(tier=0)
    assert through(profile, to).top().total == profile.top().total


def test_unknown_tiers_are_no_part_of_the_share():
    report = proflens.open(EXAMPLES / "phases.json").where(from_=0).interpreted()
    assert report.unknown and report.total + report.unknown == 328 and "unknown" in report.to_text()


def test_a_normalised_picture():
    old, new = folded("a 3000\nb 1000\n"), folded("a 9000\nb 3000\n")
    assert "12,000" not in new.picture(baseline=old, normalise=True).to_svg()
    assert "12,000" in new.picture(baseline=old).to_svg()


def test_my_code(corpus):
    for name, hidden in (("go_cpu.pb.gz", "regexp"), ("viztracer_trace.json", "JSONDecoder")):
        profile = proflens.open(corpus / "interchange" / name)
        assert (
            hidden in profile.top().to_text()
            and hidden not in profile.where(mine=True).top().to_text()
        )
    own = folded("run (profile.py:1);accept (app/socket.py:3) 5\n").where(mine=True, idle=False)
    assert [row.name for row in own.top().rows] == ["accept", "run"]


def test_a_parked_java_thread_is_idle_however_its_class_is_spelt():
    names = ["Unsafe.park", "sun.misc.Unsafe.park", "jdk/internal/misc/Unsafe.park"]
    busy = ["MyUnsafe.park", "a.Unsafe.parked"]
    text = "".join(f"main;{name} 1\n" for name in (*names, *busy))
    rows = proflens.open(io.BytesIO(text.encode())).where(idle=True).top().rows
    assert {row.name for row in rows if row.self} == set(names)

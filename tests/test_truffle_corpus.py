import json
import re
from collections import Counter

import pytest

import proflens
from support.profiles import exported, read
from support.truffle import folded, own, totals_by_tier, traces
from support.truffle_reports import read_report

SAME_RUN = [
    *("threads", "recursion", "hot_tiers", "hit_times", "internal", "orders_before"),
    *("orders_after", "two_contexts", "deep", "stack_limit"),
]
SAMPLER = [
    *SAME_RUN,
    *("single", "large", "empty", "graalpy22", "mixed_stdout", "two_tools_stdout"),
    *("derived_v20", "derived_v25"),
]


@pytest.fixture
def load(corpus):
    def load(name):
        folder = corpus / "truffle"
        paths = (folder / f"{name}{suffix}" for suffix in (".json", ".json.zst", ".txt"))
        profile = proflens.open(next(path for path in paths if path.exists()), strict=True)
        return profile, json.loads((folder / f"{name}.expected.json").read_bytes())

    return load


def ranking(profile, by="name", column="self"):
    rows = [[row.name, getattr(row, column)] for row in profile.top(by=by, n=0).rows]
    return sorted((row for row in rows if row[1]), key=lambda row: (-row[1], row[0]))[:20]


@pytest.mark.parametrize("name", SAMPLER)
def test_the_samplers_figures(load, name):
    profile, expected = load(name)
    details = profile.info().details
    assert profile.top().total == expected["samples"]
    assert profile.top("time").total == expected["samples"] * expected["period_ms"] * 10**6
    assert details["period"] == expected["period_ms"] * 10**6
    assert details["sample_count"] == expected["sample_count_field"]
    assert details["max_depth"] == expected["max_depth"]
    assert details["locations"] == expected["entries"]
    assert details["threads"] == len(expected["threads"])
    assert own(profile, by="thread") == {k: n for k, n in expected["threads"].items() if n}
    assert own(profile, by="tier") == expected["self_by_tier"]
    assert ranking(profile) == expected["top_self"]
    assert ranking(profile, column="total") == expected["top_total"]
    rows = [list(row[:6]) for row in profile.top(n=0).rows if row.self]
    rows.sort(key=lambda row: (-row[4], row[0], row[1] or "", row[2] or 0, row[3] or 0))
    assert rows[:20] == expected["top_entries"]
    if times := expected.get("hit_times"):
        start = profile.data.timed_events.start
        hits = ((start + profile.data.clock_origin) // 10**6).tolist()
        assert hits == sorted(hits)
        assert [len(hits), len(set(hits)), hits[0], hits[-1]] == list(times.values())
    else:
        assert profile.data.timed_events is None


@pytest.mark.parametrize(
    ("name", "generation"), [("derived_v20", "A"), ("orders_after", "B"), ("derived_v25", "C")]
)
def test_totals_by_tier_are_kept_only_where_they_are_right(load, name, generation):
    profile, expected = load(name)
    assert profile.info().details["generation"] == generation
    assert (profile.data.tier_totals is None) == (generation == "B")
    if generation == "C":
        assert totals_by_tier(profile) == expected["total_by_tier"]
        assert totals_by_tier(read(exported(profile, "truffle"))) == expected["total_by_tier"]


def of_context(profile, table):
    number = profile.info().details["sample_count"].index(table.samples)
    return profile.where(process=f"context {number}")


def of_thread(profile, thread):
    return profile.where(thread=f"re:^{re.escape(thread)}$")


@pytest.mark.parametrize("name", SAME_RUN)
def test_top_is_the_real_histogram(load, corpus, name):
    profile, _ = load(name)
    tables = read_report(corpus / "truffle" / f"{name}.histogram.txt")
    assert sum(row.self for table in tables for row in table.rows) == profile.top().total
    for table in tables:
        rows = of_thread(of_context(profile, table), table.thread).top(n=0).rows
        assert Counter((r.name, r.line, r.self, r.total) for r in rows) == Counter(
            (r.name, r.line, r.self, r.total) for r in table.rows
        )


def test_the_large_histogram_agrees_by_name(load, corpus):
    real = Counter()
    for table in read_report(corpus / "truffle" / "large.histogram.txt"):
        for row in table.rows:
            real[row.name] += row.self
    assert own(load("large")[0]) == +real


def by_path(rows):
    own_counts, totals, path = Counter(), Counter(), []
    for row in rows:
        path[row.depth :] = [(row.name, row.line)]
        own_counts[tuple(path)] += row.self
        totals[tuple(path)] += row.total
    return own_counts, totals


@pytest.mark.parametrize("name", SAME_RUN)
def test_tree_is_the_real_call_tree(load, corpus, name):
    profile, _ = load(name)
    tables = read_report(corpus / "truffle" / f"{name}.calltree.txt")
    assert sum(row.self for table in tables for row in table.rows) == profile.top().total
    for table in tables:
        selected = of_context(profile, table)
        assert by_path(selected.tree(n=0).rows) == by_path(table.rows)
        threads = own(selected, by="thread")
        rows = [row for t in threads for row in of_thread(selected, t).tree(n=0).rows]
        assert Counter((r.name, r.depth, r.self, r.total) for r in rows) == Counter(
            (r.name, r.depth, r.self, r.total) for r in table.rows
        )


def test_self_tiers_are_the_real_histograms(load, corpus):
    profile, _ = load("hot_tiers")
    [table] = read_report(corpus / "truffle" / "hot_tiers.histogram.txt")
    counts = Counter()
    for (_, names, tier), weight in folded(profile).items():
        counts[names[-1], str(tier)] += weight
    for row in table.rows:
        shares = {tier: 100 * counts[row.name, tier] / (row.self or 1) for tier in "012"}
        assert shares == pytest.approx(row.self_tiers, abs=0.051)


@pytest.mark.parametrize("name", [name for name in SAMPLER if name != "derived_v20"])
def test_export_reads_back_the_same(load, name):
    profile, _ = load(name)
    again = read(exported(profile, "truffle"), strict=True)
    assert again.top("time", n=0).rows == profile.top("time", n=0).rows
    assert own(again, by="process") == own(profile, by="process")
    assert folded(again) == folded(profile)
    assert again.data.clock_origin == profile.data.clock_origin
    assert Counter(traces(again, timed=True)) == Counter(traces(profile, timed=True))


def test_the_oldest_generation_is_written_with_tiers(load):
    profile, expected = load("derived_v20")
    again = read(exported(profile, "truffle"), strict=True)
    assert own(again, by="tier") == dict(zip("20", expected["self_by_tier"].values(), strict=True))
    assert again.info().details["generation"] == "C"


def test_diff_ignores_the_hash_and_moved_lines(load):
    rows = proflens.diff(load("orders_before")[0], load("orders_after")[0], n=0).rows
    assert {row.name for row in rows if row.old and not row.new} == {"is_known"}
    assert sum(row.name.startswith("TopLevel") for row in rows) == 1


@pytest.mark.parametrize("name", ["small", "startup", "empty"])
def test_the_cpu_tracers_figures(load, name):
    profile, expected = load(f"cputracer_{name}")
    assert profile.top("count").total == expected["total"]
    assert profile.info().details["locations"] == expected["entries"]
    states = {state: expected[state] for state in ("interpreted", "compiled") if expected[state]}
    assert own(profile, by="tier") == states
    assert ranking(profile) == expected["top_count"]
    counts = Counter()
    for [entry], weight, _, _ in traces(profile):
        counts[entry] += weight
    rows = [[e.root_name, *e.source_section[:3], count] for e, count in counts.items()]
    assert sorted(rows, key=lambda row: (-row[4], row))[:20] == expected["top_entries"]


@pytest.mark.parametrize("table", ["histogram", "calltree", "typehistogram"])
def test_the_memory_tracers_figures(load, table):
    profile, expected = load(f"memtracer_{table}")
    assert profile.top("allocations").total == expected["total"]
    assert profile.info().details["rows"] == expected["rows"]
    assert ranking(profile, "type" if table == "typehistogram" else "name") == expected["top_self"]


def test_the_memory_tracers_call_tree_gives_its_histogram(load, corpus):
    text = (corpus / "truffle" / "memtracer_histogram.txt").read_text()
    cells = [line.split("|") for line in text.splitlines() if "~" in line]
    real = Counter((c[0].strip(), int(c[1].split()[0]), int(c[2].split()[0])) for c in cells)
    profile, _ = load("memtracer_calltree")
    assert Counter((r.name, r.self, r.total) for r in profile.top(by="line", n=0).rows) == real
    heaviest = max(traces(profile), key=lambda trace: trace.weight)
    assert [entry.to_frame_summary().name for entry in heaviest.entries] == [
        *("build~12:209-241", "build", "main~19:332-349", "main"),
        *("<module>~20:351-356", "<module>"),
    ]

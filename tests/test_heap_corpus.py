"""Every key of every expected file, which come from memtrace's own reader."""

import json
import tarfile
from pathlib import Path

import pytest
from backports import zstd

import proflens

TRACES = """compiler deep domains_v3 edges effects_v3 external fork killed_midpacket killed_sigkill
leak leak_fixed lists_and_sets long_run mini_ae ocamlopt_v1 ocamlopt_v2 ocamlopt_v3 wordfreq
damaged/clock_step damaged/wide_columns memthol_ackermann_with_sets memthol_dolmen"""
PROBLEMS = {
    "killed_midpacket": ["truncated"],
    "clock_step": ["clock-step"],
    "wide_columns": ["name-tables"],
}


def find(folder, name):
    return next(path for path in folder.glob(f"{name}.*") if path.suffix != ".json")


def measured(profile):
    info = profile.info()
    details = info.details
    sample_bytes = details["word_size"] / 8 / details.get("sample_rate", 1)

    def ranking(by, sort):
        rows = profile.top("samples", by, sort=sort, n=21).rows
        pairs = [[row.name, getattr(row, sort)] for row in rows if row.name != "(no stack)"]
        return [pair for pair in pairs if pair[1]][:20]

    def samples(metric):
        return pytest.approx(info.metrics[metric].total / sample_bytes, rel=1e-12)

    return {
        **details,
        "samples": info.metrics["samples"].total,
        "words": samples("allocated"),
        "allocated_bytes": pytest.approx(info.metrics["allocated"].total, rel=1e-9),
        "live_samples_at_end": samples("live"),
        "live_words_at_end": samples("live"),
        "peak_live_samples": samples("peak"),
        "peak_time_us": details["peak_time"] / 1000,
        "top_self": ranking("name", "self"),
        "top_total": ranking("name", "total"),
        "top_self_by_file": ranking("file", "self"),
    }


def check(folder, name, profile=None):
    expected = json.loads((folder / f"{name}.expected.json").read_text())
    profile = profile or proflens.open(find(folder, name))
    ours = measured(profile)
    assert {key: ours[key] for key in expected} == expected
    assert [problem.code for problem in profile.problems] == PROBLEMS.get(Path(name).name, [])


@pytest.mark.parametrize("name", ["deep", "wide_columns"])
def test_bundled_trace(name):
    check(Path(__file__).parent / "data", name)


@pytest.mark.parametrize("name", TRACES.split())
def test_corpus_file(corpus, name):
    check(corpus / "memtrace", name)


def test_no_corpus_file_is_left_out(corpus):
    folder = corpus / "memtrace"
    found = {str(path.relative_to(folder)) for path in folder.rglob("*.expected.json")}
    assert found == {f"{name}.expected.json" for name in TRACES.split()}


def test_unpacked_dump(corpus, tmp_path):
    name = "memthol_ackermann_with_sets"
    with zstd.open(find(corpus / "memtrace", name)) as file, tarfile.open(fileobj=file) as archive:
        archive.extractall(tmp_path, filter="data")
    check(corpus / "memtrace", name, proflens.open(tmp_path / "ackermann_with_sets"))


def test_forked_children_leave_no_trace(corpus):
    assert proflens.open(corpus / "memtrace/fork.ctf").where(focus="child_work").top().total == 0


def test_the_known_leak_is_found(corpus):
    leaks = proflens.open(corpus / "memtrace/leak.ctf").leaks()
    assert (leaks.verdict, [row.name for row in leaks.rows]) == ("growing", ["Server.open_session"])
    # The mended program ends with 8,649 fewer live samples, of 4,000 bytes each.
    assert leaks.rows[0].growth == pytest.approx((8767 - 118) * 4000, rel=0.05)
    assert "Server.open_session" in [call.name for call in leaks.rows[0].path]


@pytest.mark.parametrize("name", ["leak_fixed", "wordfreq", "long_run", "domains_v3", "fork"])
def test_sound_programs_get_the_all_clear(corpus, name):
    leaks = proflens.open(find(corpus / "memtrace", name)).leaks()
    assert (leaks.verdict, leaks.rows) == ("none", ())


def test_three_samples_prove_nothing(corpus):
    leaks = proflens.open(corpus / "memtrace/mini_ae.ctf").leaks()
    assert leaks.verdict == "inconclusive"
    assert leaks.needed_rate > 100 * leaks.sample_rate


def test_diff_shows_the_fix_although_both_allocate_alike(corpus):
    files = corpus / "memtrace/leak.ctf", corpus / "memtrace/leak_fixed.ctf"
    allocated, live = proflens.diff(*files), proflens.diff(*files, "live")
    assert (allocated.old_total, allocated.new_total) == (48051 * 4000, 47583 * 4000)
    assert not allocated.significant
    assert "-m live" in allocated.to_text()
    assert (live.delta, live.significant) == ((118 - 8767) * 4000, True)
    assert (live.rows[0].name, live.rows[0].significant) == ("Server.open_session", True)


def test_two_versions_of_one_run_do_not_differ(corpus):
    files = corpus / "memtrace/ocamlopt_v2.ctf", corpus / "memtrace/ocamlopt_v3.ctf"
    rows = proflens.diff(*files, by="line", n=0).rows
    assert len(rows) > 1000
    assert not any(row.delta or row.total_delta for row in rows)


@pytest.mark.parametrize("name", ["domains_v3", "edges", "external", "long_run"])
def test_timeline_keeps_the_peak(corpus, name):
    expected = json.loads((corpus / f"memtrace/{name}.expected.json").read_text())
    sample_bytes = expected["word_size"] / 8 / expected["sample_rate"]
    timeline = proflens.open(find(corpus / "memtrace", name)).timeline(by="module", points=7)
    assert max(timeline.totals) == pytest.approx(expected["peak_live_samples"] * sample_bytes)
    assert timeline.peak_time == expected["peak_time_us"] * 1000

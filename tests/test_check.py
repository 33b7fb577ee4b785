"""Budgets: what each rule measures, and that a gate never passes by accident."""

import io
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens import InputError, ProflensError, QueryError
from support import containers
from support.heaps import SAMPLE_BYTES, Block, heap, write
from support.sampled import sampled
from support.zones import MS, Recorder, game, load

EXAMPLES = Path(__file__).parent.parent / "examples"
BLOCKS = [
    Block("A.main A.parse", 100, born=0, died=5),
    Block("A.main A.parse B.lex", 50, born=1, died=5),
    Block("A.main A.emit", 40, born=6),
    Block("A.main A.log", 10, born=7),
]
HEAP = heap(*BLOCKS)


def one(profile, baseline=None, **rule):
    result = profile.check([rule], baseline)
    assert bool(result) == result.passed == result.rules[0].passed
    return result.rules[0]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app.ctf").write_bytes(write(BLOCKS))
    return tmp_path


@pytest.mark.parametrize(
    ("rule", "samples"),
    [
        ({}, 200),
        ({"metric": "peak"}, 150),
        ({"metric": "live"}, 50),
        ({"at": "3us"}, 150),
        ({"where": "parse"}, 100),
        ({"focus": "parse"}, 150),
        ({"where": ["lex", "log"]}, 60),
        ({"ignore": "emit", "from": "1us"}, 60),
        ({"live-at": "end", "where": "emit"}, 40),
    ],
)
def test_a_rule_measures_its_query_and_the_limit_itself_passes(rule, samples):
    exact = int(samples * SAMPLE_BYTES)
    assert one(HEAP, **rule, max=exact)[1:4] == (exact, exact, True)
    assert one(HEAP, **rule, max=f"{exact - 1} B")[1:4] == (exact, exact - 1, False)


def test_a_failure_names_the_rows_most_to_blame():
    rows = one(HEAP, max="1 MB").rows
    assert [(row.name, row.value / SAMPLE_BYTES) for row in rows[:2]] == [
        ("A.parse", 100),
        ("B.lex", 50),
    ]
    assert [row.name for row in one(HEAP, max="1 MB", by="module").rows] == ["A", "B"]
    old = heap(Block("A.main A.parse", 5000), Block("A.main A.log", 1000))
    new = heap(Block("A.main A.parse", 4900), Block("A.main A.log", 3000))
    (row,) = one(new, old, max_growth="2%").rows
    assert (row.name, row.baseline, row.value) == (
        "A.log",
        1000 * SAMPLE_BYTES,
        3000 * SAMPLE_BYTES,
    )


def test_a_share_is_of_the_part_of_the_run_that_the_other_filters_pick():
    profile = sampled({"main parse_json": 100, "main parse_xml": 50, "main run": 850})
    assert one(profile, where="parse*", max="15%").passed
    assert not one(profile, where="parse*", max="14.9%").passed
    assert one(HEAP, where="emit", max="50%", **{"from": "6us"}).whole == 50 * SAMPLE_BYTES
    assert one(HEAP, max="50%", **{"from": "6us"}).whole == 200 * SAMPLE_BYTES


def test_exact_sizes_fail_on_any_growth_past_the_limit(tmp_path):
    def build(size):
        path = tmp_path / f"{size}.json"
        path.write_text(json.dumps([{"l": "package:x/x.dart", "n": "f", "s": size}]))
        return proflens.open(path)

    for growth in ("2%", "+20 B"):
        assert one(build(1020), build(1000), where="package:x", max_growth=growth).passed
        assert not one(build(1021), build(1000), where="package:x", max_growth=growth).passed
    both = one(build(1010), build(1000), max=1005, max_growth="150%")
    assert (both.passed, both.limit, both.baseline) == (False, 1005, 1000)


def test_percentiles_are_of_frames_or_of_the_zones_that_where_picks():
    recorder = Recorder()
    for frame in range(1, 101):
        recorder.enter("frame").zone("draw", frame * MS // 10).zone("ai", MS).leave()
    profile = load(recorder.data)
    assert one(profile, metric="p99", max="16.6ms").value == 10.9e6
    assert one(profile, metric="median", where="draw", max="1s").value == 5e6
    assert one(profile, metric="mean", focus="ai", max="1s").value == 1e6
    failed = one(profile, metric="max", max="10.85ms")
    assert [row.name for row in failed.rows] == ["frame 99", "frame 98"]
    assert not one(profile, metric="max", max="100 fps").passed
    assert one(profile, metric="max", skip=1, frames="..90", max="100fps").passed


def test_the_frames_of_every_process_count():
    slow_often = containers.Process(1).frames(0, *[20] * 50)
    slowest_once = containers.Process(2).frames(0, 90, *[1] * 9)
    assert one(containers.recording(slow_often, slowest_once), metric="median", max=0).value == 20e6


def test_runs_of_different_length_compare_per_frame_or_normalised():
    old, longer = load(game(200, seed=1).data), load(game(400, seed=2).data)
    slower = load(game(100, seed=3, scale=lambda _, zone: 1.5 if zone == "ai" else 1).data)
    assert one(longer, old, max_growth="2%").passed
    assert one(slower, old, max_growth="2%").rows[0].name == "ai"
    old, longer = sampled({"a": 2000, "b": 8000}), sampled({"a": 4000, "b": 16_000})
    assert not one(longer, old, where="a", max_growth="2%").passed
    assert one(longer, old, where="a", max_growth="2%", normalise=True).passed


def test_one_file_serves_every_kind(run):
    def outcome(name, status):
        words = ["--budget", EXAMPLES / "budgets.toml", "--json"]
        report = json.loads(run("check", EXAMPLES / name, *words, status=status).stdout)
        assert report["passed"] == (status == 0) and report["problems"] == []
        return {rule["name"] for rule in report["rules"] if not rule["passed"]}, report["skipped"]

    assert outcome("orbits.proflens", 1) == (
        {"nothing leaks", "no hitches"},
        ["the cart stays small"],
    )
    assert outcome("shop.ctf", 1)[0] == {"nothing leaks"}
    assert outcome("shop_fixed.ctf", 0)[0] == set()
    assert len(outcome("cart.v8.json.zst", 0)[1]) == 5


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"where": "prase"}, "--where prase matches nothing"),
        ({"where": ["parse", "emti"]}, "'emti' matches nothing"),
        ({"own": "Nobody"}, "'Nobody' matches nothing"),
        ({"metric": "peek"}, "no metric 'peek'"),
        ({"metric": "p99"}, 'kind = "zones"'),
        ({"by": "colour"}, "cannot be grouped by"),
        ({"tier": "0"}, "--tier makes no sense"),
        ({"max": "5 ms"}, "not a size"),
        ({"max": "2M"}, "ambiguous"),
        ({"max": "1,5 MB"}, "comma"),
        ({"max": "10%"}, "a share needs a filter"),
        ({"max_growth": "2%"}, "needs --baseline"),
        ({"metric": "leaks", "max": 0}, "inconclusive"),
        ({"metric": "live", "where": "lex", "max": "1 KiB"}, "too coarse"),
    ],
)
def test_a_rule_that_cannot_be_judged_does_not_pass(rule, cause):
    outcome = one(HEAP, **{"max": "1 GB"} | rule)
    assert outcome.status == "error" and not outcome.passed and cause in outcome.message


def test_nothing_live_is_a_true_zero():
    assert one(HEAP, metric="live", where="lex", max="1 MB")[1:4] == (0, 10**6, True)


@pytest.mark.parametrize("growth", [2, 0.02, "2"])
def test_a_bare_number_is_no_growth_limit(growth):
    assert "ambiguous" in one(HEAP, HEAP, max_growth=growth).message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rules"),
        ("[[rule]]\nmax = 1\nmetirc = 'peak'", "did you mean metric"),
        ("[[rule]]\nname = 'a'", "rule 1 ('a'): it has no limit"),
        ("[[rules]]\nmax = 1", "no key 'rules'"),
        ("max = 1\n[[rule]]\nmax = 1", "no key 'max' outside a rule"),
        ("[[rule]]\nmax = 2 MiB", "not valid TOML"),
        ("[[rule]]\nmax = \u201c2 MiB\u201d", "straight quotes"),
        ("[[rule]]\nmax = 1\nwhere = []", "a list of some"),
        ("[[rule]]\nmax = 1\nfrom = 5", "needs a unit"),
        ("[[rule]]\nmax = 1\nkind = 'memory'", "no kind 'memory'"),
        ("[[rule]]\nmax = 1\nkind = 'size'", "no rule is for a heap profile"),
        ("[[rule]]\nmax-growth = '1%'\nmax_growth = '2%'", "given twice"),
        ("[[rule]]\nmax = '1GB'\n[[tool.proflens.rule]]\nmax = '1GB'", "each rule must start"),
        ("[[rule]]\nmax = '1GB'\nwhere = 'prase'", "matches nothing"),
    ],
)
def test_a_wrong_budget_is_exit_2_with_its_cause(files, run, text, cause):
    Path("budget.toml").write_text(text)
    assert cause in run("check", "app.ctf", "--budget", "budget.toml", status=2).stderr


def test_a_recorder_that_was_left_off_is_an_error():
    profile = containers.recording(containers.Process(1).frames(0, 5, 5))
    result = profile.check([{"metric": "max", "max": "1s"}, {"kind": "heap", "max": "1 GB"}])
    assert [rule.status for rule in result.rules] == ["passed", "error"]


def test_a_file_that_lost_data_cannot_pass_on_either_side(files, run):
    Path("cut.ctf").write_bytes((EXAMPLES / "shop.ctf").read_bytes()[:200_000])
    rule = {"max": "1 TB", "max_growth": "1 TB"}
    for new, old in (("cut.ctf", "app.ctf"), ("app.ctf", "cut.ctf")):
        with pytest.raises(
            InputError, match=r"cut\.ctf: the trace is cut short.*--allow truncated"
        ):
            proflens.open(new).check([rule], old)
    allowed = proflens.open("cut.ctf").check([rule], "app.ctf", allow=["truncated"])
    assert allowed.passed and "cut short" in allowed.to_markdown()


@pytest.mark.parametrize(
    "amount", ['"1.6 MB"', '"1600kb"', "1_600_000", "1.6e6", "'1562.5\xa0KiB'"]
)
@pytest.mark.parametrize("form", [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_budget_reads_alike_however_it_is_saved(files, amount, form):
    text = f"# größe\n\n[[rule]]\nname = 'a'\nmax = {amount}\n"
    Path("budget.toml").write_bytes(text.replace("\n", form[0]).encode(form[1]))
    assert HEAP.check("budget.toml").rules[0][:4] == ("a", 1_600_000, 1_600_000, True)


def test_the_nearest_pyproject_is_the_default(files, run, monkeypatch):
    Path("pyproject.toml").write_text("[project]\nname = 'x'\n")
    assert "[[tool.proflens.rule]]" in run("check", "app.ctf", status=2).stderr
    Path("pyproject.toml").write_text("[project]\nname = 'x'\n[[tool.proflens.rule]]\nmax = '1 MB'")
    Path("below").mkdir(), monkeypatch.chdir("below")
    assert "Over budget" in run("check", "../app.ctf", status=1).stdout


def test_junit_and_markdown_keep_names_as_text(files, run):
    name = "<b>&\x1b[31m|é\ufffe"
    rules = f"[[rule]]\nname = {json.dumps(name)}\nmax = '1 MB'\n[[rule]]\nmax = '2 MB'\n"
    rules += "[[rule]]\nwhere = 'none'\nmax = 1\n[[rule]]\nkind = 'size'\nmax = 1\n"
    Path("budget.toml").write_text(rules)
    words = ["check", "app.ctf", "--budget", "budget.toml"]
    markdown = run(*words, "--markdown", "--junit", "out.xml", status=2).stdout
    assert r"\<b\>\&\\x1b\[31m\|é" in markdown and "A.parse" in markdown
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == [*"4111"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "error", "skipped"]
    assert suite[0].get("name") == r"<b>&\x1b[31m|é\ufffe" and "A.parse" in suite[0][0].text
    for kept in ("budget.toml", "app.ctf"):
        assert "is an input" in run(*words, "--junit", kept, status=2).stderr


_VALUES = st.recursive(
    st.sampled_from(["", "peak", "p99", "leaks", "2%", "1s", "0", "parse", "re:(", "heap"])
    | st.integers()
    | st.floats()
    | st.booleans(),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)
_KEYS = "name kind metric by at max max_growth normalise where mine size from thread skip heap"


@given(st.dictionaries(st.sampled_from(_KEYS.split()), _VALUES, max_size=3))
def test_any_rule_is_judged_or_refused_in_our_own_words(rule):
    try:
        result = HEAP.check([{"max": "1 GB"} | rule], HEAP)
    except ProflensError as error:
        assert isinstance(error, QueryError)
    else:
        assert json.loads(result.to_json())["passed"] == result.passed
        assert result.to_text() and ElementTree.fromstring(result.to_junit()) is not None


def summed(*milliseconds):
    """Of runs that each spend so long in one zone."""
    runs = [[{"ph": "X", "name": "work", "ts": 0, "dur": 1000 * each}] for each in milliseconds]
    return proflens.merge([io.BytesIO(json.dumps(run).encode()) for run in runs])


def test_unknown_noise_is_neither_an_alarm_nor_a_silent_pass():
    old, new = summed(50, 50), summed(51, 52)
    within = new.check([{"max_growth": "5%", "max": "104ms"}], old)
    assert within.passed
    assert all("noise is unknown" in text for text in (str(within), within.to_junit()))
    over = one(new, old, max_growth="2%")
    assert (over.status, over.value, over.limit) == ("error", 103e6, 102e6)
    assert "--allow unknown-noise" in over.message
    assert [row.name for row in over.rows] == ["work"]
    assert new.check([{"max_growth": "2%"}], old, allow="unknown-noise").rules[0].status == "failed"
    assert one(new, old, max_growth="0%", max="102ms").status == "failed"
    assert one(HEAP, HEAP, max_growth="0%").message is None


def test_a_sum_of_fewer_runs_does_not_pass_for_that():
    old, new = proflens.merge([HEAP] * 3), proflens.merge([HEAP] * 2)
    for side in (new, HEAP):
        assert "and of 3 profiles" in one(side, old, max_growth="2%").message
    assert one(new, old, max_growth="0%", where="parse", normalise=True).passed
    assert new.check([{"max_growth": "2%"}], old, allow=["unequal-sums"])


@pytest.mark.parametrize("key", ["thread", "process"])
def test_one_wrong_name_among_several_is_an_error(key):
    assert "'typo' matches nothing" in one(HEAP, max="1 GB", **{key: ["*", "typo"]}).message


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("2 megabytes", 2 * 10**6),
        ("2 MByte", 2 * 10**6),
        ("2Mi", 2 << 20),
        ("2 Mebibytes", 2 << 20),
        ("2 kibibyte", 2 << 10),
        ("25 percent", 50 * SAMPLE_BYTES),
    ],
)
def test_units_that_are_spelt_out(text, limit):
    assert one(HEAP, where="parse", max=text).limit == pytest.approx(limit)


def test_rules_as_people_type_them():
    assert one(HEAP, metric="Peak", max="1 GB").value == 150 * SAMPLE_BYTES
    assert one(HEAP, metric="leak", max="1 GB") == one(HEAP, metric="leaks", max="1 GB")
    assert "samples, leaks" in one(HEAP, metric="leaked", max=0).message
    assert "'10%'" in one(HEAP, where="parse", max=0.1).message
    assert "give the rule a metric" in one(HEAP, max="2 s").message
    for rule in ({"metric": "leaks", "at": "1s"}, {"metric": "p99", "by": "thread"}):
        with pytest.raises(QueryError, match="makes no sense"):
            one(HEAP, max=0, **rule)


def test_an_earlier_report_does_not_outlive_a_refusal(files, run):
    Path("b.toml").write_text('[[rule]]\nmax = "1 GB"')
    run("check", "app.ctf", "--budget=b.toml", "--junit=b.xml")
    run("check", "gone.ctf", "--budget=b.toml", "--junit=b.xml", status=2)
    assert "gone.ctf" in ElementTree.parse("b.xml").find(".//error").get("message")
    run("check", "gone.ctf", "--budget=b.toml", "--junit=app.ctf", status=2)
    assert Path("app.ctf").read_bytes() == write(BLOCKS)
    assert "unset" in run("check", "app.ctf", "--budget=b.toml", "--baseline=", status=2).stderr

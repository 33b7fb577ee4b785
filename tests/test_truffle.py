import contextlib
import gzip
import io
import json
import time
import tracemalloc
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from benchmarks.makers import truffle as makers
from proflens.formats import loading, registry
from proflens.formats.stream import PIECE_BYTES
from support.profiles import codes, exported, read
from support.truffle import context, document, folded, node, own, totals_by_tier, traces

CONTEXT = context(main=[node("a", [1], node("b", [2, 0, 3]), node("c", [4]))])
REPORT = document(CONTEXT)
OWN = {"a": 1, "b": 5, "c": 4}
TRACED = b'{"profile":[{"root_name":"f","count":7,"source_section":{}}],"tool":"cputracer"}\n'
TABLE = b"""\
-------------------------------
 Call Tree with Allocation Counts. Recorded a total of 9 allocations.
-------------------------------
 Name      |     Total Count |      Self Count | Location
-------------------------------
 a | b     |        9 100,0% |        2  22,2% | x~y.js~1-9:0-99
   a | b   |        3  33,3% |        3  33,3% | x~y.js~2:10
   c       |        4  44,4% |        4  44,4% | <Unknown>
-------------------------------
"""

nodes = st.recursive(
    st.nothing() | st.builds(node, st.just("leaf"), st.just([1])),
    lambda children: st.builds(
        lambda name, tiers, below, line: node(name, tiers, *below, line=line),
        st.sampled_from(["a", "b", '{"', "\\", "]}\n;", "größe😀", '"tool":"cputracer"', ""]),
        st.lists(st.integers(0, 3), max_size=4),
        st.lists(children, max_size=3),
        st.integers(1, 2),
    ),
    max_leaves=8,
)
threads = st.dictionaries(st.sampled_from(["main", 'a,"b"']), st.lists(nodes, max_size=3))
contexts = st.lists(threads.map(lambda named: context(**named)), max_size=2)
styles = st.sampled_from([{}, {"indent": 2}, {"sort_keys": True}, {"ensure_ascii": False}])


class Trickle(io.BytesIO):
    def read(self, size=-1):
        return super().read(3)


def replay(runs):
    counts = Counter()
    waiting = [(t["thread"], (), n) for run in runs for t in run["profile"] for n in t["samples"]]
    while waiting:
        thread, path, each = waiting.pop()
        path += (each["root_name"],)
        for tier, count in enumerate(each["self_tier_count"]):
            counts[thread, path, tier] += count
        waiting += [(thread, path, child) for child in each["children"]]
    return +counts


@given(contexts, styles, st.text('{}[]":,\\ a\n', max_size=20))
def test_any_tree_is_found_read_and_written(runs, style, noise):
    data = noise.encode() + document(*runs, **style) + noise.encode()
    profile = proflens.open(Trickle(data), strict=True)
    assert folded(profile) == replay(runs)
    written = exported(profile, "truffle")
    assert replay(json.loads(written)["contexts"]) == replay(runs)
    assert folded(read(written, strict=True)) == replay(runs)


@given(st.sampled_from([REPORT, TRACED, TABLE]), st.data())
def test_spoilt_input_gives_a_profile_or_a_message(report, data):
    start = data.draw(st.integers(0, len(report)))
    stop = start + data.draw(st.integers(0, 12))
    pieces = [b"", b"{", b"]", b'"', b"null", b"-1", b"1e999", b"9" * 18, b"\xff", b"[]", b"\n"]
    with contextlib.suppress(proflens.InputError):
        profile = read(report[:start] + data.draw(st.sampled_from(pieces)) + report[stop:])
        assert sum(row.self for row in profile.top(n=0).rows) == profile.top().total
        assert read(exported(profile, "truffle")).top().total == profile.top().total


def test_a_cut_document_gives_its_whole_nodes():
    ends = {name: REPORT.index(b"}}", REPORT.index(b'"%b"' % name.encode())) + 2 for name in OWN}
    for size in range(0, len(REPORT) - 1, 3):
        whole = {name: OWN[name] for name, end in ends.items() if end <= size}
        if whole:
            profile = read(REPORT[:size])
            assert (own(profile), codes(profile)) == (whole, ["truncated"])
        else:
            with pytest.raises(proflens.InputError):
                read(REPORT[:size], input_format="truffle")


def test_damage_is_placed_in_the_whole_input():
    data = b"x\n" * PIECE_BYTES * 2 + REPORT.replace(b'"self_hit_count":4', b'"self_hit_count":-4')
    profile = read(data)
    assert own(profile) == {"b": 5}
    assert profile.problems[0][::2] == ("damaged", data.index(b'"self_hit_count":-4'))


def test_stacks_may_be_very_deep():
    depth = 100_000
    chain = '{"children":[' * (depth - 1) + '{"root_name":"f","self_hit_count":2}'
    chain += '],"root_name":"f","hit_count":2}' * (depth - 1)
    data = document(context(main=[])).replace(b"[]", f"[{chain}]".encode())
    data = data.replace(b'"sample_count":0,', b"").replace(b"{", b'{"gathered_hit_times":0,', 1)
    for profile in (read(data, strict=True), read(exported(read(data), "truffle"), strict=True)):
        assert profile.info().details["max_depth"] == depth
        assert [row[4:6] for row in profile.top().rows] == [(2, 2)]


def test_the_forms_that_users_save():
    loose = json.loads(REPORT)
    loose["contexts"][0] |= {"note": {"children": ["}"]}, "sample_count": None}
    pretty = json.dumps({"by": [1.5, True], **loose}, indent="\t").replace("\n", "\r\n\r\n")
    assert own(read(b"\xef\xbb\xbf" + pretty.encode(), strict=True)) == OWN
    assert own(proflens.open(Trickle(REPORT.replace(b"4", b"4.0")), strict=True)) == OWN
    assert own(read(REPORT.replace(b'"b"', b'"\xe9"')))["\ufffd"] == 5
    table = b"\xef\xbb\xbf" + TABLE.replace(b"\n", b"\r\n\r\n").rstrip()
    assert own(read(table, strict=True)) == {"a | b": 5, "c": 4}


def test_each_context_has_its_own_period():
    profile = read(document(CONTEXT, context(1, main=[node("b", [3])])), strict=True)
    assert own(profile, by="process", metric="time") == {"context 0": 100e6, "context 1": 3e6}
    assert own(read(exported(profile, "truffle")), metric="time") == {
        "a": 10e6,
        "b": 53e6,
        "c": 40e6,
    }


@pytest.mark.parametrize(
    ("old", "new", "tiers"),
    [
        (b'"hit_count":10', b'"hit_count":11', {"0": 7, "2": 3}),
        (b'"sample_count":10', b'"sample_count":3', {"0": 7, "2": 3}),
        (b'"self_tier_count":[4]', b'"self_tier_count":[9]', {"0": 3, "2": 3, "unknown": 4}),
    ],
)
def test_self_counts_win_a_contradiction(old, new, tiers):
    profile = read(REPORT.replace(old, new))
    assert (own(profile), own(profile, by="tier"), codes(profile)) == (OWN, tiers, ["counts"])


@pytest.mark.parametrize("period", [-1, "ten", 1e300, [1]])
def test_an_impossible_period_is_refused(period):
    with pytest.raises(proflens.InputError, match=r"period|Truffle"):
        read(document(context(period, main=[node("a", [1])])))


def test_tier_count_must_add_up_in_every_node():
    def tree(inner):
        middle = node("b", [0, 1], node("c", [0, 0, 2]), tier_count=inner)
        return read(document(context(main=[node("a", [1], middle, tier_count=[3, 1])])))

    assert totals_by_tier(tree([1, 2])) == {"a": [3, 1, 0], "b": [1, 2, 0], "c": [0, 0, 2]}
    assert tree([0, 1]).data.tier_totals is None
    assert b'"tier_count"' not in exported(tree([0, 1]), "truffle")
    assert b'"tier_count"' not in exported(tree([1, 2]).where(ignore="c"), "truffle")


def test_timed_samples_have_a_tier_only_if_their_node_has_one():
    mixed = node("mixed", [1, 1], times=[1030, 1000])
    main = [node("a", [0, 1], mixed, times=[1010])]
    profile = read(document(context(main=main, other=[node("b", [1], times=[1050])])), strict=True)
    timed = [(t.time // 10**6, t.entries[0].tier) for t in traces(profile, timed=True)]
    assert timed == [(0, None), (10, 1), (30, None), (50, 0)]
    assert own(profile, by="tier") == {"0": 2, "1": 2}
    assert (profile.data.clock_origin, profile.data.duration) == (10**9, 60 * 10**6)
    assert profile.info().details["coverage"] == 0.5
    later = read(exported(profile.where(from_="20ms"), "truffle"), strict=True)
    assert (own(later, by="tier"), later.data.clock_origin) == (
        {"0": 1, "unknown": 1},
        1030 * 10**6,
    )


def test_hit_times_that_do_not_fit_are_left_out():
    profile = read(document(context(main=[node("a", [2], times=[5])])))
    assert (profile.data.timed_events, codes(profile)) == (None, ["hit-times"])


def test_samples_that_lose_their_whole_stack_are_still_written():
    again = read(exported(read(REPORT).where(hide="re:^[ab]$"), "truffle"), strict=True)
    assert own(again) == {"(no stack)": 6, "c": 4}


def test_a_written_tree_has_a_limit(monkeypatch):
    monkeypatch.setenv("PROFLENS_MAX_RESULT_ROWS", "3")
    with pytest.raises(proflens.LimitError):
        exported(read(REPORT), "truffle")


@pytest.mark.parametrize(
    ("data", "expected", "problems"),
    [
        (TRACED + REPORT, OWN, ["second-report"]),
        (REPORT + TRACED, OWN, ["second-report"]),
        (REPORT + REPORT, OWN, ["second-report"]),
        (TABLE + REPORT, OWN, ["second-report"]),
        (TABLE + TABLE, {"a | b": 5, "c": 4}, ["second-report"]),
        (document(context()) + REPORT + document(context()), OWN, []),
        (document(context()) + TRACED, {"f": 7}, []),
    ],
)
def test_a_second_report_is_mentioned(data, expected, problems):
    profile = read(data)
    assert (own(profile), codes(profile)) == (expected, problems)


@pytest.mark.parametrize("report", [REPORT, TABLE], ids=["json", "table"])
@pytest.mark.parametrize("lines", [1, 200_000])
@pytest.mark.parametrize(
    "line",
    [
        b"working...\n",
        b"step;done 12\n",
        b'{"trace": "4bf92f", "sample_count": 3}\n',
        b'{"tool": "mine", "profile": [{"a": "',
    ],
)
def test_a_report_is_found_amid_any_output(line, lines, report):
    profile = read(line * lines + report + line * lines, strict=True)
    assert own(profile) == own(read(report))


@pytest.mark.parametrize("report", [REPORT, TABLE], ids=["json", "table"])
def test_a_report_may_start_anywhere_in_a_piece(report):
    for shift in range(0, 160, 7):
        assert own(read(b"." * (PIECE_BYTES - shift) + report, strict=True)) == own(read(report))


def test_a_buried_report_on_standard_input(run):
    done = run("top", "-", "--json", stdin=gzip.compress(b"log 1\n" * 10_000 + REPORT))
    assert json.loads(done.stdout)["total"] == 10


def test_what_looks_like_folded_stacks_is_read_as_such_only_without_a_report(monkeypatch):
    class Reader:
        @staticmethod
        def read(stream, options):
            stream.problems.add("damaged", f"{len(stream.read_all())} bytes")
            return loading.load(io.BytesIO(TRACED))

    module = registry.Format.module
    stand_in = property(lambda row: Reader if row.name == "folded" else module.fget(row))
    monkeypatch.setattr(registry.Format, "module", stand_in)
    stacks = b"a;b 1\n" * 500_000
    assert read(stacks).problems[0].message == "3000000 bytes"
    assert own(read(stacks + REPORT, strict=True)) == OWN


@pytest.mark.parametrize("report", [b"", REPORT])
def test_a_programs_output_is_not_held_in_memory(report):
    output = gzip.compress(b"." * PIECE_BYTES) * 40
    read(REPORT)
    tracemalloc.start()
    try:
        with contextlib.nullcontext() if report else pytest.raises(proflens.InputError):
            assert own(read(output + gzip.compress(report) + output)) == OWN
        assert tracemalloc.get_traced_memory()[1] < 20 * PIECE_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "data",
    [
        b'{"tool":"cputracer","x":' * 100_000,
        b'\\"' * 400_000 + b'{"source_section":1',
        b'"\\' * 400_000 + b'\n"source_section":',
    ],
    ids=["unclosed objects", "escaped quotes", "unclosed strings"],
)
def test_pieces_of_a_report_are_refused_in_linear_time(data):
    start = time.process_time()
    with pytest.raises(proflens.InputError, match="no whole report"):
        read(data)
    assert time.process_time() - start < 5


def test_the_memory_tracers_table_may_be_cut_or_wrong():
    cut = read(TABLE[: TABLE.index(b"<Unk")])
    assert (own(cut), codes(cut)) == ({"a | b": 5}, ["truncated"])
    assert codes(read(TABLE.replace(b"of 9", b"of 10"))) == ["counts"]
    assert codes(read(TABLE.replace(b"   c ", b"oops\n"))) == ["damaged"]
    with pytest.raises(proflens.InputError, match="cut short"):
        read(TABLE[: TABLE.index(b"Name")])


@pytest.mark.parametrize("name", ["truffle", "truffle_cputracer", "truffle_memtracer"])
def test_the_benchmarks_inputs_are_sound(tmp_path, name):
    getattr(makers, f"make_{name}")(path := tmp_path / "input", 0.2)
    assert path.stat().st_size == pytest.approx(200_000, rel=0.15)
    assert proflens.open(path, strict=True).top().total > 0

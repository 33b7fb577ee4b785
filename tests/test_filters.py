import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from support.heaps import BLOCKS, Block, blocks_at_peak, expected_own, heap, own_samples


def last_time(blocks):
    return max(t for b in blocks for t in (b.born, b.died, b.promoted) if t is not None)


def ends(block):
    return float("inf") if block.died is None else block.died


def size(block):
    return (block.words + (block.heap != 2)) * 8


CASES = [
    ({"where": "A.a"}, lambda b: b.names[-1:] == ["A.a"]),
    ({"where": ["a.ml:2", "B."]}, lambda b: b.frames and b.frames[-1][2] in (2, 3, 9)),
    ({"focus": "a.b"}, lambda b: "A.b" in b.names),
    ({"focus": ["A.b", "list.ml"]}, lambda b: {"A.b", "Stdlib__List.map"} <= set(b.names)),
    ({"ignore": ["A.b", "B.*c"]}, lambda b: not {"A.b", "B.c"} & set(b.names)),
    ({"focus": "ml:2-5"}, lambda b: any(2 <= line <= 5 for _, _, line, *_ in b.frames)),
    ({"from_": "5us", "until": "20us"}, lambda b: 5 <= b.born < 20),
    ({"until": "end"}, lambda b: True),
    ({"allocated": "5us..20us"}, lambda b: 5 <= b.born < 20),
    ({"collected": "10us.."}, lambda b: b.died is not None and b.died >= 10),
    ({"collected": "<=10us"}, lambda b: ends(b) <= 10),
    ({"live_at": "15us"}, lambda b: b.is_live(15)),
    ({"live_at": "end"}, lambda b: b.died is None),
    ({"live_throughout": "10us..20us"}, lambda b: all(map(b.is_live, range(10, 20)))),
    ({"live_during": "10us..20us"}, lambda b: b.born < 20 and ends(b) > 10),
    ({"size": "16..136"}, lambda b: 16 <= size(b) < 136),
    ({"size": ">136"}, lambda b: size(b) > 136),
    ({"size": 136}, lambda b: size(b) == 136),
    ({"heap": "minor, External"}, lambda b: b.heap != 1),
    ({"heap": ["major", "promoted"]}, lambda b: b.heap == 1 or b.promoted is not None),
    ({"promoted": True}, lambda b: b.promoted is not None),
    ({"promoted": False, "heap": "minor"}, lambda b: b.promoted is None and b.heap == 0),
    ({"process": 4242, "thread": 0}, lambda b: True),
    ({"process": 42}, lambda b: False),
]


@given(BLOCKS)
def test_each_filter_keeps_what_it_says(blocks):
    profile = heap(*blocks)
    for filters, passes in CASES:
        assert own_samples(profile.where(**filters)) == expected_own(filter(passes, blocks)), (
            filters
        )
    end = last_time(blocks)
    long_lived = (b for b in blocks if min(ends(b), end) - b.born >= 8)
    assert own_samples(profile.where(lifetime="8us..")) == expected_own(long_lived)


@given(BLOCKS, st.integers(0, 50))
def test_each_metric_counts_what_it_says(blocks, time):
    profile = heap(*blocks)
    for options, counted in [
        ({"metric": "allocated"}, blocks),
        ({"metric": "peak"}, blocks_at_peak(blocks)),
        ({"metric": "live"}, [b for b in blocks if b.died is None]),
        ({"metric": None, "at": f"{time}us"}, [b for b in blocks if b.is_live(time)]),
        ({"metric": "promoted"}, [b for b in blocks if b.promoted is not None]),
    ]:
        assert own_samples(profile, **options) == expected_own(counted)
    # The peak is the whole profile's, and is filtered afterwards.
    at_peak = (b for b in blocks_at_peak(blocks) if "A.a" in b.names)
    assert own_samples(profile.where(focus="A.a"), metric="peak") == expected_own(at_peak)


STEPS = {"A.a": "[12]", "a.ml:2-5": "[25]", "B.": "[39]", "*": "."}


@given(
    BLOCKS,
    st.lists(
        st.tuples(st.sampled_from([" > ", " ... ", "..."]), st.sampled_from(list(STEPS))),
        min_size=1,
        max_size=4,
    ),
    st.booleans(),
    st.booleans(),
)
def test_a_sequence_matches_like_a_regex_over_the_stack(blocks, steps, from_first, to_last):
    steps[0] = ("", steps[0][1])
    text = "^ " * from_first + "".join(f"{gap} {step} " for gap, step in steps) + "$" * to_last
    regex = "".join(".*" * ("." in gap) + STEPS[step] for gap, step in steps)
    regex = "^" * from_first + regex + "$" * to_last

    def matches(block):
        return re.search(regex, "".join(str(line) for _, _, line, *_ in block.frames))

    profile = heap(*blocks)
    assert own_samples(profile.where(stack=text)) == expected_own(filter(matches, blocks))
    others = (block for block in blocks if not matches(block))
    assert own_samples(profile.where(ignore_stack=text)) == expected_own(others)


def test_the_longest_sequence_works():
    profile = heap(Block("A.a " * 32), Block("A.a " * 31, samples=5))
    assert own_samples(profile.where(stack=" > ".join(["A.a"] * 32))) == {"A.a": 1}


def test_hidden_cost_goes_to_the_caller_before_where_looks():
    profile = heap(Block("A.a Stdlib__List.map B.b Stdlib.(^)", 3), Block("Lwt.bind", 2))
    assert own_samples(profile.where(mine=True)) == {"B.b": 3, "(no stack)": 2}
    assert own_samples(profile.where(hide=["B.b", "Stdlib"])) == {"A.a": 3, "Lwt.bind": 2}
    assert own_samples(profile.where(own="Lwt")) == {"Lwt.bind": 2, "(no stack)": 3}
    assert own_samples(profile.where("B.b", mine=True)) == {"B.b": 3}
    assert own_samples(profile.where(focus="List.map", mine=True)) == {"B.b": 3}


@pytest.mark.parametrize(
    ("name", "file", "is_mine"),
    [
        ("Stdlib__list.map", "list.ml", False),
        ("CamlinternalFormat.make_printf", "camlinternalFormat.ml", False),
        ("Memtrace__Trace.put", "src/trace.ml", False),
        ("Base__Map.add", "src/map.ml", False),
        ("Foo.bar", "_opam/lib/foo/foo.ml", False),
        ("??", "list.ml", False),
        ("Dune__exe__List.go", "list.ml", True),
        ("Basement.go", "basement.ml", True),
        ("Logs_parser.go", "src/logs_parser.ml", True),
        ("Reader.go", "reader.ml", True),
        ("??", "src/list.ml", True),
    ],
)
def test_what_counts_as_mine(name, file, is_mine):
    profile = heap(Block(["App.main", (name, file, 1, 0, 0)])).where(mine=True)
    assert own_samples(profile) == {name if is_mine else "App.main": 1}


def test_filters_chain_and_leave_the_original_alone():
    profile = heap(Block("A.a B.b"), Block("A.a"), Block("B.b"))
    assert profile.where(focus="A.a").where(focus="B.b").top("samples").total == 1
    assert profile.top("samples").total == 3


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda p: p.top("time"), "use allocated, peak, live, promoted, samples"),
        (lambda p: p.top(by="label"), "use function, name, line, file, module, heap"),
        (lambda p: p.top("peak", at="1s"), "--at goes with the metric live"),
        (lambda p: p.top(at="1.5"), "--at: '1.5' needs a unit"),
        (lambda p: p.where(from_="2ns", until="1ns").top(), "end before it starts"),
        (lambda p: p.where(allocated="end..0").top(), "end before it starts"),
        (lambda p: p.top(n=-1), "number of rows"),
        (lambda p: p.top(sort="name"), "self or total"),
        (lambda p: p.where(label="x").top(), "its filters are --where"),
        (lambda p: p.where(heap="old").top(), "use minor, major"),
        (lambda p: p.where(focuss="x"), "the filters are where, focus"),
        (lambda p: p.where(size="big"), "--size: 'big' is not a size"),
        (lambda p: p.where(from_="9s").leaks(), "no time is left"),
    ],
)
def test_a_senseless_option_lists_the_sensible_ones(ask, message):
    with pytest.raises(proflens.QueryError, match=message):
        ask(heap(Block("A.a")))

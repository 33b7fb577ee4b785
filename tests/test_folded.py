import contextlib
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from benchmarks.makers.folded import make_folded
from support.pprof import PprofWriter
from support.profiles import codes, exported, own, read
from support.stacks import costs, replayed, top_ten

FRAMES = st.sampled_from(["a", "b c", "a_rather_long_name", "é", "#private", "x 1y"])
NAMES = st.lists(
    st.sampled_from([*";\n\r\t #:\0é1", "f", " (a.py:3)", "a.py:", ":7"]), min_size=1, max_size=4
).map("".join)


def samples_of(names):
    return st.lists(st.tuples(st.lists(names, max_size=4), st.integers(0, 2**40)), min_size=1)


@pytest.mark.parametrize("name", ["pyspy_folded", "py315_folded"])
def test_corpus(corpus, name):
    expected = json.loads((corpus / "interchange" / f"{name}.expected.json").read_text())
    path = corpus / "interchange" / f"{name}.txt"
    profile = proflens.open(path)
    assert (profile.top().total, profile.top().unit) == (expected["total"], expected["unit"])
    assert top_ten(own(profile, by="name")) == expected["top_self"]
    bare = replayed(([row.name], row.self) for row in profile.top(n=0).rows)
    assert top_ten({name: own for name, (own, _) in bare.items()}) == expected["top_self_bare_name"]
    assert sorted(exported(profile, "folded").splitlines()) == sorted(
        path.read_bytes().splitlines()
    )


@given(
    samples_of(FRAMES),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from(["", "\ufeff"]),
)
def test_costs_match_a_replay(samples, ending, mark):
    lines = [f"{';'.join(names)} {weight}" for names, weight in samples]
    profile = read((mark + ending.join(["# interval: 100", *lines, ""])).encode())
    assert (profile.format, costs(profile), profile.problems) == ("folded", replayed(samples), ())


@given(samples_of(NAMES))
def test_any_name_survives_export(samples):
    writer = PprofWriter()
    for names, weight in samples:
        writer.sample(names, weight)
    text = exported(read(writer.finish()), "folded")
    assert costs(read(text)) == replayed(samples)
    for line in text.decode().splitlines():
        assert re.fullmatch(r"\S.* \d+", line) and not re.search(r"\s[\d.]+ \d+$", line)


@pytest.mark.parametrize(
    ("frame", "place"),
    [
        ("parse (app/a.py:12)", ("parse", "app/a.py", 12)),
        ("parse (app/a.py)", ("parse", "app/a.py", None)),
        (r"f (C:\Programs (x86)\a.py:3)", ("f", r"C:\Programs (x86)\a.py", 3)),
        ("call<void (int)> (a.cpp:3)", ("call<void (int)>", "a.cpp", 3)),
        ("a.py:Shop.parse:12", ("Shop.parse", "a.py", 12)),
        ("<frozen runpy>:_run_code:87", ("_run_code", "<frozen runpy>", 87)),
        *(
            (frame, (frame, None, None))
            for frame in (
                "std::vector<int>::push_back",
                "foo_[k]",
                "operator() (int)",
                "<T as core::fmt::Debug>::fmt",
                "java/util/HashMap.get:557_[j]",
                "Ljava/lang/Thread:::run",
                "[unknown]",
            )
        ),
    ],
)
def test_frames(frame, place):
    profile = read(f"main;{frame} 3\n".encode())
    assert profile.top(by="line").rows[0][:3] == place
    assert own(profile, by="name") == {frame: 3}


def test_threads():
    profile = read(
        b'process 7:"python a.py";thread (0x7F): Main;f 1\ntid:12;f 2\ntid:12 4\n'
        b"[GC tid=5];f 8\nnginx-10/11;f 16\nf;tid:13 32\n"
    )
    assert own(profile, by="thread") == {
        "thread (0x7F): Main": 1,
        "tid:12": 6,
        "[GC tid=5]": 8,
        "nginx-10/11": 16,
        "(no thread)": 32,
    }
    assert own(profile.where(thread="tid:12")) == {"f": 2, "tid:12": 4}


@pytest.mark.parametrize("by", ["function", "name", "thread"])
def test_diff_ignores_ids(by):
    text = 'process {0}:"a";thread ({0}): Main;f 1\ntid:{0} 2\n[GC tid={0}] 3\n'
    text += "P{0};T0:{0} 4\nnginx-{0}/{0} 5\n"
    old, new = (read(text.format(number).encode()) for number in (123, 456))
    rows = proflens.diff(old, new, by=by, n=0).rows
    assert rows and not any(row.delta or row.total_delta for row in rows)


def test_fractions():
    profile = read(b"a;b 0.4\na;c .4\na;d 4e-1\na 0.8000\n")
    assert own(profile) == pytest.approx({"a": 0.8, "b": 0.4, "c": 0.4, "d": 0.4})
    assert read(exported(profile, "folded")).top().total == 2
    mixed = read(b"a 1e12\nb 0.30000000000000004\n")
    assert own(mixed) == pytest.approx({"a": 1e12, "b": 0.3})


def test_damage_is_reported():
    profile = read(b"a;b 1\na;c nan\na;b 2\na;\xff 4\na;c")
    assert own(profile) == {"b": 3, "\ufffd": 4}
    assert [(p.code, p.offset) for p in profile.problems] == [("damaged", 6), ("truncated", 26)]
    assert codes(read(b"a;b 1")) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [(b"a;b 1 2\na;c 3 4\n", "two weights"), (b"a 1e30\n", "64 bits"), (b"a;b\n", "no line")],
)
def test_refusals(text, message):
    with pytest.raises(proflens.InputError, match=message):
        read(text, input_format="folded")


@given(st.lists(st.sampled_from([*"; \n\r1.e#()a:\0", "tid:1", "a.py"]), max_size=30).map("".join))
def test_any_text_gives_a_profile_or_a_message(text):
    with contextlib.suppress(proflens.InputError):
        top = read(text.encode(), input_format="folded").top(n=0)
        assert sum(row.self for row in top.rows) == pytest.approx(top.total)


def test_lines_longer_than_a_piece_of_the_input():
    text = b"function;" * 300_000 + b"leaf 1\nother 2\n"
    profile = read(text)
    assert profile.info().details["max_depth"] == 300_001
    assert exported(profile, "folded") == text


def test_cost_without_a_stack_is_written():
    profile = read(b"a 1\na;b 2\n").where(hide="a")
    assert exported(profile, "folded") == b"(no stack) 1\nb 2\n"
    assert exported(profile.where(focus="nothing"), "folded") == b"(no stack) 0\n"


def test_the_maker(tmp_path):
    make_folded(tmp_path / "made", 1.2)
    lines = (tmp_path / "made").read_text().splitlines()
    assert proflens.open(tmp_path / "made").top().total == sum(int(x.split()[-1]) for x in lines)

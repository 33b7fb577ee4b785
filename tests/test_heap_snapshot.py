import json
import shutil
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from benchmarks.makers.heap import EDGE_TYPES, META, NODE_TYPES, make_heapsnapshot
from proflens.model.errors import InputError, ProflensError, QueryError
from support.profiles import read

PAIR = "1 / part of key (Session @7) -> value (Meta @15) pair in WeakMap (table @13)"
# Type, name and size. An object's id is twice its row, and one.
NODES = [
    ("synthetic", "", 0),
    ("object", "global", 1),
    ("object", "Array", 2),
    ("object", "Session", 4),
    ("object", "Session", 8),
    ("string", "ada", 16),
    ("array", "", 32),
    ("object", "Meta", 64),
    ("synthetic", "(GC roots)", 0),
    ("object", "Ghost", 128),
    ("object", "system / Context", 256),
]
EDGES = [
    (0, "element", 1, 8),
    (0, "shortcut", "2", 1),
    (1, "property", "sessions", 2),
    (1, "internal", "table", 6),
    (1, "weak", "last", 4),
    (1, "weak", "gone", 9),
    (1, "shortcut", "bound_this", 5),
    (2, "element", 4_000_000_000, 3),
    (3, "internal", "context", 10),
    (3, "internal", PAIR, 7),
    (4, "property", "user", 5),
    (6, "internal", PAIR, 7),
    (8, "hidden", 0, 4),
    (10, "context", "next", 4),
]


def document(nodes=NODES, edges=EDGES):
    strings = {}

    def code(text):
        return text if isinstance(text, int) else strings.setdefault(text, len(strings))

    counts = Counter(source for source, *_ in edges)
    return {
        "snapshot": {"meta": META},
        "nodes": [
            number
            for row, (kind, name, size) in enumerate(nodes)
            for number in (NODE_TYPES.index(kind), code(name), 2 * row + 1, size, counts[row], 0, 0)
        ],
        "edges": [
            number
            for _, kind, label, target in sorted(edges, key=lambda edge: edge[0])
            for number in (EDGE_TYPES.index(kind), code(label), 7 * target)
        ],
        "strings": list(strings),
    }


def snapshot(*parts):
    return read(json.dumps(document(*parts)).encode(), strict=True)


def sizes(profile, **options):
    return {row.name: (row.self, row.total) for row in profile.top(n=0, **options).rows}


def test_the_corpus_matches(corpus):
    expected = json.loads((corpus / "interchange/node_heap.expected.json").read_text())
    profile = proflens.open(corpus / "interchange/node_heap.heapsnapshot.zst", strict=True)
    assert (profile.format, profile.kind) == ("heapsnapshot", "size")
    for by in (None, "name", "class"):
        top = profile.top(by=by, n=10)
        assert top.total == expected["total"]
        assert [[row.name, row.self] for row in top.rows] == expected["top_self"]
    details = profile.info().details
    assert (details["objects"], details["references"]) == (expected["nodes"], expected["edges"])
    for name, figures in expected["classes"].items():
        why = profile.why(name)
        assert sizes(profile)[name] == (figures["self"], figures["retained"])
        assert (why.size, why.retained) == (figures["self"], figures["retained"])
        assert sizes(profile, metric="count")[name][0] == figures["count"]


def test_only_strong_references_of_the_program_retain():
    rows = sizes(snapshot())
    assert rows["Session"] == (12, 12 + 16 + 64 + 256)
    assert rows["system / Context"] == (256, 256 + 8 + 16)
    assert rows["(array)"] == (32, 32)
    assert rows["global"] == (1, 511 - 128)
    assert "Retained" in snapshot().top().to_markdown()


def test_types_and_filters():
    profile = snapshot()
    assert sizes(profile, by="type") == {
        "object": (463,) * 2,
        "array": (32, 32),
        "string": (16, 16),
    }
    assert profile.where("Session").top().total == 12
    assert profile.where(focus="Session").top().total == 348
    own = {name: size for name, (size, _) in sizes(profile.where(mine=True)).items()}
    assert own == {"Session": 12 + 16 + 256, "Meta": 64, "Ghost": 128, "@other": 35}


def test_why_names_each_edge():
    profile = snapshot()
    assert [(row.via, row.name) for row in profile.why("(string)").rows] == [
        (None, ""),
        (None, "global"),
        ("sessions", "Array"),
        ("[4000000000]", "Session"),
        ("context", "system / Context"),
        ("next", "Session"),
        ("user", "ada"),
    ]
    assert profile.why("meta").rows[-1].via == "(value in a WeakMap)"
    assert profile.why("Session").rows[-1].id == 7
    one = profile.why("@9")
    assert (one.size, one.retained, len(one.rows)) == (8, 24, 6)


def test_objects_have_ids_and_owners():
    rows = snapshot().where("Session").objects(sort="total").rows
    assert [(row.id, row.retained, row.owner) for row in rows] == [
        (7, 348, "Array"),
        (9, 24, "system / Context"),
    ]


def test_questions_without_an_answer(shop):
    profile = snapshot()
    for ask, message in [
        (lambda: profile.why("Ghost"), "nothing keeps Ghost alive"),
        (lambda: profile.why("@2"), "no object @2"),
        (profile.deps, "no packages"),
        (lambda: proflens.diff(profile, shop.parent / "cart.v8.json.zst"), "cannot be compared"),
    ]:
        with pytest.raises(QueryError, match=message):
            ask()


def test_a_diff_has_own_and_retained_changes():
    after = snapshot([*NODES, ("string", "new", 1000)], [*EDGES, (7, "property", "note", 11)])
    rows = {row.name: (row.delta, row.total_delta) for row in proflens.diff(snapshot(), after).rows}
    assert (rows["(string)"], rows["Session"], rows["Ghost"]) == ((1000, 1000), (0, 1000), (0, 0))


def test_huge_sizes_and_half_characters():
    nodes = [*NODES[:5], ("string", "a\ud800\\ud800😀", 3 << 31), *NODES[6:]]
    largest = snapshot(nodes).objects().rows[0]
    assert (largest.name, largest.self) == ("a\ufffd\\ud800😀", 3 << 31)


def test_a_file_saved_by_another_tool_is_the_same():
    text = json.dumps(document(), sort_keys=True, indent=1).replace("\n", "\r\n")
    assert sizes(read(text.encode("utf-8-sig"))) == sizes(snapshot())


def test_a_cut_file_is_refused():
    with pytest.raises(InputError, match="cut short"):
        read(json.dumps(document()).encode()[:-40])


def test_a_long_list_is_one_level():
    count = 20_000
    nodes = [NODES[0], *[("object", "Link", 8)] * count]
    profile = snapshot(nodes, [(row, "property", "next", row + 1) for row in range(count)])
    assert [(row.name, row.total) for row in profile.tree().rows] == [("Link", 8 * count)]


@given(
    st.lists(st.sampled_from("ABC"), min_size=8, max_size=8),
    st.lists(st.tuples(st.integers(0, 8), st.booleans(), st.integers(1, 8)), max_size=20),
)
def test_a_class_retains_what_one_of_its_objects_alone_leads_to(names, edges):
    def reached(without):
        seen = [0]
        for node in seen:
            seen += {b for a, strong, b in edges if a == node and strong} - {without, *seen}
        return set(seen)

    retained = {name: set() for name in names}
    for node, name in enumerate(names, 1):
        retained[name] |= {node} | (reached(None) - reached(node))
    profile = snapshot(
        [NODES[0], *(("object", name, 1 << node) for node, name in enumerate(names, 1))],
        [(a, "property" if strong else "weak", "x", b) for a, strong, b in edges],
    )
    assert {name: total for name, (_, total) in sizes(profile).items()} == {
        name: sum(1 << node for node in nodes) for name, nodes in retained.items()
    }


@given(
    st.sampled_from(["nodes", "edges"]),
    st.integers(0, 41),
    st.sampled_from([0, 1, 7, 14, 70, 77, -1, 0.5, None, 2**31 - 1, 7 << 40, 10**30]),
)
def test_any_number_gives_an_answer_or_a_message(table, index, value):
    spoilt = document()
    spoilt[table][index] = value
    try:
        profile = read(json.dumps(spoilt).encode())
        assert profile.top().total == sum(spoilt["nodes"][3::7])
        assert profile.why("(string)").rows[0].via is None
    except ProflensError as error:
        assert len(str(error)) < 200


def test_the_benchmark_input_is_read(tmp_path):
    make_heapsnapshot(path := tmp_path / "made", 0.3)
    total = sum(json.loads(path.read_text())["nodes"][3::7])
    assert proflens.open(path, strict=True).top().total == total


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_real_leak_is_found(tmp_path, run):
    program = """
        class Session { constructor() { this.log = new Array(500).fill(0); } }
        globalThis.listeners = [];
        function serve() { const session = new Session(); listeners.push(() => session); }
        require("v8").writeHeapSnapshot("old");
        for (let i = 0; i < 300; i++) serve();
        require("v8").writeHeapSnapshot("new");
    """
    subprocess.run(["node", "-e", program], cwd=tmp_path, check=True)
    old, new = tmp_path / "old", tmp_path / "new"
    grown = json.loads(run("diff", old, new, "--mine", "--json").stdout)["rows"][0]
    assert grown["name"] == "Session"
    assert grown["delta"] >= 300 * 500 * 4
    vias = [row["via"] for row in json.loads(run("why", new, "Session", "--json").stdout)["rows"]]
    assert (vias[-4], vias[-1]) == ("listeners", "session")

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens.model.dominators import DominatorTree
from proflens.model.graph import edge_lists
from support.dart import Snapshot, load, reachable, trace_of

NODES = st.integers(0, 11)


@given(st.lists(st.tuples(NODES, NODES), max_size=30))
def test_a_node_retains_what_is_lost_without_it(pairs):
    edges = [[b for a, b in pairs if a == node] for node in range(12)]
    tree = DominatorTree.of(*edge_lists(*np.array(pairs, np.int64).reshape(-1, 2).T, 12))
    retained = tree.retained(1 << np.arange(12)).tolist()
    assert retained[0] == (1 << 12) - 1
    for node in range(1, 12):
        lost = reachable(edges) - reachable(edges, without=node) | {node}
        assert retained[node] == sum(1 << other for other in lost)


def test_a_long_chain_with_shortcuts_needs_no_recursion():
    nodes = np.arange(300_000)
    sources, targets = np.append(nodes[:-1], nodes * 0 + 299_999), np.append(nodes[1:], nodes)
    assert (
        DominatorTree.of(*edge_lists(sources, targets, len(nodes))).dominator[1:].tolist()
        == nodes[:-1].tolist()
    )


def uri(package):
    return f"package:{package}/{package}.dart"


MAIN, GET, PARSE, JOIN = (
    f"{uri(p)} C {f}"
    for p, f in [("app", "main"), ("http", "get"), ("url", "parse"), ("path", "join")]
)
SHOW, HELP = f"*{uri('url')} C show", f"{uri('url')} C help"


@pytest.fixture(scope="module")
def app():
    sizes = {
        MAIN: 1,
        GET: 2,
        PARSE: 4,
        JOIN: 8,
        SHOW: 16,
        HELP: 32,
        f"{HELP}.<anonymous closure @1>": 64,
    }
    entries = [
        dict(zip("lcn", spec.lstrip("*").split(" ", 2), strict=True), s=size)
        for spec, size in sizes.items()
    ]
    calls = {
        "root": [MAIN],
        MAIN: [GET, JOIN, ".dyn:show"],
        GET: [PARSE, JOIN],
        PARSE: [f"{uri('url')} C"],
        SHOW: [HELP],
        HELP: [f"{HELP}.<anonymous closure @1>"],
    }
    return load([*entries, {"n": "[Stub] X", "s": 128}], trace=trace_of(calls))


def test_dependencies_say_what_dropping_one_would_save(app):
    deps = app.deps()
    assert [row[:5] for row in deps.rows] == [
        ("package:app", "@shared", 1, 127, 0),
        ("package:http", "package:app", 2, 118, 1),
        ("package:url", "package:http", 116, 116, 2),
        ("package:path", "package:app", 8, 8, 1),
    ]
    assert (deps.total, deps.untraced) == (255, 128)
    assert [row.name for row in app.deps("library", n=2).rows] == [uri("app"), uri("http")]
    rows = {row.name: (row.self, row.total) for row in app.top(by="package").rows}
    assert (rows["package:http"], rows["@stubs"]) == ((2, 118), (128, 128))


def test_a_dynamic_call_counts_a_closure_once(app):
    assert app.dynamic_calls().rows == (("show", 16 + 32 + 64, (f"{uri('app')}::C.main",)),)


def test_why_follows_the_shortest_chain_of_calls(app):
    def chain(name):
        return [row.name.rpartition("::C.")[2] for row in app.why(name).rows]

    assert chain("path") == ["@shared", "main", "join"]
    assert chain("C.help") == [
        "@shared",
        "main",
        "get",
        "parse",
        f"{uri('url')}::C",
        "show",
        "help",
    ]
    assert app.why("C.show").rows[-1].via == "dispatch"
    # Without the allocation in url, which http calls, no dispatch reaches its methods either.
    assert app.why("package:http").retained == 2 + 116
    assert chain("app.dart::C.main") == ["@shared", "main"]
    assert chain("package:url") == ["@shared", "main", "get", "parse"]
    why = app.why("package:app")
    assert (why.source, why.size, why.retained) == ("trace", 1, 127)
    with pytest.raises(proflens.QueryError, match="several units"):
        app.why("C")
    with pytest.raises(proflens.QueryError, match="no package, library, class or function"):
        app.why("zzz")
    with pytest.raises(proflens.QueryError, match="objects -w @stubs"):
        app.why("@stubs")


def test_why_falls_back_on_the_object_graph():
    s = Snapshot()
    owner, table = s.class_(uri("app"), "C"), s.add("Array", "table", 5)
    helper = s.function(owner, "helper", 20)
    inlined = s.function(owner, "inlined", 10, helper)
    s.link(0, table, owner, s.add("Array", "detour", 0, s.add("Array", "far", 0, inlined)))
    s.link(table, inlined)
    why = load(s.document(), trace=trace_of({"root": [MAIN]})).why("inlined")
    assert [row.name for row in why.rows] == [
        "<artificial root>",
        "table",
        f"{uri('app')}::C.inlined",
    ]
    assert (why.source, why.size, why.retained) == ("objects", 10, 30)
    assert [row.retained for row in why.rows] == [35, 5, 30]

"""The expected files, which come from vm_snapshot_analysis.

Where one embodies a bug of that tool, the test says which rows differ and by how much.
"""

import io
import json
import re
from collections import Counter
from functools import cache

import pytest
from backports import zstd

import proflens
from proflens.model.dominators import DominatorTree
from support.dart import iterative_dominators, load, own_bytes, successors

REPORTS = """inventory.v8 inventory.sizes inventory-obf.v8 sass-old.v8 sass-old.sizes sass-new.v8
sass-new.sizes dartdev.v8 cloudctl.v8 flutter-2020.sizes"""
TRACES = ["inventory", "sass-old", "sass-new", "dartdev", "flutter-2020"]


class Dart:
    def __init__(self, folder):
        self.folder = folder
        self.open = cache(self.open)

    def path(self, name):
        return next(self.folder.glob(f"{name}.json*"))

    def json(self, name):
        data = self.path(name).read_bytes()
        return json.loads(zstd.decompress(data) if self.path(name).suffix == ".zst" else data)

    def open(self, name, trace=None):
        return proflens.open(self.path(name), trace=trace and self.path(trace), strict=True)

    def traced(self, name):
        return self.open(f"{name}.{'sizes' if name == 'flutter-2020' else 'v8'}", f"{name}.trace")


@pytest.fixture(scope="module")
def dart(corpus):
    return Dart(corpus / "dart")


def package_own(profile):
    units = profile.root.children.values()
    return {unit.name: unit.own_size for unit in units if unit.kind == "package" and unit.own_size}


def as_the_peer_lists_libraries(rows):
    """Bug 3: it files what a package owns as a whole under @shared. We have no library for it."""
    rows = Counter(rows)
    if "@other" in rows:
        rows["@shared"] += rows.pop("@other")
    return dict(rows)


def peer_function_name(name, report):
    """Bug 6: in instruction sizes, it drops the dot from a constructor's name."""
    if report.endswith(".sizes"):
        name = re.sub(r"::\.", "::", name) if "::::" not in name else name
        return re.sub(r"((?:\.|::)new [^.]*)\.", r"\1", name)
    return name


def top_rows(rows):
    return {
        library if library == "@other" else f"{library}::{name}": size
        for library, name, size in rows
    }


@pytest.mark.parametrize("name", REPORTS.split())
def test_report(dart, name):
    profile, expected = dart.open(name), dart.json(f"{name}.expected")
    assert profile.top().total == profile.root.total_size == expected.pop("total_bytes")
    assert own_bytes(profile, "package") == expected.pop("by_package")
    libraries = own_bytes(profile, "library")
    assert libraries.get("@other", 0) == sum(package_own(profile).values())
    assert as_the_peer_lists_libraries(libraries) == expected.pop("by_library")
    functions = Counter()
    for function, size in own_bytes(profile, "function").items():
        functions[peer_function_name(function, name)] += size
    for ours, key in ((own_bytes(profile, "class"), "by_class_top"), (functions, "by_method_top")):
        theirs = top_rows(expected.pop(key))
        assert {row: ours.get(row) for row in theirs} == theirs
        assert sorted(ours.values(), reverse=True)[: len(theirs)] == list(theirs.values())
    filtered = expected.pop("filtered")
    rows = own_bytes(profile.where(filtered["pattern"]), "library")
    # Bug 3 again: its filter misses a package's own bytes.
    pattern = filtered["pattern"].replace("*", ".*")
    missed = [
        size
        for package, size in package_own(profile).items()
        if re.search(pattern, f"{package}::.", re.I)
    ]
    assert rows.pop("@other", 0) == sum(missed)
    assert rows == filtered["by_library"]
    if name.endswith(".v8"):
        assert profile.info().details["objects"] == expected.pop("objects")
        types = {type_: size for type_, size in expected.pop("by_object_type").items() if size}
        assert own_bytes(profile, "type") == types
    assert expected == {}


def test_a_filter_finds_all_of_a_package(dart):
    assert dart.open("inventory.v8").where("package:inventory").top().total == 5918


def test_the_whole_program_tree_is_written_and_read(dart):
    written = io.BytesIO()
    dart.open("inventory.v8").export(written, "dart-tree")
    expected = dart.json("inventory.v8.programinfo")
    # Compared as text, so that the order of children counts too.
    assert json.dumps(json.loads(written.getvalue())) == json.dumps(expected)
    for by in ("package", "library", "class", "function"):
        assert own_bytes(load(expected), by) == own_bytes(dart.open("inventory.v8"), by)


@pytest.mark.parametrize(("report", "name"), [("v8", "DIFF"), ("sizes", "DIFF.sizes")])
def test_diff(dart, report, name):
    expected = dart.json(f"{name}.expected")
    old, new = dart.open(f"sass-old.{report}"), dart.open(f"sass-new.{report}")

    def changes(by):
        result = proflens.diff(old, new, by=by, n=0)
        totals = [expected[f"{side}total_bytes"] for side in ("old_", "new_", "")]
        assert [result.old_total, result.new_total, result.delta] == totals
        assert all(row.significant == bool(row.delta) for row in result.rows)
        return {row.name: row.delta for row in result.rows if row.delta}

    def changed(rows):
        return {row: delta for row, delta in rows.items() if delta}

    assert changes("package") == changed(expected["by_package"])
    assert changed(as_the_peer_lists_libraries(changes("library"))) == changed(
        expected["by_library"]
    )
    ours = Counter()
    for function, delta in changes("function").items():
        ours[peer_function_name(function, f".{report}")] += delta
    theirs = top_rows(expected["collapsed_by_method_top"] + expected["collapsed_by_method_bottom"])
    # The peer takes a local function whose offset moved as one gone and one new.
    moved = {row for row in theirs if "@<" in row}
    assert {row: ours[row] for row in theirs.keys() - moved} == {
        row: theirs[row] for row in theirs.keys() - moved
    }
    assert not any("@<" in row or "closure @" in row for row in ours)
    paths = (dart.path(f"sass-{side}.{report}") for side in ("old", "new"))
    collapsed = (proflens.open(path, collapse_anonymous_closures=True) for path in paths)
    exact = {
        peer_function_name(row.name, f".{report}"): row.delta
        for row in proflens.diff(*collapsed, n=0, exact_names=True).rows
    }
    assert moved
    assert {row: exact[row] for row in moved} == {row: theirs[row] for row in moved}


@pytest.mark.parametrize("name", TRACES)
@pytest.mark.parametrize("by", ["package", "library"])
def test_dependencies(dart, name, by):
    profile, expected = dart.traced(name), dart.json(f"{name}.trace.expected")
    details = profile.info().details
    assert [details[key] for key in ("graph_nodes", "graph_edges")] == [
        expected["graph_nodes"],
        expected["graph_edges"],
    ]
    deps = profile.deps(by, n=0)
    assert {row.name: row.dominator for row in deps.rows} == expected[f"dominator_by_{by}"]
    retained = expected[f"dominated_bytes_by_{by}"]
    # Bug 3 adds what packages own to the root's row.
    misfiled = sum(package_own(profile).values()) * (by == "library")
    assert deps.total - deps.untraced + misfiled == retained.pop("@shared")
    assert {row.name: row.retained for row in deps.rows} == retained


@pytest.mark.parametrize("name", TRACES)
def test_dynamic_calls(dart, name):
    """Bug 7: the peer's costs leave some functions out, and count others twice."""
    profile, expected = dart.traced(name), dart.json(f"{name}.trace.expected")["dynamic_calls"]
    graph = profile.data.calls
    dominator = iterative_dominators(successors(graph))
    functions = {u.qualified_name: u for u in profile.root.walk() if u.kind == "function"}
    is_snapshot = profile.format == "dart-snapshot"
    in_trace = {graph.name.text(node) for node in range(len(graph))}
    peer, right = Counter(), Counter()
    for node in range(1, len(graph)):
        function = graph.name.text(node)
        inside = re.sub(r"\[tear-off\] (.*)$", r"\1.\g<0>", function)
        unit = functions.get(function) or functions.get(inside)
        if graph.type.text(node) != "function" or not unit:
            continue
        is_missed = "::::" in function if is_snapshot else ".new " in function or inside != function
        # What is nested in it counts here only if the trace does not list it by itself.
        nested = [
            u
            for u in unit.children.values()
            if u.qualified_name in in_trace
            or re.sub(r"[^.]*\.(?=\[tear-off\])", "", u.qualified_name) in in_trace
        ]
        above = node
        while above := dominator[above]:
            if graph.type.text(above) == "dynamic call":
                selector = graph.name.text(above).removeprefix("dyn:")
                peer[selector] += 0 if is_missed else unit.total_size
                right[selector] += unit.total_size - sum(u.total_size for u in nested)
    assert {row["selector"]: peer[row["selector"]] for row in expected} == {
        row["selector"]: row["bytes"] for row in expected
    }
    rows = {row.name: row for row in profile.dynamic_calls(n=0).rows}
    assert {selector: row.retained for selector, row in rows.items()} == dict(+right)
    for row in expected:
        callers = {re.sub(r"@\d+(?![\d>])", "", caller) for caller in row["callers"]}
        assert {c.replace("::::.", "::.") for c in rows[row["selector"]].callers} == callers


def test_object_dominators_agree_with_an_independent_algorithm(dart):
    graph = dart.open("inventory.v8").data.objects
    ours = DominatorTree.of(graph.first_edge, graph.target)
    assert ours.dominator.tolist() == iterative_dominators(successors(graph))
    assert ours.retained(graph.size)[0] == 633_648


def test_flutter_never_adds_compressed_to_uncompressed(dart):
    profile, expected = dart.open("flutter-apk"), dart.json("flutter-apk.expected")
    files, code = own_bytes(profile, None), expected["dart_aot"]
    assert sum(files.values()) == expected["file_bytes"] == 20_925_637
    assert files[code["path"]] == code["file_bytes"]
    entries = {row.name: row.total for row in profile.tree(depth=1, n=0).rows}
    entries["lib"] += code["total_bytes"] - code["file_bytes"]
    assert entries == expected["by_top_entry"]
    packages = Counter()
    for child, size in code["by_child"].items():
        packages[child.partition("/")[0]] += size
    assert own_bytes(profile, "package") == packages
    for by in (None, "library", "class"):
        assert sum(own_bytes(profile, by, "bytes").values()) == code["total_bytes"] == 3_782_024
    assert (
        profile.root.lookup(
            "package:flutter", "package:flutter/src/widgets/app.dart", "_WidgetsAppState", "dispose"
        ).own_size
        == 76
    )


@pytest.mark.parametrize("form", ["object-type", "data-and-code", "collapsed"])
def test_a_flutter_report_with_a_treemap_and_a_trace(dart, form):
    aot = {
        "n": "libapp.so (Dart AOT)",
        "value": 9,
        "children": dart.json("inventory.v8.treemaps")[form]["children"],
    }
    report = {"n": "Root", "value": 0, "type": "apk", "children": [aot]}
    profile, direct = (
        load(report | {"precompiler-trace": dart.json("inventory.trace")}),
        dart.traced("inventory"),
    )
    for by in ("package", "type") if form == "object-type" else ("package",):
        assert own_bytes(profile, by) == own_bytes(direct, by)
    assert profile.deps().rows == direct.deps().rows
    assert profile.why("package:inventory").source == "trace"
    if form != "collapsed":
        ours, theirs = own_bytes(profile, "library"), own_bytes(direct, "library")
        assert ours == theirs


def test_the_map_restores_an_obfuscated_build(dart):
    names = dart.path("inventory-obf.map")
    profile = proflens.open(
        dart.path("inventory-obf.v8"), obfuscation_map=names, trace=dart.path("inventory.trace")
    )
    plain = dart.open("inventory.v8")
    assert profile.top().total == 525_712
    assert own_bytes(profile, "library").keys() <= own_bytes(plain, "library").keys()
    mine = [own_bytes(p.where("package:inventory"), "function").keys() for p in (profile, plain)]
    assert len(mine[0]) > 5 and mine[0] <= mine[1]
    assert {row.name: row.self for row in profile.deps().rows}["package:inventory"] > 0
    unharmed = proflens.open(dart.path("inventory.v8"), obfuscation_map=names)
    assert own_bytes(unharmed, "function") == own_bytes(plain, "function")

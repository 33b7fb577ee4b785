import contextlib
import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens.formats.dart.names import scrub
from support.dart import Snapshot, load, own_bytes, trace_of

A, B, CORE = "package:p/a.dart", "package:p/b.dart", "dart:core"


def example():
    """Strings of 1, 2, 4, 8 and 16 bytes, each used more widely than the one before."""
    s = Snapshot()
    texts = [s.add("String", f"text {size}", size) for size in (1, 2, 4, 8, 16)]
    cart, other, core = s.class_(A, "Cart", 32), s.class_(B, "::"), s.class_(CORE, "List")
    total = s.function(cart, "total", 100, *texts[:4])
    s.function(cart, "_add@123", 200, texts[1])
    s.function(other, "main", 400, texts[2], total)
    s.function(core, "add", 800, texts[3])
    data = s.add("ClosureData", "", parent_function_=total)
    s.add("Function", "<anonymous closure @77>", 1000, owner_=cart, data_=data)
    s.add("Code", "[Stub] Allocate Cart", 2000, owner_=cart)
    s.add("Code", "[Stub] (H1f) Throw", 4000, owner_=s.add("Null", "null"))
    s.add("Field", "count", 64, owner_=s.add("PatchClass", "", wrapped_class_=cart))
    s.link(0, texts[4], *range(6, len(s.nodes)))
    return s


TOTAL = 31 + 32 + 64 + 8500


def test_an_object_goes_to_the_common_ancestor_of_its_users():
    root = load(example().document(), strict=True).root
    assert {u.qualified_name: u.own_size for u in root.walk() if u.own_size} == {
        "@shared": 8,
        "@stubs::Throw": 4000,
        "@unknown": 16,
        "package:p": 4,
        f"{A}::Cart": 2 + 32,
        f"{A}::Cart.total": 100 + 1,
        f"{A}::Cart.total.<anonymous closure @77>": 1000,
        f"{A}::Cart._add": 200,
        f"{A}::Cart.Allocate Cart": 2000,
        f"{A}::Cart.count": 64,
        f"{B}::::.main": 400,
        f"{CORE}::List.add": 800,
    }


def test_units_can_be_looked_up_and_walked():
    root = load(example().document()).root
    total = root.lookup("package:p", A, "Cart", "total")
    assert (total.name, total.kind, total.own_size, total.total_size) == (
        "total",
        "function",
        101,
        1101,
    )
    assert total.parent.parent.parent.parent == root
    assert (root.name, root.parent, root.total_size) == ("@shared", None, TOTAL)
    assert list(root.children) == ["@stubs", "@unknown", "package:p", CORE]
    assert root.lookup("package:p", "nothing", "more") is None
    for unit in root.walk():
        assert unit.total_size == unit.own_size + sum(c.total_size for c in unit.children.values())


def test_rows_at_each_level():
    profile = load(example().document())
    rest = {CORE: 800, "@shared": 8, "@stubs": 4000, "@unknown": 16}
    assert own_bytes(profile, "package") == {"package:p": 3803, **rest}
    assert own_bytes(profile, "library") == {A: 3399, B: 400, "@other": 4, **rest}
    assert own_bytes(profile, "class") == {
        f"{A}::Cart": 3399,
        f"{B}::::": 400,
        f"{CORE}::List": 800,
        "@other": 4028,
    }
    assert own_bytes(profile, "method")["@other"] == 8 + 16 + 4 + 34 + 64
    assert own_bytes(profile, "type")["String"] == 31
    assert {row.name: row.total for row in profile.top(n=0).rows}[f"{A}::Cart.total"] == 1101
    for by, depth in (("package", 0), ("library", 1), ("class", 2), ("function", 4), ("type", 5)):
        rows = profile.tree(by=by, n=0).rows
        assert (sum(row.self for row in rows), max(row.depth for row in rows)) == (TOTAL, depth)


@pytest.mark.parametrize(
    ("pattern", "size"),
    [
        ("package:p", 3803),
        ("cart.total", 1101),
        ("::::.main", 400),
        ("P/*add", 200),
        ("null", 0),
        ("add[", 0),
        ("@shared", 8),
    ],
)
def test_where_matches_library_class_and_function(pattern, size):
    assert load(example().document()).where(pattern).top().total == size


@given(st.data())
def test_attribution_agrees_with_the_definition(data):
    s, paths = Snapshot(), {}
    for uri in (A, B, CORE):
        for name in "XY":
            owner = s.class_(uri, name)
            for function in "fg":
                path = (*(["package:p"] * (uri != CORE)), uri, name, function)
                paths[s.add("Function", function, owner_=owner)] = path
    objects = [s.add("Array", "", 1 << bit) for bit in range(8)]
    pairs = st.tuples(
        st.sampled_from([*paths, *objects, *objects]), st.sampled_from([*paths, *objects, *objects])
    )
    edges = data.draw(st.lists(pairs, max_size=25))
    for source, target in edges:
        s.link(source, target)
    users = {node: [] for node in objects}
    for start, path in paths.items():
        reached = [start]
        for node in reached:
            reached += {b for a, b in edges if a == node and b in users and b not in reached}
        for node in reached[1:]:
            users[node].append(path)
    root = load(s.document()).root
    for bit, node in enumerate(objects):
        common = [names[0] for names in zip(*users[node], strict=False)]
        while any(list(path[: len(common)]) != common for path in users[node]):
            common.pop()
        assert root.lookup(*(common if users[node] else ["@unknown"])).own_size >> bit & 1


@pytest.mark.parametrize(
    ("old", "new", "unknown"),
    [
        ("wrapped_class_", "newer_class_", 64),
        ('"PatchClass"', '"NewerClass"', 64),
        ('"Field"', '"Member"', 64),
        ('"Code"', '"MachineCode"', 1500 + 6000),
        ("owner_", "holder_", 1500 + 6000),
        ('"Library"', '"Module"', TOTAL - 4000 - 8 - 16),
        ("library_", "module_", TOTAL - 4000 - 8 - 16),
    ],
)
def test_a_newer_sdk_moves_bytes_to_unknown_and_says_so(old, new, unknown):
    profile = load(json.dumps(example().document()).replace(old, new).encode())
    assert profile.top().total == TOTAL
    assert own_bytes(profile, "package")["@unknown"] >= 16 + unknown
    assert [problem.code for problem in profile.problems] == ["unknown-owner"]


def test_closures_that_lose_their_function_are_reported():
    profile = load(json.dumps(example().document()).replace("ClosureData", "Other").encode())
    assert own_bytes(profile, "class")[f"{A}::Cart"] == 3399
    assert [problem.code for problem in profile.problems] == ["unknown-layout"]


def test_files_of_another_build_are_noticed():
    obfuscated = [{"l": "JO", "c": "Wi", "n": "Yo", "s": 1}]
    with pytest.raises(proflens.InputError, match="not this build's obfuscation map"):
        load(obfuscated, obfuscation_map=["parse", "JO"])
    with pytest.raises(proflens.InputError, match="it has no _Yo@1"):
        load([obfuscated[0] | {"n": "_Yo@1"}], obfuscation_map=[A, "JO", "_other@2", "_Yo@2"])
    assert "--obfuscation-map" in load(obfuscated, trace=TRACE).problems[0].message
    other = trace_of({"root": ["package:z/z.dart  main"]})
    assert "another build" in load(SIZES, trace=other).problems[0].message


def test_a_flutter_report_outlives_an_odd_trace_or_file_name():
    text = json.dumps({"precompiler-trace": {}} | FLUTTER).replace(" (Dart AOT)", "")
    profile = load(text.encode())
    assert [metric.total for metric in profile.info().metrics.values()] == [3, 7]
    assert [problem.code for problem in profile.problems] == ["trace"]


def test_owner_cycles_and_depth_are_guarded():
    s = Snapshot()
    s.add("Function", "f", 1, owner_=2)
    s.add("Function", "g", 2, owner_=1)
    profile = load(s.document())
    assert (own_bytes(profile, "package"), profile.problems[0].code) == (
        {"@unknown": 3},
        "owner-cycle",
    )
    for depth in range(300):
        s.add("Function", "f", 1, owner_=2 + depth)
    with pytest.raises(proflens.LimitError, match="UNIT_DEPTH"):
        load(s.document())


@pytest.mark.parametrize(
    ("key", "index", "value", "message"),
    [
        ("nodes", 5, 99, "type of node 1 is out of range"),
        ("nodes", 6, 10**30, "name of node 1 is out of range"),
        ("nodes", 8, 2**31, "size of node 1"),
        ("nodes", 8, -1, "whole numbers from 0 up"),
        ("nodes", 8, 1.5, "whole numbers from 0 up"),
        ("nodes", 9, 1, "claim"),
        ("edges", 0, 9, "type of edge 0"),
        ("edges", 2, 5000, "target of edge 0"),
        ("edges", 2, 6, "middle of a node"),
    ],
)
def test_a_bad_index_is_named(key, index, value, message):
    document = example().document()
    document[key][index] = value
    with pytest.raises(proflens.InputError, match=message):
        load(document)


SIZES = [
    {"l": A, "c": "Item", "n": "[Optimized] audit.<anonymous closure @931>", "s": 216},
    {"l": A, "c": "Item", "n": "[Optimized] new Item.parse", "s": 40},
    {"l": A, "c": "Item", "n": "[Optimized] [tear-off] Item.parse", "s": 8},
    {"l": "package:bare", "c": "", "n": "[Optimized] _go@12", "s": 4},
    {"n": "[Stub] Type Test Type: List<int>", "s": 180},
]
TREE = {"#size": 5, "#type": "library", "dart:x": {"#type": "library", "#e#": {"#size": 2}}}
FLUTTER = {
    "n": "Root",
    "type": "ios",
    "children": [
        {
            "n": "App (Dart AOT)",
            "value": 3,
            "children": [{"n": "dart:x/V", "children": [{"n": "~/", "value": 7}]}],
        }
    ],
}
TRACE = trace_of({"root": [f"{B}  main"], f"{B}  main": [f"{A} Cart", ".x", 7]})
DOCUMENTS = [example().document(), SIZES, TREE, FLUTTER, TRACE]


def test_instruction_sizes_keep_constructors_whole():
    profile = load(SIZES)
    assert list(profile.root.lookup("package:p", A, "Item").children) == [
        "audit",
        "new Item.parse",
        "[tear-off] Item.parse",
    ]
    assert own_bytes(profile, "package") == {"package:p": 264, "package:bare": 4, "@stubs": 180}
    collapsed = load(SIZES, collapse_anonymous_closures=True)
    assert own_bytes(collapsed, "function")[f"{A}::Item.audit.<anonymous closure>"] == 216


@pytest.mark.parametrize(
    ("raw", "clean"),
    [
        ("[Optimized] _tag@18249525", "_tag"),
        ("<anonymous closure @931>", "<anonymous closure @931>"),
        ("[tear-off] f@<20934>", "[tear-off] f@<20934>"),
        ("[Stub] (H3a) Type Test List<_A@12>", "Type Test List<_A>"),
    ],
)
def test_scrub(raw, clean):
    assert scrub(raw) == clean


def test_a_program_tree_is_written_as_it_was_read():
    written = io.BytesIO()
    load(TREE).export(written, "dart-tree")
    fixed = {name: {"#type": "library"} for name in ("@stubs", "@unknown")}
    assert json.loads(written.getvalue()) == TREE | fixed


def test_flutter_has_a_metric_for_each_measure():
    profile = load(FLUTTER)
    assert own_bytes(profile, None) == {"App (Dart AOT)": 3}
    assert own_bytes(profile, "function") == {"dart:x::V.~/": 7}
    with pytest.raises(proflens.QueryError, match="file_bytes cannot be grouped by 'package'"):
        profile.top("file_bytes", "package")


@pytest.mark.parametrize("document", DOCUMENTS)
def test_layout_does_not_matter_but_a_cut_does(document):
    text, expected = json.dumps(document), load(document)
    pretty = "\ufeff\r\n" + json.dumps(document, indent="\t").replace("\n", "\r\n")
    assert load(pretty.encode()).info().to_dict() == expected.info().to_dict()
    for cut in range(len(text)):
        with pytest.raises(proflens.InputError):
            load(text[:cut].encode())


def mangled(value, chance):
    """With one part of it replaced."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice([0, 1, 2, 5, 10, 15, -1, 2**63, 1.5, "", "C", "E", "/", None, [], {}])
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    copy[key] = mangled(copy[key], chance)
    return copy


@pytest.mark.parametrize("document", DOCUMENTS)
def test_mangled_reports_give_a_profile_that_adds_up_or_our_error(document):
    chance, loaded = random.Random(0), 0
    for _ in range(300):
        with contextlib.suppress(proflens.ProflensError):
            profile = load(mangled(document, chance))
            assert sum(own_bytes(profile, "package").values()) == profile.root.total_size
            loaded += 1
            assert profile.tree(n=0).to_text(80)
            assert (
                profile.objects().to_text(80)
                if profile.data.objects
                else profile.deps().to_text(80)
            )
            assert profile.why(A).rows
    assert loaded > 10


def test_deep_json_is_refused():
    with pytest.raises(proflens.InputError):
        load(b'{"#size":1,' + b'"a":{' * 100_000 + b"}" * 100_001)


def test_diff_ignores_offsets_and_the_build_folder():
    def build(folder, offset, size, *more):
        names = [f"main.<anonymous closure @{offset}>", f"main.local@<{offset}>"]
        files = [f"file://{folder}/{path}" for path in ("bin/app.dart", "tool/app.dart", *more)]
        return load(
            [
                {"l": file, "c": "", "n": n, "s": size + i}
                for i, file in enumerate(files)
                for n in names
            ]
        )

    old, new = build("/home/a/x", 1, 10), build("/ci", 22, 10, "bin/new.dart")
    for by in ("function", "class", "library", "package"):
        changed = [row for row in proflens.diff(old, new, by=by, n=0).rows if row.delta]
        assert sum(row.delta for row in changed) == 24
        assert all(
            row.name.startswith("file:///ci/bin/new.dart") and row.significant for row in changed
        )
    assert proflens.diff(old, new, exact_names=True).changed_rows == 4 + 6


def test_diff_merges_closures_before_it_attributes():
    def build(first, second):
        s = Snapshot()
        owner, text = s.class_(A, "C"), s.add("String", "", 9)
        data = s.add("ClosureData", "", parent_function_=s.function(owner, "f"))
        for offset in (first, second):
            s.add("Function", f"<anonymous closure @{offset}>", 0, text, data_=data)
        return load(s.document())

    assert proflens.diff(build(1, 1), build(5, 6)).changed_rows == 0


def test_unlike_reports_are_not_compared(shop):
    with pytest.raises(proflens.QueryError, match=r"every object.*machine code only"):
        proflens.diff(load(example().document()), load(SIZES))
    with pytest.raises(proflens.QueryError, match="heap profile cannot be compared with a size"):
        proflens.diff(shop, load(SIZES))


def test_a_map_restores_names_inside_their_decoration_and_in_the_trace():
    renamed = {A: "JO", "Item": "Wi", "parse": "Yo", "_n@5": "_KF@5", "size": "get", "main": "main"}
    names = ["new Wi.Yo", "get:get", "_KF@5.<anonymous closure @3>", "[Stub] Allocate Wi"]
    profile = load(
        [{"l": "JO", "c": "Wi", "n": name, "s": 1} for name in names],
        obfuscation_map=[name for pair in renamed.items() for name in pair],
        trace=trace_of({"root": [f"{A} Wi new Wi.Yo"]}),
    )
    real = ["new Item.parse", "get:size", "_n.<anonymous closure @3>", "Allocate Item"]
    assert own_bytes(profile, "function") == {f"{A}::Item.{name}": 1 for name in real}
    assert profile.why("new Item.parse").rows[-1].self == 1
    with pytest.raises(proflens.InputError, match="left over"):
        load(SIZES, obfuscation_map=["a"])


def test_the_largest_objects_come_with_their_owners():
    profile = load(example().document())
    rows = profile.where("@unknown").objects().rows + profile.where("@shared").objects().rows
    assert [(row.name, row.type, row.self, row.owner) for row in rows] == [
        ("text 16", "String", 16, "@unknown"),
        ("text 8", "String", 8, "@shared"),
    ]
    assert profile.objects(sort="total", n=1).rows[0].retained == TOTAL


def test_every_command_says_what_it_cannot_do(shop):
    sizes, heap = load(SIZES), proflens.open(shop)
    for ask, message in [
        (sizes.timeline, "no times"),
        (sizes.leaks, "how long memory lived"),
        (sizes.deps, "add --trace"),
        (sizes.objects, "needs a snapshot profile"),
        (lambda: sizes.why(A), "add --trace"),
        (lambda: sizes.top(by="type"), "use function, class, library, package"),
        (lambda: sizes.where(size=1).top(), "its filters are"),
        (heap.deps, "needs a size report"),
        (lambda: heap.root, "no program tree"),
        (lambda: heap.export(io.BytesIO(), "dart-tree"), "heap profile cannot"),
        (lambda: sizes.export(io.BytesIO(), "png"), "use .*dart-tree"),
        (lambda: proflens.open(shop, collapse_anonymous_closures=True), "makes no sense"),
    ]:
        with pytest.raises(proflens.QueryError, match=message):
            ask()


def test_the_command_line(run, tmp_path):
    report, trace, tree = (tmp_path / name for name in ("report", "trace", "tree"))
    report.write_text(json.dumps(example().document()))
    trace.write_text(json.dumps(TRACE))
    peer_flags = ["-b", "package", "-w", "package:p", "-t", trace, "--collapse-anonymous-closures"]
    assert json.loads(run("top", report, *peer_flags, "--json").stdout)["total"] == 3803
    (row,) = json.loads(run("deps", report, "--precompiler-trace", trace, "--json").stdout)["rows"]
    assert [row[key] for key in ("name", "dominator", "self", "retained")] == [
        "package:p",
        "@shared",
        3803,
        3803,
    ]
    for arguments in (
        ["why", report, "Cart"],
        ["objects", report],
        ["deps", report, "--dynamic-calls"],
    ):
        for form in ([], ["--csv"], ["--markdown"]):
            assert run(*arguments, "--trace", trace, *form).stdout
    run("export", report, "--to", "dart-tree", "-o", tree)
    assert json.loads(run("top", tree, "--json").stdout)["total"] == TOTAL
    for target in (report, trace):
        assert (
            "is an input"
            in run(
                "export", report, "-t", trace, "--to", "dart-tree", "-o", target, status=2
            ).stderr
        )
    assert sorted(tmp_path.iterdir()) == [report, trace, tree]
    assert f"{tree}: not a precompiler trace" in run("deps", report, "-t", tree, status=2).stderr


def test_two_obfuscated_builds_need_two_maps(run, tmp_path):
    for name in ("JO", "XY"):
        (tmp_path / name).write_text(json.dumps([{"l": "QQ", "c": name, "n": "f", "s": 1}]))
        (tmp_path / f"{name}.map").write_text(json.dumps([A, "QQ", "Item", name]))
    reports, maps = (
        [tmp_path / "JO", tmp_path / "XY"],
        [f"--obfuscation-map={tmp_path / name}.map" for name in ("JO", "XY")],
    )
    assert "twice" in run("diff", *reports, maps[0], status=2).stderr
    assert "No row changed" in run("diff", *reports, *maps).stdout

import json

import proflens
from support.json_formats import by_name, cpu_profile, load, own, problem_counts


def test_the_corpus(corpus):
    expected = json.loads((corpus / "interchange" / "node_cpu.expected.json").read_text())
    profile = proflens.open(corpus / "interchange" / "node_cpu.cpuprofile")
    counted, timed = (
        profile.top(by="name", n=10),
        profile.where(ignore="(idle)").top("time", "name", n=10),
    )
    assert [[row.name, row.self] for row in counted.rows] == expected["top_self_samples"]
    assert [[row.name, row.self / 1000] for row in timed.rows] == expected["top_self"]
    assert (counted.total, timed.total) == (expected["samples"], expected["total"] * 1000)
    assert "(root)" not in by_name(profile) and not profile.problems


def test_places_count_from_one():
    document = cpu_profile(["a"], [1])
    frame = {"functionName": "", "url": "file:///app/a.js", "lineNumber": 0, "columnNumber": 4}
    document["nodes"][1]["callFrame"] = frame
    (row,) = load(document).top().rows
    assert (row.name, row.file, row.line, row.column) == ("(anonymous)", "/app/a.js", 1, 5)


def test_a_sample_lasts_until_the_next_in_time():
    profile = load(cpu_profile(["a", "b", "c", "d"], [5, 10, -3, 20]))
    assert own(profile, "time") == {"a": 7000, "c": 3000, "b": 17_000}
    assert own(profile.where(from_="12us", until="16us")) == {"b": 1, "c": 1}


def test_parents_in_place_of_children_and_any_ids():
    document = cpu_profile(["ab", "ac", "ab"], [1, 1, 1])
    expected = by_name(load(document))
    nodes = document["nodes"]
    for node in nodes:
        for child in node.pop("children"):
            nodes[child - 1]["parent"] = node["id"] * 1000
        node["id"] *= 1000
    samples = [sample * 1000 for sample in document["samples"]]
    assert by_name(load({"nodes": nodes[::-1], "samples": samples})) == expected


def test_hit_counts_share_the_time():
    nodes = cpu_profile(["ab"], [1])["nodes"]
    nodes[1]["hitCount"], nodes[2]["hitCount"] = 1, 3
    profile = load({"nodes": nodes, "startTime": 100, "endTime": 500})
    assert by_name(profile) == {"a": (1, 4), "b": (3, 3)}
    assert own(profile, "time") == {"a": 100_000, "b": 300_000}


def test_cycles_and_unknown_nodes():
    document = cpu_profile(["abc", "a", "a"], [1, 1, 1])
    document["nodes"][2]["children"].append(2)
    document["samples"][2] = 99
    profile = load(document)
    assert own(profile) == {"c": 1, "a": 1, "(no stack)": 1}
    assert problem_counts(profile) == {"damaged": 2, "unknown-location": 1}


def test_a_cut_keeps_the_samples_and_the_whole_times():
    data = json.dumps(cpu_profile(["a", "b", "c"], [1, 20, 300])).encode()
    profile = load(data[: data.index(b"300") + 2])
    assert own(profile) == {"a": 1, "b": 1, "c": 1} and own(profile, "time") == {"a": 20_000}
    assert problem_counts(profile) == {"truncated": 1, "no-weight": 1}


def test_a_very_deep_stack():
    nodes = [{"id": n, "parent": n - 1, "callFrame": {"functionName": "f"}} for n in range(100_000)]
    assert by_name(load({"nodes": nodes, "samples": [99_999]})) == {"f": (1, 1)}

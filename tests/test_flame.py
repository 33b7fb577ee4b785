import dataclasses
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_tree import expected_totals, folded

import proflens
from proflens.analysis.flame import FlameOptions, flame
from proflens.analysis.flame_growth import BESIDE, DEEPER, Detail
from proflens.analysis.grouping import Key
from proflens.analysis.selection import Selection
from proflens.model.tables import Source
from support.heaps import BLOCKS, Block, heap
from support.sampled import sampled

WHOLE = Detail(share=0)


def zoomed_keys(tree):
    keys, node = (), tree.zoomed
    while node:
        keys, node = (tree.key.item(node), *keys), tree.parent.item(node)
    return keys


def grown(profile, old=None, metric="samples", by=None, detail=WHOLE, **options):
    new, old = (p and Selection(p.data, p.query.measuring(metric, by)) for p in (profile, old))
    tree = flame(new, FlameOptions(detail=detail, **options), old)
    for side in (tree, tree.baseline or tree):
        below = np.bincount(tree.parent[1:], side.total[1:], len(tree))
        assert side.self + below == pytest.approx(side.total)
    assert np.all(np.diff(tree.parent) >= 0) and np.all(tree.parent[1:] < np.arange(1, len(tree)))
    return tree


def by_path(tree, column=None):
    paths = [()]
    for node in range(1, len(tree)):
        paths.append((*paths[tree.parent[node]], tree.key_of(node).name))
    assert len(set(paths)) == len(paths)
    values = (tree.total if column is None else column).tolist()
    return {path: value for path, value in zip(paths, values, strict=True) if path and value}


def paths_of(invert=False, collapse=False, mine=False, by_heap=False):
    def path_of(block):
        names = [name for name in block.names if not (mine and "Stdlib" in name)] or ["(no stack)"]
        names = (folded(names) if collapse else names)[:: -1 if invert else 1]
        return [("minor", "major", "external")[block.heap]] * by_heap + names

    return path_of


SHAPES = st.tuples(*[st.booleans()] * 4)


@given(BLOCKS, SHAPES)
def test_each_query_of_one_loaded_profile(blocks, shape):
    invert, collapse, mine, by_heap = shape
    profile = heap(*blocks).where(mine=mine)
    options = {"by": "heap" if by_heap else None, "invert": invert, "collapse_recursion": collapse}
    # The first queries leave an inverted outline partly sorted.
    grown(profile, detail=Detail(share=0.3), **options)
    for view, chosen in (
        (profile.where(focus="A.b"), [b for b in blocks if "A.b" in b.names]),
        (profile, blocks),
        (profile.where(ignore="A.a"), [b for b in blocks if "A.a" not in b.names]),
    ):
        assert by_path(grown(view, **options)) == expected_totals(chosen, paths_of(*shape))


@given(BLOCKS, st.booleans(), st.sampled_from([0.001, 0.1, 0.3]), st.integers(1, 6))
def test_what_is_cut_is_merged(blocks, invert, share, depth):
    whole = expected_totals(blocks, paths_of(invert))
    least = share * sum(block.samples for block in blocks)
    expected = {path: n for path, n in whole.items() if n >= least and len(path) <= depth}
    for parent in [(), *expected]:
        if rest := [n for p, n in whole.items() if p[:-1] == parent and p not in expected]:
            why = "deeper" if len(parent) == depth else "smaller"
            expected[*parent, f"({len(rest)} {why})"] = sum(rest)
    tree = grown(heap(*blocks), invert=invert, detail=Detail(share, depth=depth))
    assert by_path(tree) == expected


@given(BLOCKS, st.booleans(), st.integers(2, 12))
def test_the_cap_on_nodes(blocks, invert, nodes):
    tree = grown(heap(*blocks), invert=invert, detail=Detail(0, nodes))
    assert len(tree) <= nodes and tree.total[0] == sum(block.samples for block in blocks)


@given(BLOCKS, BLOCKS, SHAPES)
def test_two_runs_are_aligned_by_path(before, after, shape):
    invert, collapse, mine, by_heap = shape
    old, new = (heap(*blocks).where(mine=mine) for blocks in (before, after))
    by = "heap" if by_heap else None
    tree = grown(new, old, by=by, invert=invert, collapse_recursion=collapse)
    assert by_path(tree) == expected_totals(after, paths_of(*shape))
    assert by_path(tree, tree.baseline.total) == expected_totals(before, paths_of(*shape))


def test_a_zoom_cuts_against_its_own_node():
    profile = sampled({"main big": 9000, "main small a": 7, "main small b": 2, "other": 5})
    detail = Detail(share=0.25)
    assert ("main", "small") not in by_path(grown(profile, detail=detail))
    tree = grown(profile, detail=detail, zoom=[Key("main"), Key("small")])
    assert by_path(tree) == {
        ("main",): 9009,
        ("(1 more)",): 5,
        ("main", "small"): 9,
        ("main", "(1 more)"): 9000,
        ("main", "small", "a"): 7,
        ("main", "small", "(1 smaller)"): 2,
    }
    assert tree.key_of(tree.zoomed).name == "small" and list(tree.key).count(BESIDE) == 2
    handle = zoomed_keys(tree)
    filtered = grown(profile.where(ignore="re:^a$"), detail=detail, zoom=handle)
    assert zoomed_keys(filtered) == handle and filtered.total[filtered.zoomed] == 2
    gone = grown(profile.where(ignore="small"), zoom=handle)
    assert gone.key_of(gone.zoomed).name == "main"


@pytest.mark.parametrize("invert", [False, True])
def test_a_very_deep_stack(invert):
    profile = sampled({"f g " * 50_000: 3})
    tree = grown(profile, invert=invert, detail=Detail(depth=40))
    assert len(tree) == 42 and tree.key[-1] == DEEPER and set(tree.total) == {3}


def test_thin_towers_end_early():
    profile = sampled({"wide " * 6: 99, "thin " * 30: 1})
    tree = grown(profile, detail=Detail(0, thin_share=0.05, thin_depth=4))
    assert max(map(len, by_path(tree))) == 7


def test_tiers_are_those_of_own_samples():
    profile = sampled({("main", "0"): 2, ("main f", "0"): 1, ("main f", "2"): 3})
    tree = grown(profile)
    assert by_path(tree, tree.tiers["0"]) == {("main",): 1, ("main", "f"): 0.25}
    assert by_path(tree, tree.tiers["2"]) == {("main", "f"): 0.75}
    inverted = grown(profile, invert=True)
    assert by_path(inverted, inverted.tiers["0"]) == {("main",): 1, ("f",): 0.25}
    assert list(grown(profile.where(hide="f")).tiers) == ["0"]


def test_only_changes_beyond_noise_are_significant():
    old = sampled({"main same": 1000, "main less": 1000, "main gone": 200})
    new = sampled({"main same": 1030, "main less": 500, "main new": 700})
    tree = grown(new, old)
    assert set(by_path(tree, tree.baseline.significant)) == {
        ("main", name) for name in ("less", "gone", "new")
    }


def test_sources_are_cut_in_one_scale():
    data = sampled({"many": 50, "slow": 1}).data
    events = dataclasses.replace(data.events, source=np.array([0, 1], np.int32))
    sources = Source("a", 1), Source("b", 1000)
    profile = proflens.Profile(dataclasses.replace(data, events=events, sources=sources))
    detail = Detail(share=0.1)
    assert by_path(grown(profile, None, "time", detail=detail)) == {
        ("slow",): 1000,
        ("(1 smaller)",): 50,
    }
    assert by_path(grown(profile, detail=detail)) == {("many",): 50, ("(1 smaller)",): 1}


def test_moved_lines_are_no_change():
    old, new = (heap(Block([f"A.a:{1 + by}", f"A.b:{5 + by}"], 3)) for by in (0, 4))
    tree = grown(new, old, by="line")
    assert tree.total.tolist() == tree.baseline.total.tolist() == [3, 3, 3]


def test_zones_are_compared_per_frame_as_diff_does(corpus):
    old, new = (proflens.open(corpus / "tharsis" / f"{n}.tharsis") for n in ("before", "after"))
    tree, diff = grown(new, old, "time"), proflens.diff(old, new, n=0)
    assert tree.baseline.frames == (diff.old_frames, diff.new_frames)
    names = [tree.key_of(node).name for node in range(len(tree))]
    rows = [row for row in diff.rows if Counter(names)[row.name] == 1]
    assert any(row.total_significant for row in rows)
    for row in rows:
        node = names.index(row.name)
        change = tree.total[node] - tree.baseline.total[node]
        assert change == pytest.approx(row.total_normalised_delta)
        assert tree.baseline.significant[node] == row.total_significant

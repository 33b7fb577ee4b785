from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from support.heaps import BLOCKS, Block, heap


def totals_by_path(tree):
    paths = []
    for row in tree.rows:
        paths.append((*(() if row.parent is None else paths[row.parent]), row.name))
        assert row.depth == len(paths[-1]) - 1
    assert len(set(paths)) == len(paths)
    return {path: row.total for path, row in zip(paths, tree.rows, strict=True)}


def expected_totals(blocks, path_of):
    totals = Counter()
    for block in blocks:
        path = path_of(block)
        for length in range(len(path)):
            totals[tuple(path[: length + 1])] += block.samples
    return dict(totals)


def folded(names):
    path = []
    for name in names:
        path = path[: path.index(name) + 1] if name in path else [*path, name]
    return path


@given(BLOCKS, st.booleans(), st.booleans(), st.booleans(), st.booleans())
def test_the_whole_tree(blocks, invert, collapse, mine, by_heap):
    def path_of(block):
        names = [name for name in block.names if not (mine and "Stdlib" in name)] or ["(no stack)"]
        names = (folded(names) if collapse else names)[:: -1 if invert else 1]
        return [("minor", "major", "external")[block.heap]] * by_heap + names

    profile = heap(*blocks).where(mine=mine)
    by = "heap" if by_heap else None
    tree = profile.tree("samples", by, invert=invert, collapse_recursion=collapse, n=0)
    assert totals_by_path(tree) == expected_totals(blocks, path_of)
    assert tree.complete
    assert sum(row.self for row in tree.rows) == tree.total == sum(b.samples for b in blocks)


@given(BLOCKS)
def test_callers_and_callees_meet_at_the_outermost_call(blocks):
    blocks = [*blocks, Block("A.b")]
    profile, through = heap(*blocks), [block for block in blocks if "A.b" in block.names]
    callers = expected_totals(through, lambda b: b.names[b.names.index("A.b") :: -1])
    callees = expected_totals(through, lambda b: b.names[b.names.index("A.b") :])
    assert totals_by_path(profile.tree("samples", callers="A.b", n=0)) == callers
    assert totals_by_path(profile.tree("samples", callees="A.b", n=0)) == callees


@given(BLOCKS, st.booleans(), st.integers(0, 8), st.integers(0, 3), st.sampled_from([0, 10]))
def test_a_cut_tree_has_the_heaviest_rows_of_the_whole(blocks, invert, rows, depth, percent):
    whole = expected_totals(blocks, lambda b: (b.names or ["(no stack)"])[:: -1 if invert else 1])
    tree = heap(*blocks).tree(
        "samples", invert=invert, n=rows, depth=depth, min_share=f"{percent}%"
    )
    shown = totals_by_path(tree)
    allowed = [
        total
        for path, total in whole.items()
        if len(path) <= (depth or 99) and total >= percent / 100 * tree.total
    ]
    assert shown.items() <= whole.items()
    assert sorted(shown.values(), reverse=True) == sorted(allowed, reverse=True)[: rows or None]
    assert tree.complete == (shown == whole)


def test_children_are_listed_by_cost_and_then_by_name():
    profile = heap(Block("M.m A.z"), Block("M.m A.y"), Block("M.m B.b B.c", 2))
    assert [row.name for row in profile.tree().rows] == ["M.m", "B.b", "B.c", "A.y", "A.z"]


def test_a_function_is_named_exactly_or_by_a_unique_pattern():
    profile = heap(Block("A.go A.go_on"))
    assert profile.tree(callers="A.go").function == "A.go"
    assert profile.tree(callers="_ON").function == "A.go_on"
    with pytest.raises(proflens.QueryError, match=r"name one of A\.go, A\.go_on"):
        profile.tree(callers="go")
    with pytest.raises(proflens.QueryError, match="no function matches"):
        profile.tree(callees="stop")


def test_a_stack_100_000_deep_is_drawn_and_serialised():
    profile = proflens.open(Path(__file__).parent / "data/deep.ctf")
    tree = profile.tree("samples", n=0)
    assert max(row.depth for row in tree.rows) + 1 == 100_403
    assert len(tree.to_json()) > 100_403
    assert max(map(len, profile.tree(n=3000).to_text(80).splitlines())) <= 80

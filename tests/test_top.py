import csv
import dataclasses
import io
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import proflens
from proflens.model.tables import Source
from support.heaps import BLOCKS, RATE, SAMPLE_BYTES, Block, heap, own_samples
from support.profiles import read

KEYS = {
    "function": lambda name, file, line: (name, file, None),
    "line": lambda name, file, line: (name, file, line),
    "name": lambda name, file, line: (name, None, None),
    "file": lambda name, file, line: (file, None, None),
    "module": lambda name, file, line: (name.split(".")[0], None, None),
}


@given(BLOCKS, st.sampled_from(list(KEYS)), st.sampled_from([None, 1, 5, 7]))
def test_own_and_inclusive_costs(blocks, by, hidden_line):
    own, total = Counter(), Counter()
    for block in blocks:
        keys = [KEYS[by](*frame[:3]) for frame in block.frames if frame[2] != hidden_line]
        keys = keys or [("(no stack)", None, None)]
        own[keys[-1]] += block.samples
        total.update(dict.fromkeys(keys, block.samples))
    profile = heap(*blocks).where(hide=hidden_line and f"*:{hidden_line}")
    rows = profile.top("samples", by, n=0).rows
    assert {row[:3]: (row.self, row.total) for row in rows} == {
        k: (own[k], total[k]) for k in total
    }


def test_rows_are_cut_after_sorting_with_ties_by_name():
    profile = heap(Block("Z.z A.b"), Block("Z.z A.a"), Block("Z.z A.c", 2), Block("Z.z A.B"))
    top = profile.top("samples", n=3)
    assert [row.name for row in top.rows] == ["A.c", "A.B", "A.a"]
    assert (top.total, top.rest) == (5, (2, 1))
    assert profile.top(sort="total", n=1).rows[0].name == "Z.z"


def test_namesakes_stay_apart_unless_grouped_by_name():
    profile = heap(Block([("f", "a.ml", 1, 0, 0)]), Block([("f", "b.ml", 1, 0, 0)]))
    assert [row.file for row in profile.top(by="method").rows] == ["a.ml", "b.ml"]
    assert own_samples(profile, by="name") == {"f": 2}


def test_promotion_does_not_move_a_block_to_another_heap():
    profile = heap(Block("A.a", promoted=1), Block("A.a", 2, heap=1), Block("A.a", 4, heap=2))
    assert own_samples(profile, by="heap") == {"minor": 1, "major": 2, "external": 4}
    assert own_samples(profile, by="process") == {"pid 4242": 7}


def test_the_error_is_that_of_a_binomial_count():
    (row,) = heap(Block("A.a", samples=400)).top().rows
    assert row.self_error == pytest.approx(math.sqrt(400 * (1 - RATE)) * SAMPLE_BYTES)
    assert heap(Block("A.a", samples=3), rate=1.0).top().error == 0


def test_each_source_keeps_its_own_scale():
    data = heap(
        Block("A.a", 4, born=0, died=1), Block("A.a", 1, born=2), Block("A.b", 3, born=0, died=1)
    ).data
    data = dataclasses.replace(
        data,
        sources=(Source("fine", 10.0, 0.5), Source("coarse", 100.0, 0.5)),
        events=dataclasses.replace(data.events, source=np.array([0, 0, 1], np.int32)),
    )
    profile = proflens.Profile(data)
    first = profile.top().rows[0]
    assert (first.name, first.self) == ("A.a", 4 * 10 + 100)
    assert first.self_error == pytest.approx(math.sqrt((4 * 10**2 + 100**2) / 2))
    # Seven fine samples are fewer bytes than one coarse one.
    assert profile.top("peak").total == profile.timeline().peak == 100
    assert [row.total for row in profile.tree(invert=True).rows] == [140, 30]


def test_the_csv_of_zones_has_durations_only_if_the_file_kept_them():
    game = proflens.open(Path(__file__).parent.parent / "examples" / "game_threads.despiker.zst")
    merged = proflens.merge([game])
    merged.export(parquet := io.BytesIO(), "parquet")
    for profile, columns in ((game, 14), (merged, 8), (read(parquet.getvalue()), 8)):
        table = csv.reader(io.StringIO(profile.top().to_csv()))
        assert set(map(len, table)) == {columns}

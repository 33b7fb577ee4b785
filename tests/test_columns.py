"""The whole-column helpers give what a plain loop over the rows does."""

import numpy as np
import regex
from hypothesis import example, given
from hypothesis import strategies as st

from proflens.analysis.keys import Key, Keys
from proflens.analysis.matching import match_texts
from proflens.analysis.rank import largest
from proflens.model.arrays import number_rows
from proflens.model.patterns import Pattern, exactly
from proflens.model.tables import Category

TEXTS = st.lists(st.text("abé\ud800", max_size=2), max_size=40)
KEYS = st.builds(
    Key,
    st.sampled_from(["", "a", "b", "B", "é"]),
    st.sampled_from([None, "x", "y"]),
    st.sampled_from([None, 1, 2]),
    st.sampled_from([None, 7]),
)
VALUES = {
    np.bool_: [False, True],
    np.int8: [-128, 0, 127],
    np.int32: [-(2**31), -1, 0, 2**31 - 1],
    np.int64: [-(2**63), -(2**62), -1, 0, 2**57, 2**62, 2**63 - 1],
    np.uint64: [0, 1, 2**64 - 1],
    np.float64: [-0.5, 0.25, 0.5],
}


@given(st.data(), st.lists(st.sampled_from([*VALUES]), min_size=1, max_size=4), st.integers(0, 20))
def test_rows_are_numbered_in_sorted_order(data, kinds, count):
    columns = []
    for kind in kinds:
        some = data.draw(st.lists(st.sampled_from(VALUES[kind]), min_size=1, max_size=3))
        columns.append(data.draw(st.lists(st.sampled_from(some), min_size=count, max_size=count)))
    rows = list(zip(*columns, strict=True))
    distinct = sorted(set(rows))
    numbers, examples = number_rows(*map(np.array, columns, kinds))
    assert numbers.tolist() == [distinct.index(row) for row in rows]
    assert examples.tolist() == [rows.index(row) for row in distinct]


@given(TEXTS, TEXTS)
def test_texts_are_numbered_as_they_are_first_met(first, second):
    joined = Category.joined([Category.of(first), Category.of(iter(second))])
    assert joined.texts() == first + second and joined.names == [*dict.fromkeys(first + second)]
    half = joined.take(np.arange(len(first), len(joined.codes))).compact()
    assert half.texts() == second and sorted(half.names) == sorted(set(second))


@given(st.lists(st.tuples(st.integers(0, 2), KEYS), max_size=30), st.integers(0, 12))
def test_ties_among_the_largest_go_by_key(rows, limit):
    values, keys = np.array([value for value, _ in rows]), Keys.of(key for _, key in rows)
    order = sorted(range(len(rows)), key=lambda row: (-rows[row][0], rows[row][1].order()))
    expected = [(row, rows[row][1]) for row in order[: limit or None]]
    assert largest(values, np.arange(len(rows)), keys, limit) == expected


NAMES = st.text("aIi\u0131İ\u017fSßk\u212a.$\\d\n", min_size=1, max_size=3)


@given(NAMES, st.lists(NAMES, max_size=30))
@example("Sik", ["\u017fİ\u212a", "s\u0131k", "sik\n"])
@example("a\\d", ["a\\d", "a1", "ad"])
def test_a_regular_expression_that_only_spells_a_name_misses_none(name, others):
    texts = [name, name.upper(), *others]
    for pattern in (exactly(name), r"re:^a\d$", r"re:a\.", "re:k$"):
        expected = [bool(regex.search(pattern[3:], text, regex.IGNORECASE)) for text in texts]
        assert match_texts(texts, [Pattern(pattern)]).tolist() == expected

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import proflens
from proflens.analysis.recent import Recent
from proflens.cli.options import parse_series
from proflens.formats.series_file import parse_series_file, usable_name

# As version 1 was first written. It must open in every release.
VERSION_1 = """\
{
  "version": 1,
  "series": [
    {"name": "cache", "filters": {"focus": ["render_page"]}, "colour": "#0072b2"},
    {"name": "small, old", "filters": {"size": "..1KiB", "promoted": true}}
  ],
  "charts": [{"name": "Shares", "mode": "percent", "hidden": ["(other)"]}]
}
"""
AS_OPTIONS = [
    *("--series", "cache: --focus render_page"),
    *("--series", "small, old: --size ..1KiB --promoted"),
]


@pytest.fixture(scope="module")
def profile(shop):
    return proflens.open(shop)


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "shop.series.json"
    path.write_text(VERSION_1)
    return path


def test_a_file_gives_what_the_options_give(run, shop, saved, profile):
    expected = json.loads(run("timeline", shop, "--json", *AS_OPTIONS).stdout)
    assert json.loads(run("timeline", shop, "--json", "--series-file", saved).stdout) == expected
    assert json.loads(profile.timeline(series_file=saved).to_json()) == expected


def test_further_series_follow_those_of_the_file(profile, saved):
    both = profile.timeline(series={"rest": {"size": "0.."}}, series_file=saved)
    assert [each.name for each in both.series] == ["cache", "small, old", "rest", "(other)"]
    with pytest.raises(proflens.QueryError, match="already has a series 'cache'"):
        profile.timeline(series={"cache": {"size": "0.."}}, series_file=saved)


def test_line_ends_and_a_byte_order_mark_change_nothing():
    clean = parse_series_file(VERSION_1.encode(), "a")
    assert parse_series_file(VERSION_1.replace("\n", "\r\n").encode("utf-8-sig"), "a") == clean
    assert parse_series_file(clean.to_text().encode(), "a") == clean


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ('"version": 1', '"version": 2, "more": 1', "has version 2"),
        ('"version": 1,', "", "version"),
        ('"charts"', '"graphs"', "graphs"),
        ('"colour"', '"color"', "color"),
        ("#0072b2", "url(x)", "colour"),
        ('"focus"', '"fokus"', "series 'cache': there is no filter 'fokus'"),
        ('"..1KiB"', '"..1K"', "series 'small, old': --size"),
        ('"..1KiB"', '["1", "2"]', "the value of 'size'"),
        ('["render_page"]', "[]", "needs a filter"),
        ("small, old", "cache", "'cache' is taken"),
        ("small, old", "a: --b", "hold an option"),
        ('["(other)"]', '["gone"]', "hides 'gone'"),
        ("percent", "pie", "pie"),
        ("]\n}", "", "truncated"),
    ],
)
def test_a_mistake_is_named(old, new, named):
    with pytest.raises(proflens.QueryError, match=rf"cannot use a\.json .*{named}"):
        parse_series_file(VERSION_1.replace(old, new).encode(), "a.json")


def test_a_file_of_another_sort_is_refused(profile, shop, tmp_path):
    for path in (shop, tmp_path, tmp_path / "none"):
        with pytest.raises(proflens.QueryError, match="cannot"):
            profile.timeline(series_file=path)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text("a:=- \n'", min_size=1, max_size=6).filter(str.strip))
def test_a_usable_name_survives_the_command_line(text):
    assert list(parse_series([f"{usable_name(text)}: --mine"])) == [usable_name(text)]


def test_remembered_series_follow_the_settings_and_the_order(shop, profile):
    a, b = {"a": {"where": "shop.ml"}}, {"b": {"size": "1KiB.."}}
    for filters, series in [({}, a | b), ({"mine": True}, a | b), ({}, b | a), ({}, a | b)]:
        fresh = proflens.open(shop).where(**filters).timeline(series=series)
        assert profile.where(**filters).timeline(series=series).series == fresh.series


def test_only_the_last_used_are_kept(profile):
    recent, computed = Recent("letters", 2), []
    for key in "abacab":
        recent.get(profile.data, key, lambda key=key: computed.append(key) or key)
    assert computed == [*"abcb"]

from datetime import timedelta

import pytest

from proflens import QueryError
from proflens.model.amounts import (
    Range,
    Share,
    parse_duration,
    parse_moment,
    parse_range,
    parse_size,
)
from proflens.model.patterns import parse_pattern, parse_sequence


@pytest.mark.parametrize(
    ("text", "nanoseconds"),
    [
        ("1.5s", 1_500_000_000),
        (" 200 ms ", 200_000_000),
        ("0.1S", 100_000_000),
        (".5us", 500),
        ("3µs", 3000),
        ("2 minutes", 120 * 10**9),
        ("1e-3s", 10**6),
        ("1_000ns", 1000),
        ("0", 0),
        (7, 7),
        (timedelta(milliseconds=3), 3_000_000),
    ],
)
def test_durations(text, nanoseconds):
    assert parse_duration(text) == nanoseconds


@pytest.mark.parametrize(
    ("text", "size"),
    [("4KiB", 4096), ("10MB", 10**7), ("1.5 gib", 3 << 29), ("64", 64), ("8 bytes", 8), (9, 9)],
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    ("parse", "text", "message"),
    [
        (parse_duration, "2", "needs a unit"),
        (parse_duration, 1.5, "needs a unit"),
        (parse_duration, "1,5s", "comma is ambiguous"),
        (parse_duration, "-1s", "not a time"),
        (parse_duration, "4KiB", "not a time"),
        (parse_duration, "9" * 5000 + "s", "not a time"),
        (parse_size, "4k", "ambiguous"),
        (parse_size, "1s", "not a size"),
        (parse_moment, "150%", "not a share"),
        (parse_pattern, "", "expected a pattern"),
        (parse_pattern, "re:(", "not a regular expression"),
        (parse_pattern, "a.ml:9-3", "backwards"),
        (parse_sequence, "...", "from 1 to 32"),
        (lambda text: parse_range(text, parse_size), "9..3", "empty"),
    ],
)
def test_mistakes_are_named(parse, text, message):
    with pytest.raises(QueryError, match=message):
        parse(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1ns..2ns", Range(1, 2)),
        ("1.5us .. 50%", Range(1500, Share(0.5))),
        ("peak..", Range("peak", None)),
        ("..end", Range(None, "end")),
        (">5ns", Range(5, None, includes_low=False)),
        ("<= 5ns", Range(None, 5, includes_high=True)),
        ("5ns", Range(5, 5, includes_high=True)),
        ((None, 7), Range(None, 7)),
    ],
)
def test_ranges(text, expected):
    assert parse_range(text, parse_moment) == expected


@pytest.mark.parametrize(
    ("pattern", "text", "matches"),
    [
        ("list", "Stdlib__List.map", True),
        ("Std*map", "Stdlib__List.map", True),
        ("map*Std", "Stdlib__List.map", False),
        ("t.m", "tam", False),
        ("(^)", "Stdlib.(^)", True),
        ("GRÖSSE", "Größe", True),
        ("re:^a|z$", "Abc", True),
        ("re:^a$", "ab", False),
        ("re:^(?!std)(\\w)\\1", "ÖÖl", True),
        ("re:" + "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}" * 2, "a", False),
        ("*a" * 40 + "b", "a" * 5000, False),
    ],
)
def test_patterns(pattern, text, matches):
    assert bool(parse_pattern(pattern).matcher()(text)) == matches

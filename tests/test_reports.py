import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import proflens
from proflens.report import units
from support.heaps import Block, heap, write
from support.profiles import read

NAMES = [
    "<script>alert(1)</script>",
    "\x1b]0;title\x07\x1b[2J\x9b",
    "two\nlines\r",
    "a|b `c` *d* [e](http://f) &amp; \\",
    "=cmd|' /C calc'!A0",
    "名前" * 40,
    "\u202egnp.exe",
]


def every_result(profile):
    return [
        profile.info(),
        profile.top(by="line"),
        profile.tree(),
        profile.timeline(by="function", n=0),
        profile.leaks(),
        proflens.diff(profile, profile.where(until=1)),
    ]


@pytest.fixture(scope="module")
def hostile():
    stacks = [["A.main", (name, f"{name}.ml", 1, 0, 0)] for name in NAMES]
    return heap(*(Block(stack, 3, born) for born in range(100) for stack in stacks))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("width", [50, 80, 120])
def test_text_fits_the_terminal_and_holds_no_control_codes(hostile, width):
    for result in every_result(hostile):
        text = result.to_text(width)
        assert max(map(cell_len, text.split("\n"))) <= width
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", text)


def test_colour_changes_nothing_else(hostile):
    for result in (hostile.top(), hostile.tree(), hostile.leaks()):
        coloured = result.to_text(70, colour=True)
        plain = [line.rstrip() for line in re.sub(r"\x1b\[[\d;]*m", "", coloured).split("\n")]
        assert coloured != plain
        assert plain == result.to_text(70).split("\n")


def test_names_stay_text_in_markdown_and_html(hostile):
    markdown = MarkdownIt("commonmark").enable("table")
    for result in every_result(hostile)[1:]:
        for html in (result.to_html(), markdown.render(result.to_markdown())):
            page = Page(html)
            assert "table" in page.tags and not {"script", "a", "em"} & page.tags
            assert NAMES[0] in page.text and NAMES[3] in page.text


def test_csv_has_exact_numbers_and_no_formulas(hostile):
    rows = list(csv.DictReader(io.StringIO(hostile.top().to_csv())))
    assert len(rows) == len(NAMES) + 1
    assert {float(row["self"]) for row in rows} == {0, 300 * 8000}
    assert f"'{NAMES[4]}" in [row["name"] for row in rows]
    for result in every_result(hostile):
        cells = [cell for row in csv.reader(io.StringIO(result.to_csv())) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)


def test_json_keeps_names_as_they_are(hostile):
    assert {row["name"] for row in json.loads(hostile.top().to_json())["rows"]} == {
        *NAMES,
        "A.main",
    }
    for result in every_result(hostile):
        assert json.loads(result.to_json()) == result.to_dict()


def test_every_report_says_what_was_lost():
    for result in every_result(read(write([Block("A.a")]) + b"\xc1\x1f")):
        assert result.to_dict()["problems"][0]["code"] == "truncated"
        for text in (repr(result), result.to_markdown(), result._repr_html_()):
            assert "cut short" in text


def test_the_layout_of_a_tree():
    profile = heap(Block("A.main A.run A.big A.leaf", 300), Block("A.main A.run A.small", 100))
    lines = profile.tree("samples").to_text().splitlines()
    column = lines[4].index("Function")
    assert [line[column:].removesuffix("a.ml").rstrip() for line in lines[5:]] == [
        "A.main",
        "↳ A.run",
        "├─ A.big",
        "│  ↳ A.leaf",
        "└─ A.small",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (units.size(1023), "1023 B"),
        (units.size(1023.7), "1.00 KiB"),
        (units.size(9.999 * 2**20), "10.0 MiB"),
        (units.change(-1536, "bytes"), "-1.50 KiB"),
        (units.duration(999_700), "1.00 ms"),
        (units.duration(125e9), "2 min 05 s"),
        (units.duration(7260e9), "2 h 01 min"),
        (units.error(10, 400), "±2.5%"),
        (units.error(1, 10_000), "±0.1%"),
        (units.tick(1_002_000_000, 10**6), "1.002 s"),
    ],
)
def test_units(text, expected):
    assert text == expected

import io
import shutil
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import proflens
from proflens.report.pictures.captions import fitted
from proflens.report.pictures.layout import Box, treemap_boxes
from proflens.report.pictures.script import SCRIPT
from proflens.report.terminal_text import width_of
from support.sampled import sampled

SVG = "{http://www.w3.org/2000/svg}"
DATA = Path(__file__).parent / "data"
STYLES = st.sampled_from(["flamegraph", "treemap"])


class Drawing:
    def __init__(self, text):
        self.root = ElementTree.fromstring(text.encode())
        self.words = " ".join("".join(each.itertext()) for each in self.root.iter(f"{SVG}text"))
        self.nodes = {g.get("data-name"): g for g in self.root.iterfind(".//*[@data-name]")}
        tags = {element.tag.removeprefix(SVG) for element in self.root.iter()}
        assert tags <= {
            *("svg", "title", "style", "rect", "g", "text", "tspan"),
            *("script", "linearGradient", "stop"),
        }
        assert [each.text for each in self.root.iter(f"{SVG}script")] in ([], [SCRIPT])
        for _, box, label in self.root.iterfind(".//*[@data-name]"):
            assert width_of(label.text or "") * 6.6 <= float(box.get("width"))

    def box(self, name):
        return Box(*(float(self.nodes[name][1].get(side)) for side in Box._fields))

    def fill(self, name):
        return self.nodes[name][1].get("fill")

    def tooltip(self, name):
        return self.nodes[name][0].text


def drawn(profile, **options):
    return Drawing(profile.picture(**options).to_svg())


def test_a_flame_graph_is_to_scale():
    drawing = drawn(sampled({"main": 10, "main a": 30, "main b": 60}).where(ignore="nothing"))
    main, a, b = map(drawing.box, ("main", "a", "b"))
    assert (a.width, b.width) == pytest.approx((0.3 * main.width, 0.6 * main.width))
    assert b.x == main.x and a.x == pytest.approx(b.width) and a.y == b.y > main.y
    assert drawing.tooltip("main") == "main\ntotal 100 (100.0%)\nself 10 (10.0%)"
    assert "Samples: 100" in drawing.words and "--ignore nothing" in drawing.words


@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=20), st.integers(0, 10**6))
def test_tiles_are_to_scale_and_apart(sizes, own):
    whole, area = sum(sizes) + own, Box(0, 0, 900, 400)
    boxes = treemap_boxes([0] * (len(sizes) + 1), [whole, *sizes], area)
    tiles = [boxes[node + 1] for node in range(len(sizes))]
    for size, tile in zip(sizes, tiles, strict=True):
        assert tile.width * tile.height == pytest.approx(900 * 400 * size / whole)
        assert tile.x + tile.width < 900.001 and tile.y + tile.height < 400.001
    for a, b in combinations(tiles, 2):
        across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        assert min(across, down) < 1e-6


@given(st.text(st.characters(exclude_categories=()), max_size=40), STYLES)
@example("]]></script><b a='\"&amp;\x00\x0b\ud800\uffff", "flamegraph")
@example("漢字" * 2000, "treemap")
def test_any_name_stays_text(name, style):
    profile = sampled({f"{name}.": 900, "other": 100}, lambda stack: [stack])
    tiered = sampled({("f", name): 3})
    assert len(drawn(profile, style=style).nodes) == 3
    assert "Gone: " in drawn(tiered, style=style, baseline=profile).words
    assert "f" in drawn(tiered, style=style).nodes


@pytest.mark.parametrize(
    ("room", "expected"),
    [(18, "Map.add_binding"), (11, "add_binding"), (6, "add_b…"), (4, "")],
)
def test_a_label_loses_its_qualifiers_first(room, expected):
    assert fitted("Lib.Map.add_binding", room) == expected


def test_a_diff_shows_direction_noise_and_what_is_gone():
    old = sampled({"main same": 1000, "main less": 1000, "main gone": 400})
    drawing = drawn(sampled({"main same": 1030, "main less": 500, "main new": 700}), baseline=old)

    def redness(name):
        red, _, blue = bytes.fromhex(drawing.fill(name)[1:])
        return red - blue

    assert redness("gone") < redness("less") < -30 and redness("new") > 30
    assert abs(redness("same")) < 10 and "within noise" in drawing.tooltip("same")
    assert drawing.box("gone").width > 50 and "Gone: gone under main (400)" in drawing.words


def test_colours_follow_names_and_tiers():
    one, two = drawn(sampled({"a b": 1})), drawn(sampled({"c": 5, "b": 1}))
    assert one.fill("b") == two.fill("b")
    tiers = drawn(sampled({("a", "0"): 4, ("b", "2"): 4, ("c", "0"): 1, ("c", "2"): 3}))
    stops = tiers.root.find(f"*[@id='{tiers.fill('c')[5:-1]}']")
    assert [(float(stop.get("offset")), stop.get("stop-color")) for stop in stops] == [
        *((offset, tiers.fill("a")) for offset in (0, 0.25)),
        *((offset, tiers.fill("b")) for offset in (0.25, 1)),
    ]
    assert "interpreted 25.0%\ntier 2 75.0%" in tiers.tooltip("c")


@pytest.mark.parametrize("style", ["flamegraph", "treemap"])
def test_nothing_and_negative_amounts(style):
    profile = sampled({"a b": 5, "a c": -5, "d": -2, "e": 9})
    assert "Nothing passes the filters." in drawn(profile.where("absent"), style=style).words
    drawing = drawn(profile, style=style)
    assert all(min(drawing.box(name)) >= 0 for name in drawing.nodes)


def test_a_notebook_gets_no_script(shop):
    assert "<script" not in proflens.open(shop).picture()._repr_svg_()


def test_a_baseline_path_gets_the_filters(shop):
    output = io.BytesIO()
    proflens.open(shop).where(size="..64").export(output, "svg", baseline=shop)
    assert ", unchanged" in Drawing(output.getvalue().decode()).tooltip("all")


def test_problems_are_in_the_picture(shop):
    profile = proflens.open(io.BytesIO(shop.read_bytes()[:-10]))
    assert f"Warning: {profile.problems[0].message}" in drawn(profile).words


def test_the_command(run, shop, shop_fixed, tmp_path):
    old = shutil.copy(shop, tmp_path / "old.ctf")
    draw = ("export", shop_fixed, "--baseline", old, "--to")
    words = Drawing(run(*draw, "svg", "-m", "live", "--invert", "--mine", "-o", "-").stdout).words
    assert "old.ctf → shop_fixed.ctf" in words and "Live: " in words and "--mine" in words
    assert "is an input" in run(*draw, "treemap", "-o", old, status=2).stderr
    assert old.read_bytes() == shop.read_bytes()
    assert "--baseline makes no sense for pprof" in run(*draw, "pprof", "-o", "-", status=2).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "folded", "invert": True}, "--invert makes no sense for folded"),
        ({"to": "png"}, "for a picture, svg"),
        ({"to": "svg", "width": 5}, "--width must be"),
        ({"to": "svg", "depth": 0}, "--depth must be"),
        ({"to": "svg", "baseline": DATA / "tiny.tharsis"}, "cannot be compared"),
    ],
)
def test_refusals(shop, options, message):
    with pytest.raises(proflens.QueryError, match=message):
        proflens.open(shop).export(io.BytesIO(), **options)


@pytest.mark.parametrize(
    "name",
    [
        *("memtrace/edges.ctf", "memtrace/deep.ctf", "tharsis/tiny.tharsis"),
        *("tharsis/three_threads.despiker", "dart/inventory.v8.json.zst"),
        "dart/flutter-apk.json.zst",
    ],
)
def test_real_files_in_every_grouping(corpus, name):
    profile = proflens.open(corpus / name)
    assert profile.picture().style == ("treemap" if profile.kind == "size" else "flamegraph")
    for index, by in enumerate(profile.info().groupings):
        picture = profile.picture(by=by, invert=index % 2 == 1, width=600)
        assert picture.tree.total[0] == pytest.approx(profile.top(by=by).total)
        assert "all" in Drawing(picture.to_svg()).nodes
    assert not profile.picture(baseline=profile).tree.baseline.significant.any()

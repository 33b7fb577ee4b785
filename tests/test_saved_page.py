"""The viewer as one file, and in a notebook."""

import base64
import gzip
import io
import random
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import proflens
from proflens.report import units

EXAMPLES = Path(__file__).parent.parent / "examples"
PICTURE = ".picture canvas"


def saved_text(page):
    return gzip.decompress(base64.b64decode(re.search(r'id="answers">([^<]*)', page)[1])).decode()


def page_of(profile, **options):
    profile.export(output := io.BytesIO(), "html", **options)
    return output.getvalue().decode()


def test_it_works_with_no_server(window, run, shop, tmp_path):
    run("export", shop, "--to", "html", "--ignore", "buffer_order", "-o", tmp_path / "r.html")
    profile = proflens.open(shop).where(ignore="buffer_order")
    window.open((tmp_path / "r.html").as_uri()).press("4", "m")
    window.page.get_by_role("button", name="Total", exact=True).click()
    top = profile.top("peak", sort="total", n=3)
    assert [row["Total"] for row in window.settle().rows()[:3]] == [
        units.size(r.total) for r in top.rows
    ]
    window.press("2", "i")
    first = profile.top("peak").rows[0]
    assert window.tooltip(PICTURE, 5, 30).startswith(first.name)
    window.page.locator(PICTURE).dblclick(position={"x": 5, "y": 30})
    expect(window.page.get_by_role("navigation")).to_contain_text(
        f"{first.name}{units.size(first.self)}"
    )
    window.press("/", "c", "a", "c", "h", "e", "Escape")
    expect(window.page.get_by_text("Matching boxes cover")).to_be_visible()
    window.press("o")
    expect(window.page.locator("main code")).to_have_text(
        f"proflens view {shop} -m peak --ignore buffer_order --mine"
    )
    assert [url for url in window.requests if not url.startswith(("file:", "data:"))] == []


@pytest.mark.parametrize(
    "files",
    [
        "shop.ctf",
        "cart.v8.json.zst -t cart.trace.json.zst",
        "phases.json",
        "game_threads.despiker.zst",
        "../tests/data/tiny.tharsis",
        "shop_fixed.ctf --baseline shop.ctf",
    ],
)
def test_every_view_is_saved(window, run, tmp_path, files):
    words = [word if word.startswith("-") else EXAMPLES / word for word in files.split()]
    run("export", *words, "--to", "html", "-o", tmp_path / "r.html")
    window.open((tmp_path / "r.html").as_uri())
    for side in ("Change", "Old") if "--baseline" in files else (None,):
        if side:
            window.page.get_by_role("button", name=side, exact=True).click()
        for number in range(1, window.settle().page.get_by_role("tab").count() + 1):
            window.press(str(number))
            assert "does not hold" not in window.page.locator("main").inner_text()
            expect(window.page.get_by_role("alert")).to_have_count(0)


def test_source_is_held_only_when_asked(shop):
    profile = proflens.open(shop)
    assert "Queue.push (" not in saved_text(page_of(profile))
    assert "Queue.push (" in saved_text(page_of(profile, source_roots=[EXAMPLES]))
    with pytest.raises(proflens.QueryError, match="--source-root makes no sense for svg"):
        profile.export(io.BytesIO(), "svg", source_roots=[EXAMPLES])


@pytest.mark.parametrize(
    ("file", "filters", "secret"),
    [
        ("shop.ctf", {"ignore": "render_page"}, "render_page"),
        ("cart.v8.json.zst", {"focus": "dart:convert"}, "dart:io"),
        ("phases.json", {"until": "1s"}, "shutdown"),
        ("game.tharsis.zst", {"until": "1s"}, "load asset"),
        ("game.tharsis.zst", {"ignore": "update"}, "collide"),
        ("game.tharsis.zst", {"focus": "render"}, "collide"),
        ("game_threads.despiker.zst", {"thread": 0}, "decode ogg"),
    ],
)
def test_what_the_filters_leave_out_is_not_in_it(file, filters, secret):
    trace = EXAMPLES / "cart.trace.json.zst" if "cart" in file else None
    profile = proflens.open(EXAMPLES / file, trace=trace)
    assert secret in saved_text(page_of(profile))
    text = saved_text(page_of(profile.where(**filters)))
    assert secret not in text.replace(f'"--ignore","{secret}"', "").replace(
        f"--ignore {secret}", ""
    )


def test_a_huge_profile_fits_and_says_how():
    rng = random.Random(1)
    lines = [
        f"{rng.randbytes(150).hex()};{rng.randbytes(150).hex()} {n + 1}\n" for n in range(30_000)
    ]
    profile = proflens.open(io.BytesIO(f"{''.join(lines)}{'x' * 3_000_000} 999999\n".encode()))
    page = page_of(profile)
    assert len(page.encode()) <= 10_000_000
    for said in ("largest nodes", "largest rows", "were cut to"):
        assert said in saved_text(page)
    assert len(profile.view().page.encode()) <= 1_500_000


def test_a_profile_shows_in_a_notebook(window, shop):
    profile = proflens.open(shop)
    window.page.set_content(f"<p>A cell</p>{profile._repr_html_()}")
    frame = window.page.frame_locator("iframe")
    expect(frame.locator(".tile strong").first).to_have_text(units.size(profile.top().total))
    frame.get_by_role("tab", name="Flame graph").click()
    expect(frame.locator(PICTURE)).to_be_visible()

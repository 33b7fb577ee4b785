"""The views that every kind has, in a real browser, against the command line."""

import csv
import io
import json
import shlex
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from proflens.report import units
from support.live import until
from support.viewer import Window, served

EXAMPLES = Path(__file__).parent.parent / "examples"
FILES = {
    "heap": ["shop.ctf"],
    "size": ["cart.v8.json.zst"],
    "samples": ["phases.json"],
    "zones": ["game.tharsis.zst"],
    "diff": ["game_before.tharsis.zst", "game_after.tharsis.zst"],
}
PICTURE = ".picture canvas"


@pytest.fixture(scope="module")
def url():
    """Starts each server when it is first needed."""
    with ExitStack() as servers:

        @cache
        def url(name):
            more = {
                "heap": ["--source-root", EXAMPLES],
                "size": ["-t", EXAMPLES / "cart.trace.json.zst"],
            }
            files = [EXAMPLES / file for file in FILES[name]]
            return servers.enter_context(served(*files, *more.get(name, []))).url

        yield url


@pytest.fixture
def same_on_the_command_line(window, run):
    def report(*more):
        program, *words = shlex.split(window.command())
        assert program == "proflens"
        return json.loads(run(*words, *more, "--json").stdout)

    return report


def state(window):
    return dict(parse_qsl(urlsplit(window.page.url).fragment))


def check_table(window, top):
    shown = [(row[top["by"].capitalize()], row["Self"]) for row in window.rows()]
    assert shown[:20] == [(r["name"], units.amount(r["self"], top["unit"])) for r in top["rows"]]


@pytest.mark.parametrize("kind", ["heap", "size", "samples", "zones"])
def test_every_view_shows_the_command_lines_numbers(window, url, kind, same_on_the_command_line):
    window.open(url(kind))
    top = same_on_the_command_line()
    total = units.amount(top["total"], top["unit"])
    expect(window.page.locator(".tile strong").first).to_have_text(total)
    window.page.get_by_role("tab", name="Table").click()
    check_table(window.settle(), top)
    for name in ("Flame graph", "Treemap"):
        window.page.get_by_role("tab", name=name).click()
        assert f"{total}  100.0%" in window.settle().tooltip(PICTURE, 300, 8)
        assert window.download().startswith(b"\x89PNG")
    window.press("5")
    tree = same_on_the_command_line("-n", "0")
    heaviest = max(row["total"] for row in tree["rows"])
    assert window.rows()[0]["Total"] == units.amount(heaviest, top["unit"])
    for number in range(6, window.page.get_by_role("tab").count() + 1):
        window.press(str(number))
        expect(window.page.get_by_role("alert")).to_have_count(0)


def test_filters_and_history(window, url, same_on_the_command_line):
    window.open(url("heap"), ("view", "table"))
    first = window.rows()
    window.press("o", "m", "f")
    window.page.keyboard.type("--ignore buffer order --size '>1KiB'")
    window.press("Enter")
    window.page.get_by_role("button", name="Total", exact=True).click()
    assert "--mine --ignore 'buffer order' --size '>1KiB'" in window.settle().command()
    top = same_on_the_command_line()
    assert (top["metric"], top["sort"]) == ("peak", "total")
    check_table(window, top)
    filtered = window.rows()
    window.page.reload()
    assert window.settle().rows() == filtered
    for _ in range(4):
        window.page.go_back()
    assert window.settle().rows() == first
    window.page.go_forward()
    expect(window.page.get_by_label("Only my code")).to_be_checked()


@pytest.mark.parametrize("kind", ["heap", "samples", "zones"])
def test_dragging_over_the_timeline_filters(window, url, kind, same_on_the_command_line):
    window.open(url(kind), ("view", "table")).drag(".strip .u-over", 0.25, 0.5)
    top = same_on_the_command_line()
    check_table(window, top)
    start, stop = (float(state(window)[key].rstrip("ms")) for key in ("f.from_", "f.until"))
    scale = 1e6 if state(window)["f.from_"].endswith("ms") else 1e9
    assert start * scale == pytest.approx(top["profile"]["duration"] / 4, rel=0.02) and stop


def test_what_was_live_at_a_moment(window, url, same_on_the_command_line):
    window.open(url("heap"), ("view", "table")).page.locator(".strip .u-over").click()
    top = same_on_the_command_line()
    assert top["metric"] == "live" and top["filters"][0].startswith("--at 20")
    check_table(window, top)


def test_zoom_search_and_invert(window, url):
    window.open(url("zones"), ("view", "flame"))
    window.page.locator(PICTURE).dblclick(position={"x": 20, "y": 70})
    crumbs = window.settle().page.get_by_role("navigation").get_by_role("button")
    expect(crumbs).to_have_text(["all", "frame", "update", "physics"])
    assert window.tooltip(PICTURE, 5, 30).split()[:3] == ["collide", "Total", "579"]
    window.press("Backspace", "/", "a", "i", "Escape")
    expect(window.page.get_by_text("Matching boxes cover 27.2%")).to_be_visible()
    window.page.mouse.move(0, 0)
    window.press("i", "ArrowDown")
    assert window.page.get_by_role("tooltip").inner_text().startswith("draw batch")
    window.press("Enter")
    expect(crumbs).to_have_text(["all", "draw batch"])


def test_callers_callees_and_source(window, url, run):
    window.open(url("heap"), ("view", "table"))
    window.page.get_by_role("cell", name="Shop.record_audit").click()
    window.settle()
    for way in ("callers", "callees"):
        tree = json.loads(
            run("tree", EXAMPLES / "shop.ctf", f"--{way}", "record_audit", "--json").stdout
        )
        expected = [(r["name"], units.size(r["total"])) for r in tree["rows"] if r["depth"] == 1]
        rows = window.rows(f"[aria-label={way.capitalize()}]")
        assert [(row["Name"], row["Total"]) for row in rows] == expected
    line = window.page.locator(".source [aria-selected=true]").inner_text()
    assert "Queue.push" in line and units.size(tree["total"]) in line
    window.page.get_by_role("button", name="Focus").click()
    assert window.settle().rows()[0]["Function"].startswith(("Stdlib", "Camlinternal"))
    assert "--focus 're:^Shop\\.record_audit$'" in window.command()


def test_a_diff(window, url, same_on_the_command_line):
    window.open(url("diff"), ("view", "table"))
    diff = same_on_the_command_line()
    assert [(r["Zone"], r["Change per frame"], r["Verdict"] != "noise") for r in window.rows()] == [
        (r["name"], units.change(r["normalised_delta"], "nanoseconds"), r["significant"])
        for r in diff["rows"]
    ]
    window.press("2")
    assert "noise" not in window.tooltip(PICTURE, 5, 90)
    red, _, blue = window.page.locator(PICTURE).evaluate(
        "c => [...c.getContext('2d').getImageData(2, 83, 1, 1).data].slice(0, 3)"
    )
    assert red > blue + 50 and "--baseline" in window.command()
    window.page.get_by_role("button", name="Old").click()
    window.press("4")
    assert "before" in window.command()
    check_table(window, same_on_the_command_line())


def test_the_details_of_what_is_gone_are_the_old_runs(window, url):
    window.open(url("diff"), ("view", "table")).page.get_by_role("cell", name="shadows").click()
    expect(window.settle().page.get_by_label("Details")).to_contain_text("of the old run")
    assert [row["Name"] for row in window.settle().rows("[aria-label=Callers]")] == ["render"]


@pytest.mark.parametrize(
    ("by", "button"), [("heap", "Keep only this"), ("file", "Focus"), ("module", "Focus")]
)
def test_a_row_of_any_grouping_can_be_kept(window, url, by, button):
    window.open(url("heap"), ("view", "table"), ("by", by)).press("ArrowDown", "Enter")
    first = window.rows()[0]
    window.page.get_by_role("button", name=button).click()
    assert window.settle().rows()[0]["Self"] == first["Self"] and " --" in window.command()


def test_a_moment_replaces_a_period_and_is_in_the_totals(window, url, run):
    window.open(url("heap")).drag(".strip .u-over", 0.1, 0.3)
    window.page.locator(".strip .u-over").click()
    at = state(window.settle())["at"]
    live = json.loads(run("top", EXAMPLES / "shop.ctf", "--at", at, "--json").stdout)["total"]
    expect(window.page.locator(".tile[aria-pressed=true] strong")).to_have_text(units.size(live))
    assert window.download().startswith(b"Self,")


def test_a_table_is_sorted_and_saved_whole(window, url):
    window.open(url("size"), ("view", "table"))
    names = [row["Function"] for row in csv.DictReader(io.StringIO(window.download().decode()))]
    assert len(names) == 1000 > len(window.rows())
    window.page.get_by_role("button", name="Self", exact=True).click()
    assert window.settle().rows()[0]["Function"] == names[-1]


def test_a_diff_of_files_with_different_first_metrics(
    window, run, tmp_path, same_on_the_command_line
):
    run("export", EXAMPLES / "phases.json", "-m", "time", "--to", "pprof", "-o", tmp_path / "old")
    with served(tmp_path / "old", EXAMPLES / "phases.json", "-m", "samples") as server:
        window.open(server.url)
        expect(window.page.get_by_role("alert")).to_have_count(0)
        assert same_on_the_command_line()["metric"] == "samples"


def test_dependencies_and_why(window, url, same_on_the_command_line, run):
    window.open(url("size"), ("view", "deps"))
    rows = same_on_the_command_line()["rows"]
    assert [row["Retained"] for row in window.rows()] == [units.size(r["retained"]) for r in rows]
    window.page.get_by_role("cell", name="dart:convert").click()
    files = EXAMPLES / "cart.v8.json.zst", "-t", EXAMPLES / "cart.trace.json.zst"
    why = json.loads(run("why", *files, "dart:convert", "--json").stdout)
    expect(window.page.locator(".chain li")).to_contain_text([row["name"] for row in why["rows"]])


def test_tracks_and_tiers(window, url, run):
    window.open(url("samples"), ("view", "threads"))
    assert "328, 100.0%" in window.page.locator(".track h2").inner_text()
    window.press("2", "i")
    busy = json.loads(run("top", EXAMPLES / "phases.json", "--json").stdout)["rows"][0]
    share = units.percent(busy["self_tiers"]["0"], busy["self"])
    assert f"tier 0\n{share}" in window.tooltip(PICTURE, 5, 30)


def test_empty_and_error_states(window, url):
    window.open(url("heap"), ("view", "flame"), ("f.focus", "no such name"))
    window.page.get_by_role("button", name="Clear them").click()
    expect(window.page.locator(PICTURE)).to_be_visible()
    for text, says in (("--nonsense", "no filter --nonsense"), ("--size 4k", "ambiguous")):
        window.page.get_by_label("Add a filter").fill(text)
        window.press("Enter")
        expect(window.page.get_by_role("alert")).to_contain_text(says)


def test_a_server_that_has_stopped(window):
    with served(EXAMPLES / "shop.ctf") as server:
        window.open(server.url)
    window.press("2")
    expect(window.page.get_by_role("alert")).to_contain_text("no longer running")


def test_help_theme_and_density(browser, url):
    window = Window(browser, color_scheme="dark", device_scale_factor=2)
    window.open(url("heap"), ("view", "flame"))
    paper = "getComputedStyle(document.body).backgroundColor"
    assert window.page.evaluate(paper) != "rgb(255, 255, 255)"
    window.press("t", "?")
    assert window.page.evaluate(paper) == "rgb(255, 255, 255)"
    expect(window.page.get_by_role("dialog")).to_contain_text("Collapse recursion")
    assert window.page.locator(PICTURE).evaluate("c => c.width / c.clientWidth") == 2
    assert window.page.evaluate("document.documentElement.scrollHeight") == 720
    window.close()


def test_names_stay_text_and_damage_is_shown(window, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "</script><b>x", "=cmd|' /c calc'"]
    (tmp_path / "x").write_text("".join(f"main;{name} 5\n" for name in names) * 9 + "main;cut")
    with served(tmp_path / "x") as server:
        window.open(server.url)
        expect(window.page.get_by_label("Damage")).to_be_visible()
        window.press("4", "ArrowDown", "Enter")
        assert {row["Function"] for row in window.rows()} == {*names, "main"}
        assert window.page.locator("#root img, #root b").count() == 0
        saved = list(csv.DictReader(io.StringIO(window.download().decode())))
        assert {row["Function"] for row in saved} == {*names[:2], f"'{names[2]}", "main"}


def test_an_answer_that_was_given_up_half_way_is_not_remembered(window, shop):
    # The first table's headers arrive, and its body is read only once the page has moved on.
    window.page.add_init_script("""{
      const read = Response.prototype.json;
      Response.prototype.json = async function () {
        if (this.url.includes("/api/top") && !window.goOn)
          await new Promise(done => { window.goOn = done; });
        return read.call(this);
      };
    }""")
    with served(shop) as server:
        window.open(server.url, ("view", "flame"))
        window.page.get_by_role("tab", name="Table").click()
        until(lambda: window.page.evaluate("'goOn' in window"))
        window.press("2")
        window.page.evaluate("goOn()")
        window.press("4")
        assert window.rows()

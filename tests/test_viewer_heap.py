import json
import shlex
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

import proflens
from proflens.api.viewer.heap import saved_questions
from proflens.api.viewer.opening import open_workbench
from proflens.api.viewer.questions import answer
from proflens.report import units
from support.viewer import ask, served

CHARTS = ("view", "charts")
PLOT = ".chart .u-over"


@pytest.fixture(scope="module")
def url(shop):
    with served(shop) as server:
        yield server.url


@pytest.fixture(scope="module")
def profile(shop):
    return proflens.open(shop)


def state(window):
    return dict(parse_qsl(urlsplit(window.page.evaluate("location.href")).fragment))


def click(window, name, within="main"):
    window.page.locator(within).first.get_by_role("button", name=name, exact=True).click()
    window.settle()


def type_in(window, within, label, text):
    window.page.locator(within).first.get_by_label(label, exact=True).fill(text)
    window.press("Enter")


def series(name):
    return f".series li[aria-label={json.dumps(name)}]"


def peaks(window):
    return window.page.locator(".series li").evaluate_all(
        "rows => rows.map(row => [row.ariaLabel, row.querySelector('.peak').textContent])"
    )


def peaks_of(run, *words):
    result = json.loads(run(*words, "--json").stdout)
    return [[each["name"], units.size(each["peak"])] for each in result["series"]]


def copied(window):
    return shlex.split(window.command())[1:]


def titles(window):
    return window.page.locator(".chart").evaluate_all("all => all.map(each => each.ariaLabel)")


def test_the_first_series_are_the_biggest_files(window, url, run, shop):
    window.open(url, CHARTS)
    assert peaks(window) == peaks_of(run, "timeline", shop, "--by", "file", "-n", 6)
    window.press("o")
    click(window, "functions")
    by_name = peaks_of(run, "timeline", shop, "--mine", "--by", "name", "-n", 6)
    assert peaks(window)[:6] == by_name[:6]
    assert peaks(window) == peaks_of(run, *copied(window))


def test_series_are_edited_and_the_first_match_wins(window, url, run, profile):
    window.open(url, CHARTS, ("series", "[]"))
    assert peaks(window) == [["(other)", "64.5 MiB"]]
    for name, filters in [("it's <b>", "record_audit"), ("all", '--size 0.. --ignore "a \'b"')]:
        window.press("s")
        expect(window.page.get_by_label("Filters", exact=True).first).to_be_focused()
        type_in(window, ".series li", "Filters", filters)
        type_in(window, ".series li", "Name", name)
        window.press("Escape")
    assert peaks(window) == [["all", "64.5 MiB"], ["it's <b>", "0 B"], ["(other)", "0 B"]]
    click(window, "Move all down")
    audit = units.size(profile.where(focus="record_audit").timeline().peak)
    assert peaks(window)[0] == ["it's <b>", audit]
    assert peaks(window) == peaks_of(run, *copied(window))
    click(window, "Remove all")
    assert len(peaks(window)) == 2
    window.page.go_back()
    assert len(peaks(window.settle())) == 3


def test_a_mistake_is_shown_beside_its_series(window, url):
    window.open(url, CHARTS)
    row = series("bytes.ml")
    for text, message in [
        ("--bogus 1", "no filter --bogus"),
        ("--heap nursery", "no heap 'nursery'"),
        ("--size 4K", "ambiguous"),
    ]:
        type_in(window, row, "Filters", text)
        expect(window.page.locator(row).get_by_role("alert")).to_contain_text(message)
        assert window.page.get_by_role("alert").count() == 1
        assert window.page.locator(PLOT).count() == 2
    type_in(window, row, "Name", "shop.ml")
    expect(window.page.get_by_role("alert")).to_contain_text("taken")
    window.press("Escape")
    click(window, "Save")
    expect(window.page.get_by_role("alert").last).to_contain_text("series 'bytes.ml'")


def test_charts_are_arranged_saved_and_loaded(window, url, run, shop, tmp_path):
    window.open(url, CHARTS)
    click(window, "Add a chart")
    type_in(window, ".chart[aria-label='Chart 3']", "Title", "Shares")
    click(window, "Move Shares up")
    click(window, "Remove Live memory")
    click(window, "percent", ".chart")
    click(window, "bytes.ml", ".chart")
    type_in(window, series("bytes.ml"), "Name", "pages")
    window.page.locator(series("pages")).get_by_label("Colour").fill("#123456")
    assert titles(window.settle()) == ["Shares", "Each series alone"]
    tooltip = window.tooltip(PLOT, 300, 50)
    assert "shop.ml" in tooltip
    assert "pages" not in tooltip
    shown, path = peaks(window), tmp_path / "saved.json"
    with window.page.expect_download() as download:
        click(window, "Save")
    assert download.value.suggested_filename == "shop.series.json"
    download.value.save_as(path)
    saved = json.loads(path.read_text())
    assert saved["charts"][0] == {"name": "Shares", "mode": "percent", "hidden": ["pages"]}
    assert saved["series"][0]["colour"] == "#123456"
    assert peaks_of(run, "timeline", shop, "--series-file", path) == shown

    picker = window.open(url, CHARTS, ("series", "[]")).page.locator("input[type=file]")
    picker.set_input_files({"name": "bad.json", "mimeType": "text/plain", "buffer": b"{}"})
    expect(window.page.get_by_role("alert")).to_contain_text("bad.json")
    picker.set_input_files(path)
    expect(window.page.locator(series("pages"))).to_be_visible()
    assert (peaks(window.settle()), titles(window)[0]) == (shown, "Shares")
    with served(shop, "--series-file", path) as server:
        assert (peaks(window.open(server.url)), titles(window)[0]) == (shown, "Shares")


def test_a_drag_filters_and_a_click_opens_what_was_live(window, url, run, profile):
    window.open(url, CHARTS).drag(PLOT, 0.25, 0.5)
    assert float(state(window)["f.from_"].removesuffix("ms")) == pytest.approx(101, abs=2)
    assert peaks(window) == peaks_of(run, *copied(window))
    window.page.locator(PLOT).first.click()
    now = state(window.settle())
    assert float(now.pop("at").removesuffix("ms")) == pytest.approx(152, abs=2)
    assert now == {"view": "flame", "metric": "live"}
    box = window.open(url, CHARTS).page.locator(PLOT).first.bounding_box()
    share = profile.timeline().peak_time / profile.data.duration
    window.page.mouse.click(box["x"] + share * box["width"], box["y"] + 40)
    assert state(window.settle()) == {"view": "flame", "metric": "peak"}


@pytest.mark.parametrize("metric", ["allocated", "peak", "samples"])
def test_each_bin_holds_what_its_filter_selects(url, profile, metric):
    blocks = ask(url, "heap.histograms", ("metric", metric))
    for name in ("size", "lifetime"):
        for each in blocks[name]:
            chosen = profile.where(**{name: (each["low"], each["high"])})
            assert each["never_collected"] == pytest.approx(
                chosen.where(live_at="end").top(metric).total
            )
            total = each["collected"] + each["never_collected"]
            assert total == pytest.approx(chosen.top(metric).total)
        whole = sum(each["collected"] + each["never_collected"] for each in blocks[name])
        assert whole == pytest.approx(profile.top(metric).total)


def test_bins_set_the_filters(window, url, run):
    window.open(url, ("view", "blocks")).drag(".bins", 0.3, 0.55)
    window.page.get_by_role("button", name="20 ms up to 50 ms").focus()
    window.press("Enter")
    assert (state(window)["f.size"], state(window)["f.lifetime"]) == ("64B..512B", "20ms..50ms")
    total = units.size(json.loads(run(*copied(window), "--json").stdout)["total"])
    for text in window.page.locator(".histogram .total").all_inner_texts():
        assert text.startswith(f"{total} of ")
    window.page.get_by_role("button", name="20 ms up to 50 ms").click()
    assert "f.lifetime" not in state(window.settle())


def test_the_overview_leads_with_the_leak(window, url, run, shop):
    (leak,) = json.loads(run("leaks", shop, "--json").stdout)["rows"]
    card = window.open(url).page.locator(".cards > .card").first
    expect(card.locator(".verdict")).to_have_text("growing")
    (row,) = window.rows(".cards > .card")
    assert (row["Function"], row["Growth"]) == (leak["name"], f"+{units.size(leak['growth'])}")
    calls = card.locator(".call-path button").all_inner_texts()
    assert calls == [call["name"] for call in leak["path"]]
    card.get_by_role("cell", name=leak["name"]).click()
    expect(window.page.locator(".details > h2")).to_contain_text(leak["name"])
    window.open(url, ("f.until", "2ms"))
    expect(card.locator(".verdict")).to_have_text("inconclusive")
    advice = next(
        line
        for line in run("leaks", shop, "--until", "2ms").stdout.splitlines()
        if "Record" in line
    )
    expect(card).to_contain_text(advice)


def test_a_saved_page_can_hold_what_is_first_asked(window, url, profile):
    for view in ("overview", "charts", "blocks"):
        window.open(url, ("view", view))
    asked = [urlsplit(each) for each in window.requests if "/api/heap." in each]
    workbench = open_workbench(profile)
    saved = list(saved_questions(workbench, []))
    assert len(asked) == 3
    for each in asked:
        assert (each.path.removeprefix("/api/"), parse_qsl(each.query)[:-1]) in saved
    assert all(answer(workbench, *question) for question in saved)


@pytest.mark.parametrize(
    "params",
    [
        [("series", "[")],
        [("series", '[{"name": 1}]')],
        [("series", json.dumps([{"name": "a", "filters": []}] * 65))],
        [("split", "colour")],
    ],
)
def test_a_bad_parameter_is_refused(url, params):
    with pytest.raises(HTTPError, match="400") as refusal:
        ask(url, "heap.charts", *params)
    refusal.value.close()

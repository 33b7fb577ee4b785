"""The frames view: its answers against a plain replay, and the page against the command line."""

import json
import random
import shlex
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

import proflens
from proflens.analysis.zones import bands
from proflens.api.viewer.opening import open_workbench
from proflens.api.viewer.questions import answer
from proflens.model.errors import QueryError
from proflens.report import units
from support.viewer import served
from support.zones import MS, Recorder, load

EXAMPLES = Path(__file__).parent.parent / "examples"
GAME = EXAMPLES / "game.tharsis.zst"
CANVAS = ".timeline canvas"
GRAPH = ".frame-graph .u-over"


def ask(profile, question, *params, **more):
    pairs = [(key, str(value)) for key, value in (*params, *more.items())]
    return json.loads(answer(open_workbench(profile), f"zones.{question}", pairs))


def boxes_of(scene):
    columns = scene["boxes"] | {"name": [scene["names"][code] for code in scene["boxes"]["name"]]}
    return [dict(zip(columns, box, strict=True)) for box in zip(*columns.values(), strict=True)]


def random_zones(seed):
    """A recorder, and each zone as its path, start and end."""
    chance, recorder, zones = random.Random(seed), Recorder(), []

    def fill(path):
        for _ in range(chance.randrange(5 - len(path)) if path else 60):
            inner, start = (*path, chance.choice("abc")), recorder.wait(chance.randrange(9)).now
            recorder.enter(inner[-1]).wait(chance.choice([0, 1, 2, 3, 200]))
            fill(inner)
            zones.append((inner, start * 100, recorder.leave().now * 100))

    fill(())
    return recorder, zones


def nested(depth):
    recorder = Recorder()
    for _ in range(depth):
        recorder.enter("down").wait(1)
    for _ in range(depth):
        recorder.leave()
    return recorder


@pytest.mark.parametrize("seed", range(12))
def test_every_zone_on_the_screen_is_in_one_box(seed):
    recorder, zones = random_zones(seed)
    start, span, pixels = recorder.now * 30 + 50, recorder.now * 40, [10, 100, 10_000][seed % 3]
    hidden = "b" * (seed % 2)
    filters = [("f.ignore", "c"), *[("f.hide", name) for name in hidden]]
    scene = ask(recorder.open(), "timeline", *filters, start=start, span=span, pixels=pixels)
    expected, found = {}, {}
    for path, begin, end in zones:
        if end >= start and begin < start + span and path[-1] != hidden:
            key = sum(name != hidden for name in path), int("c" not in path)
            expected.setdefault(key, []).append((begin - start, end - start, path[-1]))
    for box in boxes_of(scene):
        found.setdefault((box["row"], box["emphasis"]), []).append(box)
    assert found.keys() == expected.keys()
    for key, boxes in found.items():
        waiting = expected[key]
        for box in boxes:
            inside, waiting = waiting[: box["zones"]], waiting[box["zones"] :]
            assert (box["start"], box["end"]) == (inside[0][0], inside[-1][1])
            assert box["busy"] == sum(end - begin for begin, end, _ in inside)
            assert box["name"] in {name for *_, name in inside}
            assert len(inside) == 1 or all(b - a < span // pixels for a, b, _ in inside)
        assert not waiting


def test_too_many_boxes_are_merged_further(monkeypatch):
    recorder, zones = random_zones(0)
    monkeypatch.setattr(bands, "MOST_BOXES", 50)
    counts = ask(recorder.open(), "timeline")["boxes"]["zones"]
    assert len(counts) <= 50 < sum(counts) == len(zones)


def test_a_zone_that_is_searched_for_is_not_lost_in_a_run():
    recorder = Recorder()
    for index in range(1000):
        recorder.zone("Needle" if index == 503 else "hay", 1)
    scene = ask(recorder.open(), "timeline", start=0, span=100_001, pixels=10, search="needle")
    last = boxes_of(scene)[-1]
    assert (last["name"], last["start"], last["zones"]) == ("Needle", 50_300, 1)


def test_deep_threads_are_folded_and_only_the_rows_on_the_screen_are_sent():
    profile = load(nested(5000).data, *[nested(2).data] * 200)
    folded = ask(profile, "timeline", rows=17)
    assert [folded["bands"][0][key] for key in ("lanes", "more_lanes")] == [12, 4988]
    assert sorted(folded["boxes"]["row"]) == [*range(1, 13), 14, 15]
    opened = ask(profile, "timeline", open=0, top=4000, rows=3)
    assert (opened["rows"], opened["boxes"]["row"]) == (5001 + 200 * 3, [4000, 4001, 4002])


def test_a_variable_keeps_its_extremes_and_the_value_that_still_holds():
    recorder = Recorder().enter("run")
    for index in range(1000):
        recorder.variable("load", {600: 99, 601: -7}.get(index, index % 5)).wait(10)
    scene = ask(recorder.leave().open(), "timeline", start=499_500, span=400_000, pixels=4)
    (trace,) = scene["traces"]
    assert (trace["time"][0], trace["last"][0]) == (-500, 499 % 5)
    assert (trace["low"][1:], trace["high"][1:]) == ([-7, 0], [99, 4])


def test_only_the_zones_on_the_path_of_the_cause_are_blamed():
    recorder = Recorder()
    for index in range(40):
        recorder.enter("frame").enter("draw").zone("work", MS).leave().enter("update")
        recorder.enter("shim").zone("work", 0).zone(
            "work", 30 * MS if index == 9 else MS
        ).leave().leave().leave()
    for filters, lane in ([], 3), ([("f.hide", "shim")], 2):
        frame = ask(recorder.open(), "frame", *filters)["frame"]
        assert frame["blamed"] == [{"thread": 0, "lane": lane, "start": 1e6, "duration": 30e6}]


def test_a_profile_with_nothing_in_it_yet_answers():
    profile = proflens.from_events([])
    assert ask(profile, "frames")["hint"] == "There are no zones."
    assert ask(profile, "frame") == {"frame": None}
    assert ask(profile, "timeline")["rows"] == ask(profile, "durations", name="a")["runs"] == 0


@pytest.mark.parametrize("value", ["0", "-1", "x", "", "9" * 30, str(2**62 - 1)])
def test_odd_parameters_are_answered_or_refused(value):
    profile = proflens.open(GAME)
    usual = {"start": 0, "span": 10**9, "name": "gc"}
    for key in ("start", "span", "pixels", "top", "rows", "open", "frame", "budget", "name"):
        for question in ("frames", "frame", "timeline", "durations"):
            try:
                assert ask(profile, question, **usual | {key: value})
            except QueryError as error:
                assert str(error)


def test_kept_results_do_not_leak_between_filters():
    shared = proflens.open(EXAMPLES / "game_threads.despiker.zst")
    for filters in ({}, {"thread": 1}, {"focus": "ai"}, {"focus": "physics"}, {"skip": 70}, {}):
        fresh = proflens.open(EXAMPLES / "game_threads.despiker.zst")
        assert shared.where(**filters).frames().worst == fresh.where(**filters).frames().worst


@pytest.fixture(scope="module")
def url():
    with served(GAME) as server:
        yield server.url


def state_of(window):
    """Once a gesture has come to rest."""
    window.page.evaluate("new Promise(done => setTimeout(done, 200))")
    window.settle()
    return dict(parse_qsl(urlsplit(window.page.url).fragment))


def row_at(row):
    return 40 + 20 * row + 10


def shows_frame(window, index):
    expect(window.page.locator(".explanation h2").first).to_contain_text(f"Frame {index} ")


def test_a_spike_opens_from_the_overview_with_the_words_of_the_command_line(window, url, run):
    window.open(url).page.get_by_role("button", name="Frame 311").click()
    shows_frame(window.settle(), 311)
    words = shlex.split(window.command())[1:]
    assert words == ["frames", str(GAME), "--show", "311"]
    printed = [line.strip().removeprefix("Cause: ") for line in run(*words).stdout.splitlines()]
    assert window.page.locator(".words li").all_text_contents() == printed[4:8]
    frame = proflens.open(GAME).frame(311, n=0)
    assert [(row["Zone"], row["Excess"]) for row in window.rows(".explanation")] == [
        (row.name, units.change(row.total - row.usual_total, "nanoseconds")) for row in frame.rows
    ]
    blame = frame.frame.blame
    share = units.percent(blame.time, frame.frame.duration)
    assert window.tooltip(CANVAS, 400, row_at(4)).split("\n")[:5] == [
        *("collide", "Time", units.duration(blame.time), "Share", f"{share} of frame 311")
    ]
    assert window.tooltip(CANVAS, 400, row_at(9)).split("\n")[:3] == ["entities", "Value", "4,655"]


def test_keys_and_buttons_go_from_frame_to_frame(window, url):
    shows_frame(window.open(url, ("view", "frames")), 97)
    for keys, index in ("n", 98), ("s", 203), ("N", 202), ("S", 97), ([*"g45", "Enter"], 45):
        window.press(*keys)
        shows_frame(window, index)
    window.page.get_by_role("button", name="Next slow frame").click()
    shows_frame(window, 97)
    window.page.go_back()
    shows_frame(window, 45)
    window.press(*"g700", "Enter")
    expect(window.page.get_by_role("alert")).to_contain_text("they run from 0 to 599")
    box = window.page.locator(GRAPH).bounding_box()
    window.page.locator(GRAPH).click(position={"x": box["width"] * 452 / 600, "y": 20})
    shows_frame(window, 450)


def test_dragging_over_the_graph_selects_frames(window, url):
    window.open(url, ("view", "frames")).press(*"b6ms", "Enter")
    window.drag(GRAPH, 0.25, 0.6)
    chosen = state_of(window)["f.frames"]
    assert list(map(int, chosen.split(".."))) == pytest.approx([150, 360], abs=2)
    frames = proflens.open(GAME).where(frames=chosen).frames(frame_budget="6ms")
    assert window.page.locator(".statistics > *").all_inner_texts() == [
        f"{frames.count} frames",
        *(f"{n} {units.duration(getattr(frames, n))}" for n in ("median", "p95", "p99", "max")),
        " 2 slow",
        f" {frames.over_budget} over 6.00 ms",
    ]
    shows_frame(window, 203)
    window.page.get_by_role("button", name="All frames").click()
    expect(window.page.locator(".statistics")).to_contain_text("600 frames")


def test_zooming_keeps_what_is_under_the_pointer_and_back_undoes_it(window, url):
    window.open(url, ("view", "frames"))
    before = window.tooltip(CANVAS, 300, row_at(4))
    for _ in range(18):
        window.page.mouse.wheel(0, -400)
    assert state_of(window)["period"].endswith("_100")
    assert window.tooltip(CANVAS, 301, row_at(4)) == before
    start = int(state_of(window)["period"].split("_")[0])
    window.drag(CANVAS, 0.7, 0.2)
    assert int(state_of(window)["period"].split("_")[0]) == pytest.approx(start + 50, abs=2)
    window.press("a")
    assert "zones, such as frame" in window.tooltip(CANVAS, 700, row_at(1))
    window.page.go_back()
    assert window.settle().tooltip(CANVAS, 300, row_at(4)) == before


def test_the_details_of_a_zone_lead_to_its_longest_run(window, url):
    window.open(url, ("view", "frames"))
    window.page.locator(CANVAS).click(position={"x": 300, "y": row_at(2)})
    expect(window.page.locator(".details > h2")).to_contain_text("update")
    window.open(url, ("view", "table"), ("name", "pathfind"))
    row = next(row for row in proflens.open(GAME).top(n=0).rows if row.name == "pathfind")
    assert window.page.locator(".percentiles dd").all_text_contents() == [
        f"{row.count:,}",
        *map(units.duration, (row.mean, row.median, row.p95, row.p99, row.max)),
    ]
    window.page.get_by_role("button", name="Go to the longest, in frame 450").click()
    told = window.settle().tooltip(CANVAS, 400, row_at(4))
    assert told.startswith(f"pathfind\nTime\n{units.duration(row.max)}")


def test_a_late_profile_with_no_frames_offers_its_outer_zones(window, tmp_path):
    recorder = Recorder()
    for _ in range(100):
        recorder.zone("idle", 0).wait(2**48)
    for ticks in (3, 3, 7, 3):
        recorder.enter("<b>tick").wait(1).zone("step", ticks).leave()
    (path := tmp_path / "late.tharsis").write_bytes(recorder.data)
    with served(path) as server:
        window.open(server.url, ("view", "frames"))
        expect(window.page.locator(".frame-hint")).to_contain_text("There are no frames.")
        window.page.get_by_role("button", name="<b>tick").click()
        shows_frame(window.settle(), 2)
        seconds, rest = divmod((100 * 2**48 + 9) * 100, 10**9)
        told = window.tooltip(CANVAS, 400, row_at(2))
        assert f"700 ns\nShare\n87.5% of frame 2\nAt\n{seconds:,}.{rest // 100:07} s" in told


def test_the_blamed_zone_is_found_deep_in_one_of_many_threads(window, tmp_path):
    for thread in range(40):
        recorder = Recorder()
        for index in range(30):
            recorder.wait(index * 16 * MS - recorder.now).enter("frame")
            for _ in range(depth := 20 if thread == 33 else 1):
                recorder.enter("down")
            recorder.zone("work", 9 * MS if (thread, index) == (33, 7) else MS)
            for _ in range(depth + 1):
                recorder.leave()
        (tmp_path / f"profile{thread}.raw.prof").write_bytes(recorder.data)
    with served(tmp_path) as server:
        window.open(server.url, ("view", "frames")).settle()
        assert window.rows(".explanation")[0]["Zone"] == "frame on thread 33"
        top = window.page.locator(".timeline").evaluate("holder => holder.scrollTop")
        told = window.tooltip(CANVAS, 400, row_at(33 * 4 + 22) - top)
        assert told.startswith("work\nTime\n9.00 ms")


def test_a_click_on_a_deep_thread_unfolds_it_and_another_folds_it(window, tmp_path):
    for thread, depth in enumerate((30, 2)):
        (tmp_path / f"profile{thread}.raw.prof").write_bytes(nested(depth).data)
    with served(tmp_path) as server:
        window.open(server.url, ("view", "frames"))
        for opened in ("0", None):
            window.page.locator(CANVAS).click(position={"x": 400, "y": row_at(0)})
            assert state_of(window.settle()).get("open") == opened


def test_a_saved_page_zooms_in_on_the_worst_frames(window, tmp_path):
    proflens.open(GAME).export(path := tmp_path / "game.html", "html")
    window.open(path.as_uri()).page.get_by_role("button", name="Frame 203").click()
    shows_frame(window.settle(), 203)
    window.press("+", "+", "+")
    assert "period" in state_of(window)
    assert window.tooltip(CANVAS, 400, row_at(3)).startswith("gc\nTime\n59.7 ms")
    window.press("a", "Enter")
    assert "of frame 50" in window.tooltip(CANVAS, 700, row_at(1))
    expect(window.page.locator(".percentiles")).to_contain_text("59.7 ms")
    window.press("Escape", "n")
    expect(window.page.locator(".explanation")).to_contain_text("does not hold that")

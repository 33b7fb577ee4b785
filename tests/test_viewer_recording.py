"""The viewer on a recording: its timeline, its parts, and following it as it is written."""

import json
import os
import shlex
import subprocess
import sys
import time
import urllib.error

import pytest
from playwright.sync_api import expect

import proflens
from proflens.api.live.feeds import FileFeed
from proflens.api.live.follower import Follower
from proflens.api.viewer.opening import open_workbench
from proflens.api.viewer.questions import plain_answer
from proflens.wire.container import HEADER, MAGIC
from support.containers import MS, Process, joined
from support.live import status, until
from support.viewer import ask, served

MIB = 1 << 20
CANVAS = ".tracks canvas"
ROW = 20

# With an argument, it waits for a line before each ten frames.
PROGRAM = """
import sys, time, proflens

def hoard():
    return bytearray(20 << 20)

for frame in range(30):
    if sys.argv[1:] and frame % 10 == 0:
        input()
    with proflens.zone("frame"):
        with proflens.zone("load"):
            if frame == 12:
                kept = hoard()
                time.sleep(0.2)
        sum(range(50_000))
"""


def record(folder, *arguments):
    (folder / "game.py").write_text(PROGRAM)
    words = [sys.executable, "-m", "proflens", "record", "-o", "game.proflens", "game.py"]
    return subprocess.Popen([*words, *arguments], cwd=folder, stdin=subprocess.PIPE, bufsize=0)


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    folder = tmp_path_factory.mktemp("game")
    with record(folder) as program:
        assert program.wait(60) == 0
    return folder / "game.proflens"


@pytest.fixture
def pair(tmp_path):
    """Frames of 10 ms start every 20 ms, but the second process's frame 7 runs from 140 to 240."""
    first = Process(1).frames(0, *[10] * 20).frames(0, 30, track="client", name="request")
    second = Process(2).frames(0, *[10] * 7, 100, *[10] * 8)
    first.sample(100, "poll", waits=100)
    for moment in range(141, 240):
        second.sample(moment, "parse" if moment <= 210 else "store", "frame", "work")
    path = tmp_path / "pair.proflens"
    path.write_bytes(joined(HEADER.pack(MAGIC, 1, 0, 0), [first.block(), second.block()]))
    return path


def answer(path, question, *params):
    return plain_answer(open_workbench(proflens.open(path)), question, params)


def point(window, milliseconds, row, length=410):
    """The whole run is shown with 2% of room on each side, below two rows of ruler."""
    width = window.page.locator(CANVAS).bounding_box()["width"]
    return {"x": (0.02 + milliseconds / length) / 1.04 * width, "y": (2.5 + row) * ROW}


def card(window, title):
    return [(row["Function"], row["Self"]) for row in window.rows(f'[aria-label="{title}"]')]


def test_tracks_are_stacked_by_process_and_say_what_ran(pair):
    screen = ("start", "0"), ("span", str(400 * MS)), ("pixels", "80")
    found = answer(pair, "recording.tracks", *screen)
    tracks = found["tracks"]
    assert [(each["kind"], each["name"]) for each in tracks] == [
        *[("process", "app.py"), ("frames", ""), ("cpu", "MainThread in pid 1")],
        *[("zones", "MainThread in pid 1"), ("zones", "client in pid 1")],
        *[("process", "app.py"), ("frames", ""), ("cpu", "MainThread in pid 2")],
        ("zones", "MainThread in pid 2"),
    ]
    rows = [*(each["row"] for each in tracks), found["rows"]]
    assert rows[1:] == [each["row"] + each["rows"] for each in tracks]
    assert {*found["zones"]["boxes"]["row"]} == {rows[i] + n for i in (3, 4, 8) for n in (1, 2)}

    def names(track):  # A step is 10 ms.
        course = track["course"]
        return [course["functions"][f]["name"] if f >= 0 else None for f in course["function"]]

    assert names(tracks[2]) == [None] * 10 + ["poll"] * 10 + [None] * 20
    assert names(tracks[7]) == [None] * 14 + ["parse"] * 7 + ["store"] * 3 + [None] * 16
    assert not any(tracks[2]["course"]["busy"])
    assert tracks[7]["course"]["busy"] == [0] * 14 + [100] * 10 + [0] * 16
    assert [tracks[i]["course"]["slow"].count(True) for i in (1, 6)] == [0, 1]

    close = ("start", str(150 * MS + 1000)), ("span", "8000"), ("pixels", "8"), ("folded", "0")
    tracks = answer(pair, "recording.tracks", *close)["tracks"]
    assert [each["kind"] for each in tracks] == ["process", "process", "frames", "cpu", "zones"]
    assert names(tracks[3]) == ["parse"] * 4


def test_the_memory_track_has_the_heap_and_what_is_resident(game):
    tracks = answer(game, "recording.tracks")["tracks"]
    memory = next(each["course"] for each in tracks if each["kind"] == "memory")
    assert max(memory["heap"]) == pytest.approx(proflens.open(game).top("peak").total)
    assert max(memory["resident"]) > 0 and memory["heap"][0] < 2 * MIB


def test_picking_a_frame_or_zone_or_dragging_says_what_ran(window, pair, run):
    page = window.page
    tracks = answer(pair, "recording.tracks")["tracks"]
    with served(pair) as server:
        window.open(server.url)
        page.locator(CANVAS).click(position=point(window, 190, tracks[6]["row"] + 2))
        window.settle()
        expect(page.locator(".inside h2").first).to_contain_text("Frame 7")
        assert card(window, "What ran") == [("parse", "70.0 ms"), ("store", "29.0 ms")]
        window.press("5")
        assert [row["Function"] for row in window.rows()] == ["parse", "store"]
        words = shlex.split(window.command())
        assert json.loads(run(*words[1:], "--json").stdout)["total"] == 99

        window.press("1", "Backspace", "w")
        expect(page.locator(".inside h2").first).to_contain_text("Frame 7")
        window.press("n")
        expect(page.locator(".inside h2").first).to_contain_text("Frame 8")

        page.locator(CANVAS).click(position=point(window, 190, tracks[8]["row"] + 2))
        window.settle()
        expect(page.locator(".inside h2").first).to_have_text("work at 140 ms")
        assert card(window, "What ran") == [("parse", "70.0 ms"), ("store", "29.0 ms")]

        window.drag(CANVAS, (0.02 + 180.5 / 410) / 1.04, (0.02 + 300 / 410) / 1.04)
        assert card(window, "What ran") == [("parse", "30.0 ms"), ("store", "29.0 ms")]
        assert card(window, "What waited") == [("poll", "19.0 ms")]
        assert "parse" in window.tooltip(CANVAS, **point(window, 190, tracks[7]["row"] + 1))


def test_each_part_has_its_views_and_ignores_the_filters_of_others(window, game, run):
    page = window.page
    with served(game, "--frame", "12") as server:
        window.open(server.url)
        assert card(window, "What was allocated")[0][0] == "hoard"
        page.get_by_label("What was allocated").get_by_role("cell", name="hoard").click()
        expect(page.get_by_role("button", name="heap")).to_have_attribute("aria-pressed", "true")
        expect(page.get_by_label("Details").get_by_label("Callers")).to_contain_text("<module>")

        filters = ("f.size", ">1MiB"), ("f.idle", "false"), ("f.until", "peak")
        for kind, own in {"samples": "Threads", "heap": "Charts", "zones": "Frames"}.items():
            window.open(server.url, ("kind", kind), *filters)
            tabs = page.get_by_role("tab").all_text_contents()
            assert own in tabs
            for tab in tabs:
                page.get_by_role("tab", name=tab).click()
                assert window.settle().page.locator(".notice.error").all_text_contents() == []

        window.open(server.url, ("view", "table"), ("f.size", ">1MiB"), ("f.focus", "hoard"))
        assert window.command().endswith("--kind samples --focus hoard")
        window.press("p")
        assert window.command().endswith("--kind heap --size '>1MiB' --focus hoard")
        window.press("p")
        assert window.command().endswith("--kind zones")
        assert {"frame", "load"} <= {row["Zone"] for row in window.rows()}
        page.go_back()
        assert window.settle().rows()[0]["Function"] == "hoard"

        window.open(server.url, ("view", "overview"))
        for title in ("Slow frames", "Leaks", "Hottest functions: cpu"):
            expect(page.get_by_role("region", name=title)).to_be_in_viewport()
        page.get_by_role("button", name="Frame 12").click()
        assert card(window.settle(), "What was allocated")[0][0] == "hoard"

        for params in ([("kind", "size")], [("folded", "x")], [("thread", "re:(")]):
            with pytest.raises(urllib.error.HTTPError, match="400") as refused:
                ask(server.url, "recording.tracks", *params)
            refused.value.close()


def test_a_diff_keeps_the_parts_that_both_have(window, game, pair):
    page = window.page
    with served(pair, game, "--kind", "zones") as server:
        window.open(server.url)
        assert page.locator(".parts button").all_text_contents() == ["CPU", "zones"]
        expect(page.get_by_label("Largest changes in CPU")).to_contain_text("parse")
        expect(page.get_by_label("Largest changes in zones")).to_contain_text("load")
        assert window.command().count("--kind zones") == 1
        page.get_by_role("button", name="Old").click()
        assert card(window.settle(), "What ran")[0] == ("parse", "70.0 ms")


def test_a_saved_page_keeps_every_part(window, game, pair, tmp_path):
    page, path = window.page, tmp_path / "saved.html"
    proflens.open(game).export(path, "html")
    window.open(path.as_uri())
    for _ in range(3):
        for tab in page.get_by_role("tab").all_text_contents():
            page.get_by_role("tab", name=tab).click()
            assert "does not hold" not in window.settle().page.locator("main").inner_text(), tab
        window.press("p")

    page.goto("about:blank")
    page.set_content(proflens.open(pair).view()._repr_html_())
    frame = page.frame_locator("iframe")
    frame.get_by_role("button", name="Worst frame").click()
    expect(frame.get_by_label("In the selection")).to_contain_text("Frame 7 at 140 ms")


def test_a_recording_is_followed_until_its_program_ends(window, tmp_path):
    page, path = window.page, tmp_path / "game.proflens"
    with record(tmp_path, "slowly") as program:
        until(lambda: path.exists() and path.stat().st_size)
        with served(path, "--kind", "zones") as server:
            page.goto(f"{server.url}#view=overview")
            program.stdin.write(b"\n")
            expect(page.get_by_label("Slow frames")).to_contain_text("of 10 frames")
            expect(page.get_by_label("Input")).to_have_text("Live")
            expect(page.get_by_role("button", name="Damaged")).to_have_count(0)
            program.stdin.write(b"\n\n")
            expect(page.get_by_label("Input")).to_have_text("Ended")
            expect(page.get_by_label("Slow frames")).to_contain_text("of 30 frames")
            assert "game.proflens --kind zones" in window.command()
            assert not any(part["problems"] for part in ask(server.url, "about")["parts"])


def test_a_header_is_waited_on_and_a_killed_process_is_given_up(game, tmp_path):
    data, path = game.read_bytes(), tmp_path / "growing.proflens"
    path.write_bytes(data[: HEADER.size])
    with served(path) as server:
        assert status(server.url)["state"] == "waiting"
        path.write_bytes(data[:-1])
        until(lambda: status(server.url)["state"] == "live")
        assert not any(part["problems"] for part in ask(server.url, "about")["parts"])
        os.utime(path, (1, 1))
        until(lambda: status(server.url)["state"] == "ended")
        problems = ask(server.url, "about")["problems"]
        assert {"unfinished", "truncated"} <= {problem["code"] for problem in problems}
        path.write_bytes(data)
        until(lambda: status(server.url) and not ask(server.url, "about")["problems"])


def test_snapshots_wait_until_their_cost_is_a_tenth_of_the_time(game, tmp_path, monkeypatch):
    data, path = game.read_bytes(), tmp_path / "growing.proflens"
    path.write_bytes(data[:-2])
    used = [0.0]
    monkeypatch.setattr(time, "process_time", lambda: used[0])
    feed = FileFeed(str(path), None, None)
    follower = Follower("", feed, lambda data: open_workbench(proflens.Profile(data)))
    follower.start(print)
    until(lambda: follower.poll().version == 1)
    used[0] = 100
    path.write_bytes(data[:-1])
    until(lambda: follower.poll().behind)
    time.sleep(0.3)
    assert follower.poll().version == 1
    # Once the program has ended, there is nothing left to disturb.
    path.write_bytes(data)
    until(lambda: follower.poll()[:2] == ("ended", 2))
    feed.has_ended = True

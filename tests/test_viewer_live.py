"""Growing files, dumps and pipes, followed by a real server and a real browser."""

import gzip
import json
import os
import signal
import socket
import subprocess
import time
import urllib.error

import pytest
from playwright.sync_api import expect

import proflens
from support.live import pause, status, total, until, write
from support.viewer import ask, fetch, served
from support.zones import MS, Recorder

INIT = "start: 0\nword_size: 8\n"


def batch(uid, words):
    return f"{uid}.5 new {{ {uid}: Minor {words} [ `a.ml`:1:2-3#1 ] [ ] {uid}.1 _ }} dead {{ }}\n"


def frames(count, ticks=MS):
    recorder = Recorder()
    for _ in range(count):
        recorder.zone("frame", ticks)
    return bytes(recorder.data)


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def test_the_page_follows_a_trace_from_an_empty_file(window, shop, tmp_path, run):
    data, path, page = shop.read_bytes(), tmp_path / "app.ctf", window.page
    indicator, tile = page.get_by_label("Input"), page.locator(".tile strong").first

    def expect_total_of_file():
        row = next(
            line for line in run("info", path).stdout.splitlines() if line[:9] == "allocated"
        )
        expect(tile).to_have_text(" ".join(row.split()[1:3]))

    path.touch()
    with served(path) as server:
        page.goto(f"{server.url}#search=kept")
        expect(indicator).to_have_text("Waiting for data")
        append(path, data[:150_001])
        expect(indicator).to_have_text("Live")
        expect_total_of_file()
        expect(page.get_by_role("button", name="Damaged")).to_have_count(0)

        window.press("l")
        expect(indicator).to_have_text("Paused")
        shown, before = tile.text_content(), total(server.url)
        append(path, data[150_001:])
        until(lambda: status(server.url)["behind"])
        assert (tile.text_content(), total(server.url)) == (shown, before)

        page.get_by_role("button", name="Resume").click()
        expect_total_of_file()
        assert tile.text_content() != shown
        assert page.url.endswith("#search=kept")
    expect(indicator).to_have_text("Disconnected")


def test_a_pipe_shows_before_it_ends_and_a_cut_is_damage_only_then(window, shop):
    with served("-", stdin=subprocess.PIPE) as server:
        assert status(server.url)["state"] == "waiting"
        write(server.stdin, shop.read_bytes()[:200_001])
        indicator = window.open(server.url).page.get_by_label("Input")
        expect(indicator).to_have_text("Live")
        assert ask(server.url, "about")["problems"] == []
        server.stdin.close()
        expect(indicator).to_have_text("Ended")
        expect(window.page.get_by_label("Damage")).to_contain_text("cut short")
        expect(window.page.get_by_role("button", name="Pause")).to_have_count(0)


def test_a_finished_file_is_still_until_it_grows_or_starts_again(tmp_path, shop):
    path = tmp_path / "game.tharsis"
    path.write_bytes(frames(30)[:-1])
    os.utime(path, (0, 0))
    with served(path) as server:
        assert status(server.url)["state"] == "still"
        assert "truncated" in [each["code"] for each in ask(server.url, "about")["problems"]]
        append(path, frames(50)[len(frames(30)) - 1 :] + frames(1)[:3])
        until(lambda: total(server.url) == 50_000_000)
        assert ask(server.url, "about")["problems"] == []
        path.write_bytes(frames(5))
        until(lambda: total(server.url) == 5_000_000)
        with path.open("r+b") as file:
            file.write(frames(70, 2 * MS))
        until(lambda: total(server.url) == 140_000_000)
        (tmp_path / "next").write_bytes(shop.read_bytes())
        (tmp_path / "next").replace(path)
        until(lambda: total(server.url) == proflens.open(shop).info().metrics["allocated"].total)


def test_the_streams_of_threads_grow_and_a_fresh_cut_is_no_damage(tmp_path):
    paths = [tmp_path / f"{n}.tharsis" for n in range(2)]
    paths[0].write_bytes(frames(10) + frames(1)[:1])
    paths[1].write_bytes(frames(10))
    with served(*paths, "--threads") as server:
        assert ask(server.url, "about")["problems"] == []
        append(paths[1], frames(5))
        until(lambda: total(server.url) == 25_000_000)
        assert ask(server.url, "about")["problems"] == []


def test_a_dump_is_followed_from_an_empty_folder_through_a_restart(tmp_path):
    with served(tmp_path) as server:
        assert status(server.url)["state"] == "waiting"
        (tmp_path / "init.memthol").write_text(INIT)
        (tmp_path / "1.memthol.diff").write_text(batch(1, 10))
        (tmp_path / "2.memthol.diff").write_text(batch(2, 5)[:30])
        until(lambda: total(server.url) == 80)
        assert ask(server.url, "about")["problems"] == []
        (tmp_path / "2.memthol.diff").write_text(batch(2, 5))
        until(lambda: total(server.url) == 120)
        (tmp_path / "init.memthol").write_text(INIT.replace("0", "77"))
        until(lambda: total(server.url) == 0)
        (tmp_path / "1.memthol.diff").write_text(batch(1, 3))
        until(lambda: total(server.url) == 24)


def test_a_fifo_needs_no_writer_yet_and_nothing_is_made_while_nobody_looks(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with served(path, "--frame-zone", "tick") as server, path.open("wb") as fifo:
        for byte in frames(20):
            write(fifo, bytes([byte]))
            time.sleep(0.002)
        assert status(server.url)["version"] <= 1
        until(lambda: total(server.url) == 20_000_000)
        assert status(server.url)["version"] == status(server.url)["version"]
        assert ask(server.url, "about")["start"] == [["f.frame_zone", "tick"]]


def test_other_formats_in_a_pipe_are_read_whole(shop, run):
    with served("-", stdin=subprocess.PIPE) as server:
        write(server.stdin, gzip.compress(shop.read_bytes()))
        server.stdin.close()
        until(lambda: status(server.url)["state"] == "ended")
        expected = json.loads(run("info", shop, "--json").stdout)["metrics"]["allocated"]["total"]
        assert total(server.url) == expected
    assert "standard input: not a profile" in run("view", "-", stdin=b"\xff" * 99, status=2).stderr


def test_pausing_takes_a_post_with_the_token(shop):
    with served(shop) as server:
        with pytest.raises(urllib.error.HTTPError, match="405") as refused:
            fetch(server.url.replace("/?", "/live/pause?"))
        refused.value.close()
        for url, headers in ((server.url[:-1], {}), (server.url, {"Origin": "null"})):
            with pytest.raises(urllib.error.HTTPError, match="403") as refused:
                pause(url, **headers)
            refused.value.close()
        assert not status(server.url)["paused"]
        assert pause(server.url)["paused"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_memthols_options_and_a_quiet_end(number, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    words = "-", "-a", "localhost", "-p", port, "--open"
    with served(*words, stdin=subprocess.PIPE, env=os.environ | {"BROWSER": browser}) as server:
        assert server.url.startswith(f"http://localhost:{port}/")
        until(lambda: opened.exists() and opened.read_text().strip() == server.url)
        assert status(server.url)["state"] == "waiting"
        server.send_signal(number)
        assert server.wait(3) in (0, -signal.SIGTERM)
        assert server.stderr.read() == b""

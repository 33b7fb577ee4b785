"""The `despiker` command, and what it keeps of a long capture."""

import io
import os
import random
import subprocess
import sys
import time
import tracemalloc
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import proflens
from proflens.analysis.zones.dropped import real_numbers
from proflens.api.live.retaining import RetainingDecoder, capture_of
from proflens.model.query import Query
from support.live import status, total, until, write
from support.viewer import ask, served
from support.zones import MS, Recorder, chunk, groups, scripts

PERIOD = 166_667
LIMIT = "PROFLENS_MAX_LIVE_EVENTS"


def sent(count, spikes=(), name=lambda number: "update"):
    """Frame by frame: two threads with frames and one without, as a DespikerSender sends them."""

    def payloads(number):
        main, render, loader = Recorder(), Recorder(), Recorder()
        main.enter("frame").zone(name(number), 2 * MS).variable("entities", 7).leave()
        render.wait(10).enter("frame").zone("draw", (12 if number in spikes else 3) * MS).leave()
        loader.wait(20).zone("load", MS)
        # Each idles until the next frame, inside no zone.
        return [
            bytes(r.wait(PERIOD - r.now).variable("idle", 0).data) for r in (main, render, loader)
        ]

    usual = payloads(-1)
    for number in range(count):
        own = payloads(number) if number in spikes or name(number) != "update" else usual
        checkpoint = b"\0" + groups(number * PERIOD, 8) if number else b""
        yield b"".join(chunk(thread, checkpoint + data) for thread, data in enumerate(own))


def decoded(data, piece=1 << 16, **framing):
    decoder = RetainingDecoder(Query().where(framing))
    for start in range(0, len(data), piece):
        decoder.feed(data[start : start + piece])
    return decoder.finish()


def test_an_hour_takes_bounded_memory_and_keeps_the_slowest_and_the_latest(monkeypatch):
    monkeypatch.setenv(LIMIT, "100000")
    hour = 60 * 60 * 60
    spikes = set(random.Random(1).sample(range(hour), 40)) | {0}
    data = b"".join(sent(hour, spikes))
    kept = decoded(data)
    assert len(kept.events) < 100_000
    for profile in (proflens.Profile(kept), proflens.open(io.BytesIO(capture_of(kept)))):
        report, details = profile.frames(n=len(spikes)), profile.info().details
        real = real_numbers(profile.data, Query(), np.arange(report.count))
        assert profile.problems == ()
        assert details["frames"] + details["frames_dropped"] == hour
        assert {real[frame.index] for frame in report.worst} == spikes
        assert {(f.cause, f.slow, f.late_start) for f in report.worst} == {("draw", True, None)}
        assert all(frame.start == real[frame.index] * PERIOD * 100 for frame in report.worst)
        assert real[-1000:].tolist() == list(range(hour - 1000, hour))
        assert [thread.frames for thread in report.threads] == [report.count, report.count, 0]
        assert {row.name: row.count for row in profile.top().rows}["load"] == report.count
        assert report.hint is None
        assert max(pause.duration for pause in report.pauses) < PERIOD * 100
        assert report.rate == pytest.approx(60, rel=0.001)
    assert len(kept.events) + kept.details["zones_dropped"] == 5 * hour


def test_memory_does_not_grow_even_with_ever_new_names(monkeypatch):
    monkeypatch.setenv(LIMIT, "4000")
    data = b"".join(sent(12_000, name=lambda number: f"{number:0200}"))
    peaks = []
    for part in (data[: len(data) // 6], data):
        tracemalloc.start()
        kept = decoded(part)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
    assert len(kept.zones.zone_names) < 1000


@given(st.lists(scripts(), min_size=1, max_size=3), st.sampled_from([None, "*", "a", "absent"]))
def test_any_capture_is_thinned_without_damage(threads, frame_zone):
    recorders, data = [Recorder() for _ in threads], b""
    for repeat in range(40):
        for index, (recorder, steps) in enumerate(zip(recorders, threads, strict=True)):
            for step in steps:
                recorder.run(step)
            left_open = sum((step[0] == "enter") - (step[0] == "leave") for step in steps)
            for _ in range(left_open - (repeat == 0)):
                recorder.wait(repeat).leave()
            data += chunk(index, recorder.checkpoint().data)
            recorder.data.clear()
    whole = proflens.open(io.BytesIO(data), input_format="despiker").data
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(LIMIT, "1000")
        kept = decoded(data, 333, frame_zone=frame_zone)

    def zones(profile):
        threads = proflens.Profile(profile).threads
        return {(t.name, z.name, z.start, z.duration) for t in threads for z in t.zones()}

    assert zones(kept) <= zones(whole)
    assert len(kept.events) <= 1000
    assert len(kept.events) + kept.details.get("zones_dropped", 0) == len(whole.events)
    assert (kept.problems, kept.duration) == (whole.problems, whole.duration)


def test_the_sender_is_never_stalled_and_a_kill_loses_nothing_that_was_saved(tmp_path):
    """Decoding is kept from starting at all, while far more is sent than any buffer holds."""
    data, saved = b"".join(sent(150_000)), tmp_path / "run.despiker"
    (tmp_path / "numpy.py").write_text("import time\ntime.sleep(600)\n")
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    entry = "from proflens.cli.despiker_main import main; main()"
    words = [sys.executable, "-c", entry, "--no-open", f"--save={saved}"]
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, env=os.environ | {"PYTHONPATH": paths}
    ) as process:
        try:
            os.set_blocking(descriptor := process.stdin.fileno(), False)
            rest, deadline = memoryview(data), time.monotonic() + 20
            while rest:
                assert time.monotonic() < deadline
                try:
                    rest = rest[os.write(descriptor, rest) :]
                except BlockingIOError:
                    time.sleep(0.001)
            until(lambda: saved.exists() and saved.stat().st_size == len(data))
        finally:
            process.kill()
    assert len(data) > 20 << 20
    assert saved.read_bytes() == data


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_server_stays_the_same_size_through_an_hour():
    ten_minutes, peaks = 10 * 60 * 60, []
    frames, variables = sent(6 * ten_minutes), os.environ | {LIMIT: "50000"}
    with served("--no-open", command="despiker", stdin=subprocess.PIPE, env=variables) as server:

        def has_reached(count):
            about = status(server.url)["version"] and ask(server.url, "about")
            return about and about["new"]["duration"] == count * PERIOD * 100

        for count in range(ten_minutes, 7 * ten_minutes, ten_minutes):
            write(server.stdin, b"".join(islice(frames, ten_minutes)))
            until(partial(has_reached, count))
            assert ask(server.url, "zones.frames")
            report = Path(f"/proc/{server.pid}/status").read_text()
            peaks.append(int(report.partition("VmHWM:")[2].split()[0]))
    assert peaks[-1] < 1.1 * peaks[1]


def test_the_page_says_what_was_dropped_and_saves_what_is_kept(window, tmp_path, run):
    whole, pieces = tmp_path / "whole.despiker", list(sent(3000, {300}))
    words = "--frameInfo", "frame", "--frameNestLevel", "0", "--no-open"
    variables = os.environ | {LIMIT: "4000", "PROFLENS_SAVE": whole}
    with served(*words, command="despiker", stdin=subprocess.PIPE, env=variables) as server:
        write(server.stdin, b"".join(pieces[:310]))
        until(lambda: total(server.url) == (310 * 6 + 9) * MS * 100)
        page = window.open(server.url).page
        assert "view=frames" in page.url
        with page.expect_response(lambda response: "retained?frame=300" in response.url):
            window.open(server.url, ("view", "frames"), ("frame", 300))
        write(server.stdin, b"".join(pieces[310:]))
        server.stdin.close()
        expect(page.get_by_label("Input")).to_have_text("Ended")
        with page.expect_download() as download:
            page.get_by_role("button", name="Save capture").click()
        kept = proflens.open(download.value.path())
        dropped = kept.info().details["frames_dropped"]
        page.get_by_role("button", name=f"{dropped:,} frames dropped").click()
        expect(page.locator("#dropped h2")).to_have_text(
            f"{3000 - dropped} of 3,000 frames are kept"
        )
        worst = kept.frames().worst[0].index
        assert worst < 300
        expect(page.locator("#dropped")).to_contain_text(
            f"frame {worst} was the program's frame 300"
        )
    assert "frames dropped" in run("info", download.value.path()).stdout
    assert whole.read_bytes() == b"".join(pieces)


def test_despikers_arguments_and_the_browser(tmp_path, run):
    paths = [tmp_path / f"profile{n}.raw.prof" for n in range(2)]
    for path in paths:
        path.write_bytes(Recorder().zone("tick", MS).zone("tick", MS).data)
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    browser.chmod(0o755)
    words = "--frameInfo=NULL", "--frameNestLevel=1", f"--file-raw={paths[0]}", f"-r={paths[1]}"
    with served(*words, command="despiker", env=os.environ | {"BROWSER": browser}) as server:
        start = ask(server.url, "about")["start"]
        assert start == [["view", "frames"], ["f.frame_zone", "*"], ["f.frame_level", "1"]]
        assert ask(server.url, "retained", *map(tuple, start))["frames"] == 2
        assert (total(server.url), status(server.url)["state"]) == (4_000_000, "still")
        until(lambda: opened.exists() and opened.read_text().strip() == server.url)
    assert "is an input" in run("despiker", "-r", paths[0], "--save", paths[0], status=2).stderr


def test_saving_never_overwrites_standard_input(command, tmp_path):
    (path := tmp_path / "run.despiker").write_bytes(data := b"".join(sent(3)))
    with path.open("rb") as file:
        words = [*command, "despiker", "--no-open", "--save", path]
        done = subprocess.run(words, stdin=file, capture_output=True, timeout=60, check=False)
    assert (done.returncode, path.read_bytes()) == (2, data)

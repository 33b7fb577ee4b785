"""Starts the viewer as a user does, and drives it in a real browser."""

import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 20_000


@contextmanager
def served(*arguments, command="view", python=sys.executable, **popen):
    """The server's process, with the first line that it printed as `url`."""
    words = [python, "-m", "proflens", command, *map(str, arguments)]
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **popen
    ) as process:
        try:
            process.url = process.stdout.readline().decode().strip()
            assert process.url.startswith("http://"), process.stderr.read()
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(20)
            finally:
                process.kill()
        assert b"Traceback" not in (errors := process.stderr.read()), errors.decode()


def fetch(url, **headers):
    """Never through a proxy."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, headers=headers), timeout=60) as response:
        return response.read().decode(), response.headers


def ask(url, question, *params):
    return json.loads(fetch(url.replace("/?", f"/api/{question}?{urlencode(params)}&"))[0])


def chromium_path():
    return os.environ.get("PROFLENS_CHROMIUM") or shutil.which("chromium")


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium_path(), args=["--disable-gpu"]
        )
        yield browser
        browser.close()


class Window:
    """A page that fails on any error of its script, and on any request to the outside."""

    def __init__(self, browser, **options):
        self._context = browser.new_context(
            **{"viewport": {"width": 1280, "height": 720}} | options
        )
        self._context.set_default_timeout(PATIENCE_MS)
        self.page = page = self._context.new_page()
        self.faults, self.requests = [], []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda m: "Content Security" in m.text and self.faults.append(m.text))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, url, *state):
        self.page.goto(f"{url}#{urlencode(state)}" if state else url)
        return self.settle()

    def settle(self):
        """Waits until every answer is in and drawn."""
        self.page.wait_for_selector("[role=tab]")
        for _ in range(2):
            self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            expect(self.page.locator("[aria-busy=true]")).to_have_count(0)
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def rows(self, within="main"):
        """A table's rows, each a dictionary by the columns' titles."""
        titles, *rows = self.page.locator(f"{within} .grid").first.evaluate(
            "t => [...t.rows].map(row => [...row.cells].map(cell => cell.textContent))"
        )
        return [dict(zip(titles, row, strict=True)) for row in rows]

    def tooltip(self, selector, x, y):
        self.page.locator(selector).first.hover(position={"x": x, "y": y})
        return self.page.get_by_role("tooltip").inner_text()

    def drag(self, selector, start, stop):
        """Between two shares of an element's width."""
        box = self.page.locator(selector).first.bounding_box()
        mouse, y = self.page.mouse, box["y"] + box["height"] / 2
        mouse.move(box["x"] + start * box["width"], y)
        mouse.down()
        mouse.move(box["x"] + stop * box["width"], y, steps=3)
        mouse.up()
        self.settle()

    def command(self):
        self.page.get_by_role("button", name="Copy as command").click()
        self.settle()
        return self.page.locator(".toast code").text_content()

    def download(self):
        with self.page.expect_download() as saved:
            self.page.get_by_role("button", name="Download").click()
        return saved.value.path().read_bytes()

    def close(self):
        self._context.close()
        inside = ("http://127.0.0.1:", "http://localhost:", "file:", "data:", "blob:", "about:")
        faults = self.faults + [url for url in self.requests if not url.startswith(inside)]
        assert not faults, faults

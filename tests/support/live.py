"""Talks to a server whose input grows."""

import json
import time
import urllib.request

from support.viewer import PATIENCE_MS, ask, fetch


def until(is_done):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.03)


def write(file, data):
    file.write(data)
    file.flush()


def status(url):
    return json.loads(fetch(url.replace("/?", "/live?"))[0])


def pause(url, **headers):
    request = urllib.request.Request(url.replace("/?", "/live/pause?"), b"", headers)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def total(url):
    """Of the first metric, as a page that polls would have it; None while there is no profile."""
    if not status(url)["version"]:
        return None
    return next(iter(ask(url, "totals")["metrics"].values()))["total"]

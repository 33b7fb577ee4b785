"""Times the viewer in a real browser: `python -m benchmarks.viewer`."""

import compileall
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

import click

import proflens
from benchmarks import heap, size, zones
from benchmarks.__main__ import print_table
from benchmarks.inputs import ROOT, Input

sys.path.insert(0, str(ROOT / "tests"))
from support.viewer import Window, ask, chromium, served

# From a change of the state until the frame after every answer in the view is drawn.
_TIME_A_CHANGE = """async fragment => {
  const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const began = performance.now();
  const arrived = new Promise(done => addEventListener("hashchange", done, {once: true}));
  location.hash = fragment;
  await arrived;
  do await frame(); while (document.querySelector("main [aria-busy=true]"));
  return performance.now() - began;
}"""
_DRAWN = {"overview": "main .grid", "flame": ".picture canvas"}
_STEPS = 12


@click.command()
@click.option("--runs", default=3, help="How often to start the viewer; the median is shown.")
@click.option("--quick", is_flag=True, help="Only the smallest heap trace.")
def main(runs: int, quick: bool) -> None:
    compileall.compile_dir(Path(proflens.__file__).parent, quiet=1)
    rows = []
    with chromium() as browser:
        for suite in (heap,) if quick else (heap, size, zones):
            with tempfile.TemporaryDirectory() as folder:
                for each in islice(suite.inputs(Path(folder)), 1 if quick else None):
                    if each.role != "other":
                        click.echo(f"Timing {each.path.name}", err=True)
                        rows.append([each.path.name, *measure(browser, each, runs)])
    titles = ["Overview, s", "Flame graph, s", "Filter, ms", "Zoom, ms", "Drag, ms"]
    print_table(["", *titles, "Page's own MB", "Process, peak MB"], rows)


def measure(browser, each: Input, runs: int) -> Iterator[str]:
    for view in _DRAWN:
        yield f"{statistics.median(first_picture(browser, each, view) for _ in range(runs)):.2f}"
    window = Window(browser)
    with served(each.path) as server:
        window.open(server.url, ("view", "flame"))
        for states in changes(server.url):
            times = []
            for view in ("flame", "table"):
                for state in (
                    states if view == "flame" or not any("zoom" in s for s in states) else ()
                ):
                    fragment = urlencode({"view": view, **state})
                    times.append(window.page.evaluate(_TIME_A_CHANGE, fragment))
                    # A person looks before the next step, by when the timeline has caught up.
                    window.page.wait_for_timeout(300)
            times.sort()
            yield (
                f"{times[len(times) // 2]:.0f}, {times[math.ceil(0.95 * len(times)) - 1]:.0f}"
                if times
                else ""
            )
        # The peak includes Chromium's own code, which its processes share.
        yield from (f"{renderer_megabytes(browser, field):.0f}" for field in ("RssAnon", "VmHWM"))
    window.close()


def first_picture(browser, each: Input, view: str) -> float:
    """From the command, with the browser already running."""
    window = Window(browser)
    began = time.perf_counter()
    with served(each.path) as server:
        window.page.goto(f"{server.url}#view={view}")
        window.page.wait_for_function(f"() => document.querySelector('{_DRAWN[view]}')")
        seconds = time.perf_counter() - began
    window.close()
    return seconds


def changes(url: str) -> list[list[dict[str, str]]]:
    """Filters, zooms and drags, none of them twice."""
    names = [row["name"] for row in ask(url, "top", ("sort", "total"))["rows"][1:]]
    filters = [
        {f"f.{('focus', 'ignore', 'where')[index % 3]}": name}
        for index, name in enumerate(islice(dict.fromkeys(names), _STEPS))
    ]
    tree, paths = ask(url, "flame"), [""]
    for parent, key in zip(tree["parent"][1:], tree["key"][1:], strict=True):
        paths.append(f"{paths[parent]}{_base_36(key)}." if key >= 0 else "")
    paths = [path for path in paths if path]
    zooms = [{"zoom": path} for path in paths[:: max(1, len(paths) // (2 * _STEPS))]]
    drags = [{"f.from_": f"{3 * step}%", "f.until": f"{10 + 7 * step}%"} for step in range(_STEPS)]
    return [filters, zooms, drags if "times" in ask(url, "about")["has"] else []]


def _base_36(number: int) -> str:
    digit = "0123456789abcdefghijklmnopqrstuvwxyz"[number % 36]
    return (_base_36(number // 36) if number >= 36 else "") + digit


def renderer_megabytes(browser, field: str) -> float:
    """Of the largest of the processes that hold pages."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    statuses = (
        Path(f"/proc/{p['id']}/status").read_text() for p in processes if p["type"] == "renderer"
    )
    return max(int(status.partition(f"{field}:")[2].split()[0]) for status in statuses) * 1024 / 1e6


if __name__ == "__main__":
    main()

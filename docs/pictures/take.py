"""Takes the pictures in this folder: `.venv/bin/python docs/pictures/take.py [NAME...]`."""

import sys
from pathlib import Path
from urllib.parse import parse_qsl

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
sys.path.insert(0, str(ROOT / "tests"))
from support.viewer import Window, chromium, served  # noqa: E402

PICTURES = {
    "overview": ("shop.ctf", ""),
    "flame": ("shop.ctf --source-root .", "view=flame&name=Shop.record_audit&file=shop.ml"),
    "charts": ("shop.ctf", "view=charts&f.mine=true&split=function&theme=dark"),
    "treemap": ("cart.v8.json.zst -t cart.trace.json.zst", "view=treemap&name=dart:convert"),
    "frames": ("game_threads.despiker.zst", "view=frames&frame=60&theme=dark"),
    "recording": ("orbits.proflens", "f.frames=250"),
    "diff": ("game_before.tharsis.zst game_after.tharsis.zst", "view=treemap"),
}

with chromium() as browser:
    for name in sys.argv[1:] or PICTURES:
        arguments, state = PICTURES[name]
        with served(*arguments.split(), cwd=ROOT / "examples") as server:
            window = Window(browser).open(server.url, *parse_qsl(state))
            if name == "recording":
                window.press("0", "-", "-")
            window.page.wait_for_timeout(600)
            window.page.screenshot(path=HERE / f"{name}.png")
            window.close()

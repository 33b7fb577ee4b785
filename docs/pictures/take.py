"""Takes the pictures in this folder: `.venv/bin/python docs/pictures/take.py [NAME...]`."""

import subprocess
import sys
import tempfile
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
    "recording": ("{folder}/orbits.proflens", "f.frames=250"),
    "diff": ("game_before.tharsis.zst game_after.tharsis.zst", "view=treemap"),
}

with chromium() as browser, tempfile.TemporaryDirectory() as folder:
    record = ["record", "-o", f"{folder}/orbits.proflens", "--period", "1ms", "orbits.py"]
    subprocess.run([sys.executable, "-m", "proflens", *record], cwd=ROOT / "examples", check=True)
    for name in sys.argv[1:] or PICTURES:
        arguments, state = PICTURES[name]
        words = [word.format(folder=folder) for word in arguments.split()]
        with served(*words, cwd=ROOT / "examples") as server:
            window = Window(browser).open(server.url, *parse_qsl(state))
            if name == "recording":
                window.press("0", "-", "-")
            window.page.wait_for_timeout(600)
            window.page.screenshot(path=HERE / f"{name}.png")
            window.close()

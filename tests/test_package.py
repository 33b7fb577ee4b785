import json
import shutil
import subprocess
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import proflens
from support.viewer import ask, fetch, served

ROOT = Path(__file__).parent.parent
KERNELS = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in (ROOT / "src").rglob("*_kernel.py")
]


def call(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def test_every_public_name_exists():
    assert [getattr(proflens, name).__name__ for name in proflens.__all__] == proflens.__all__


def test_every_kernel_is_compiled():
    assert {Path(import_module(name).__file__).suffix for name in KERNELS} in ({".so"}, {".pyd"})


def test_a_wheel_built_from_the_sdist_runs_outside_the_checkout(tmp_path, shop):
    leftovers = shutil.ignore_patterns(
        ".*", "build", "dist", "*.so", "*.egg-info", "__pycache__", "node_modules", "static"
    )
    shutil.copytree(ROOT, tmp_path / "source", ignore=leftovers)
    call(sys.executable, "-m", "build", "--outdir", ".", "source", folder=tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "proflens/py.typed" in archive.namelist()
    call(sys.executable, "-m", "venv", "venv", folder=tmp_path)
    call("venv/bin/python", "-m", "pip", "install", "--quiet", wheel, folder=tmp_path)
    report = json.loads(call("venv/bin/proflens", "top", shop, "--json", folder=tmp_path))
    assert report["total"] == proflens.open(shop).top().total
    call("venv/bin/python", "source/tests/smoke.py", folder=tmp_path)
    check_the_pytest_plugin(tmp_path)
    # With nothing on the path there is no Node.
    with served(shop, python=tmp_path / "venv/bin/python", env={"PATH": ""}) as server:
        assert (
            "<script>" in fetch(server.url)[0]
            and ask(server.url, "top")["total"] == report["total"]
        )


def check_the_pytest_plugin(folder):
    """It loads by itself, and with no warning even if the recorder has imported the package."""
    call("venv/bin/python", "-m", "pip", "install", "--quiet", "pytest", folder=folder)
    (folder / "test_marked.py").write_text(
        "import pytest\n@pytest.mark.proflens(peak='1MiB')\ndef test_it(): bytes(1000)\n"
    )
    words = ["venv/bin/pytest", "-Werror", "--proflens-report", "test_marked.py"]
    for recorder in ([], ["venv/bin/proflens", "record"]) if sys.platform == "linux" else ():
        assert "within the limit of 1.00 MiB" in call(*recorder, *words, folder=folder)

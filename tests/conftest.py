import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# A shell starts a background job with SIGINT ignored, and nohup ignores SIGHUP. The commands under
# test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=80)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    folder = Path(os.environ.get("PROFLENS_CORPUS") or ROOT.parent / "shared" / "corpus")
    if not folder.is_dir():
        pytest.skip("no corpus: set PROFLENS_CORPUS")
    return folder


@pytest.fixture(scope="session")
def shop():
    return ROOT / "examples" / "shop.ctf"


@pytest.fixture(scope="session")
def shop_fixed():
    return ROOT / "examples" / "shop_fixed.ctf"


@pytest.fixture(scope="session")
def command():
    return [sys.executable, "-m", "proflens"]


@pytest.fixture(scope="session")
def run(command):
    """Runs the command line as a real process, with no terminal."""
    unset = ("COLUMNS", "NO_COLOR", "FORCE_COLOR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}

    def run(*arguments, stdin=b"", status=0, **variables):
        done = subprocess.run(
            [*command, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env=environment | variables,
            timeout=60,
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, which other modules need for their own."""
    from support.viewer import chromium, chromium_path

    if not chromium_path():
        pytest.fail("the viewer's tests need Chromium: install it, or set PROFLENS_CHROMIUM")
    with chromium() as started:
        yield started


@pytest.fixture
def window(browser):
    from support.viewer import Window

    opened = Window(browser)
    yield opened
    opened.close()


@pytest.fixture
def recorder(tmp_path):
    from support.recorded import Recorder

    return Recorder(tmp_path)

"""Part of CPython's own test suite, under all three recorders."""

import re
from importlib.util import find_spec

import pytest

from support.recorded import linux_only

pytestmark = linux_only

# Those that lean hardest on frames, memory, collections, threads and forks.
MODULES = """
    asyncgen atexit code context contextlib coroutines exceptions frame gc generators json
    sys_setprofile sys_settrace thread threading_local traceback tracemalloc
"""


@pytest.mark.skipif(not find_spec("test.test_gc"), reason="this Python comes without its tests")
def test_it_passes_unchanged(recorder):
    command = recorder.command("--sample-every=32KiB", "--period=1ms", "-m", "test")
    done = recorder.call([*command, *(f"test_{name}" for name in MODULES.split())], status=None)
    assert re.search(r"All \d+ tests OK", done.stdout), done.stdout + done.stderr
    assert done.returncode == 0
    for kind in ("heap", "samples", "zones"):
        assert len(recorder.open(kind).data.events) > 100

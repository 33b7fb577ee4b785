"""Where the recordings of a failed test are kept."""

import hashlib
import re
import shlex
from contextlib import suppress
from pathlib import Path

import pytest

from proflens.formats.output import write_atomically
from proflens.model.errors import ProflensError

_LONGEST_NAME = 100


def keep(item: pytest.Item, kind: str, recording: Path) -> str:
    """Gives what to tell the user."""
    path = _path(item, kind)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, recording.read_bytes(), ())
    except OSError as error:
        return f"The recording could not be kept in {path.parent}: {error.strerror}"
    except ProflensError as error:
        return f"The recording could not be kept: {error}"
    return f"To see the recording, run: proflens view {shlex.quote(str(path))}"


def discard_earlier(item: pytest.Item) -> None:
    for kind in ("heap", "zones"):
        with suppress(OSError):
            _path(item, kind).unlink()


def _path(item: pytest.Item, kind: str) -> Path:
    config = item.config
    given = config.getoption("proflens_dir")
    folder = (
        config.invocation_params.dir / given if given else config.rootpath / "proflens-failures"
    )
    name = re.sub(r"\W+", "-", item.nodeid, flags=re.ASCII)[-_LONGEST_NAME:].strip("-")
    digest = hashlib.sha256(item.nodeid.encode(errors="backslashreplace")).hexdigest()[:10]
    return Path(folder, f"{name}-{digest}.{kind}.proflens")

"""Reads a file that a person wrote, and that may have been mistaken for a huge one."""

import os
from pathlib import Path

from proflens.model.errors import QueryError

_MOST_BYTES = 1 << 20


def read_small(path: str | os.PathLike[str], if_over_a_mebibyte: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise QueryError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > _MOST_BYTES:
        raise QueryError(if_over_a_mebibyte)
    return content

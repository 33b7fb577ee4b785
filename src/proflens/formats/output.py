"""Writes a file whole or not at all, and never over an input."""

import os
from collections.abc import Iterable
from pathlib import Path

from proflens.model.errors import ProflensError, QueryError


def write_atomically(path: Path, data: bytes, inputs: Iterable[str]) -> None:
    try:
        if path.exists() and any(Path(name).exists() and path.samefile(name) for name in inputs):
            raise QueryError(f"{path} is an input; name another file to write")
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device cannot be replaced.
            return
        path = path.resolve()
        partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
        try:
            with partial.open("xb") as file:
                file.write(data)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise ProflensError(f"cannot write {path}: {error.strerror}") from None

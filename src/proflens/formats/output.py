"""Writes a file whole or not at all, and never over an input."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from proflens.model.errors import ProflensError, QueryError


def check_spares(output: Path, inputs: Iterable[str]) -> None:
    """Also an input that the shell made standard input."""
    for name in inputs:
        is_piped = name in ("-", "standard input")
        with suppress(OSError):
            status = os.fstat(0) if is_piped else Path(name).stat()
            if os.path.samestat(output.stat(), status) and (output.is_file() or not is_piped):
                raise QueryError(f"{output} is an input; name another file to write")


def write_atomically(path: Path, data: bytes, inputs: Iterable[str]) -> None:
    try:
        check_spares(path, inputs)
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

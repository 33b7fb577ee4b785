"""Finds a profile's source files, but only under folders that the user named."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from proflens.model.errors import QueryError

_MOST_FILES = 200_000
_MOST_BYTES = 2 << 20


class SourceRoots:
    """A path from a profile is only ever compared with the names of the files that are there."""

    def __init__(self, roots: Iterable[str | os.PathLike[str]] = ()) -> None:
        self._roots = [Path(root).resolve() for root in roots]
        for root in self._roots:
            if not root.is_dir():
                raise QueryError(f"the source root {root} is not a folder")

    def __bool__(self) -> bool:
        return bool(self._roots)

    def lines_of(self, file: str) -> list[str]:
        path = self._find(file)
        try:
            with path.open("rb") as source:
                data = source.read(_MOST_BYTES + 1)
        except OSError as error:
            raise QueryError(f"{path.name} cannot be read: {error.strerror}") from None
        if len(data) > _MOST_BYTES:
            raise QueryError(f"{path.name} is too large to show")
        return [line.decode("utf-8-sig", "replace") for line in data.splitlines()]

    def _find(self, file: str) -> Path:
        """The file whose path under its root ends as `file` does, or the other way round."""
        wanted = [part for part in re.split(r"[/\\]", file) if part not in ("", ".")][::-1]
        fitting: dict[int, set[Path]] = defaultdict(set)
        for root, path in self._by_name.get(wanted[0], ()) if wanted else ():
            parts = path.relative_to(root).parts[::-1]
            # Resolved only now, as a link may have been changed since the folder was listed.
            real = path.resolve()
            is_inside = real.is_relative_to(root) and real.is_file()
            if is_inside and all(a == b for a, b in zip(wanted, parts, strict=False)):
                fitting[min(len(wanted), len(parts))].add(real)
        best = fitting[max(fitting, default=0)]
        if len(best) != 1:
            raise QueryError(
                f"{file} is {'in several places' if best else 'not'} under the source root"
            )
        return best.pop()

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Path, Path]]]:
        found = defaultdict(list)
        for root in self._roots:
            for path in islice(_visible_files(root), _MOST_FILES):
                found[path.name].append((root, path))
        return found


def _visible_files(root: Path) -> Iterable[Path]:
    """Hidden files hold secrets rather than source, and `_build` holds copies."""
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith((".", "_build"))]
        yield from (Path(folder, name) for name in files if not name.startswith("."))

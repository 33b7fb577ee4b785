"""Makes the table of locations from the functions and lines that a samples file names."""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from proflens.model.arrays import Mask
from proflens.model.tables import NO_STACK, Category, Locations, Tag
from proflens.model.texts_kernel import containing, which
from proflens.model.vocabulary import Examiner

_LIBRARY_FILE = re.compile(
    r"(^|/)(site-packages|dist-packages|node_modules|lib-python|lib-graalpython|vendor|gems)/"
    r"|/lib/(python|graalpy)\d|/pkg/mod/|/go[\d.]*/src/(?!\w+\.\w+/)|/\.cargo/|^/rustc/"
    r"|^/usr/(lib|include)|^node:|^<frozen |@v\d[^/]*/"
    # Go's own packages, in a build with trimmed paths.
    r"|^(runtime|internal|bufio|bytes|compress|container|context|crypto|encoding|fmt|hash|io|maps"
    r"|math|net|os|reflect|regexp|slices|sort|strconv|strings|sync|syscall|time|unicode)/.*\.(go|s)$"
)
_LIBRARY_NAME = re.compile(
    r"(runtime|syscall|sync|internal/\w+)\.|TopLevelExceptionHandler@|<<|JSON(De|En)coder\."
)
# py-spy leaves out the folders of the import path. Programs have modules of these names too.
_STANDARD_MODULES = sys.stdlib_module_names - {
    *("calendar", "cmd", "code", "email", "html", "numbers", "parser", "platform", "profile"),
    *("secrets", "site", "stat", "symbol", "test", "token", "trace", "types", "wave"),
}


class Place(NamedTuple):
    name: str
    file: str = ""
    line: int = 0
    """From 1, as are the others; 0 if unknown."""
    column: int = 0
    end_line: int = 0
    end_column: int = 0
    tag: int = Tag.FUNCTION
    """`FUNCTION` if the position is the function's own, and so tells namesakes apart."""
    language: str = ""
    written: str = ""
    """The whole text of the file, if the name and the position were taken from one."""


def locations_of(places: Sequence[Place]) -> Locations:
    """Place `i` is location `i + 1`."""
    names, files, *numbers, languages, written = zip(Place(NO_STACK), *places, strict=True)
    line, column, end_line, end_column, tag = (
        np.clip(np.array(values, np.float64), 0, 2**31 - 1).astype(np.int32) for values in numbers
    )
    name, file = Category.of(names), Category.of(files)
    owners = {}
    if any(languages):
        owners["language"] = Category.of(languages)
    if any(written):
        owners["name"] = Category.of(text or own for text, own in zip(written, names, strict=True))
    return Locations(
        name,
        file,
        line,
        column,
        end_column,
        tag,
        guess_libraries(name, file),
        owners,
        end_line=end_line,
    )


class LibraryGuesser:
    def __init__(self) -> None:
        self._by_name, self._by_file = Examiner(_library_names), Examiner(_library_paths)

    def __call__(self, name: Category, file: Category) -> Mask:
        by_name, by_file = self._by_name(name.names), self._by_file(file.names)
        is_library: Mask = by_name.take(name.codes) | by_file.take(file.codes)
        return is_library


def guess_libraries(name: Category, file: Category) -> Mask:
    return LibraryGuesser()(name, file)


def libraries_by_name(name: Category) -> Mask:
    """For zones, which have no file unless a tracer names them `function (file:line)`."""
    is_library = containing(name.names, " (")
    for code in np.flatnonzero(is_library).tolist():
        text = name.names[code]
        file = text.rpartition(" (")[2].rpartition(":")[0]
        is_library[code] = text.endswith(")") and _is_library(file)
    return is_library.take(name.codes)


def _library_names(names: Sequence[str]) -> Mask:
    return which(_LIBRARY_NAME.match, names)


def _library_paths(files: Sequence[str]) -> Mask:
    return which(_is_library_path, files)


@lru_cache(1 << 14)
def _is_library_path(file: str) -> bool:
    """The profiles of a merge name the same files again and again."""
    return _is_library(file.replace("\\", "/"))


def _is_library(file: str) -> bool:
    module = file.partition("/")[0].removesuffix(".py")
    is_python = file.endswith(".py") and module in _STANDARD_MODULES
    return is_python or bool(_LIBRARY_FILE.search(file))

"""Turns the names that the compiler writes into those that a programmer knows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from proflens.formats import json_input
from proflens.formats.options import ReadOptions, SideFile
from proflens.model.errors import InputError
from proflens.model.size import ROOT, UnitBuilder
from proflens.model.tables import Tag

STUB = "[Stub] "
TEAR_OFF = "[tear-off] "

_STUB_DECORATION = re.compile(r"\[Stub\]\s*|@\d+|\(H[0-9a-f]+\) ")
_DECORATION = re.compile(r"\[(?:Optimized|Unoptimized|Stub)\]\s*|@\d+(?![\d>])")
_CLOSURE_OFFSET = re.compile(r"(?<=<anonymous closure) @\d+(?=>)")
_ANY_OFFSET = re.compile(rf"{_CLOSURE_OFFSET.pattern}|@<\d+>")
_PRIVATE_KEY = re.compile(r"@\d+")
# Decoration, which stays, or else a name that may have been obfuscated.
_WORD = re.compile(
    r"\[[\w-]+\] |<anonymous closure[^>]*>|(?:new|Allocate|Type Test \w+:) |(?:get|set|init|dyn):"
    r"|([\w$&#|]+)"
)
_FILE_URI = re.compile(r"file:.*?(?=::|$)")


def scrub(name: str) -> str:
    """Without the compiler's tags and the keys of private names."""
    if "@" not in name and "[" not in name:
        return name
    return (_STUB_DECORATION if name.startswith(STUB) else _DECORATION).sub("", name)


def package_of(uri: str) -> str:
    return uri.partition("/")[0] if uri.startswith("package:") else uri


def add_library(units: UnitBuilder, uri: str) -> int:
    package = package_of(uri)
    parent = ROOT if package == uri else units.child(ROOT, package, Tag.PACKAGE)
    return units.child(parent, uri, Tag.LIBRARY)


def split_functions(name: str) -> list[str]:
    """A function and those nested in it. The dot in a constructor's name does not nest."""
    parts = name.split(".")
    if parts[0].startswith(("new ", TEAR_OFF)):
        parts[:2] = [".".join(parts[:2])]
    return parts


class Cleaner:
    def __init__(self, options: ReadOptions, samples: Iterable[str | None]) -> None:
        """The map is applied only if the file's `samples` hold more of its new names than old."""
        self._collapses = options.collapse_anonymous_closures
        self._originals = _read_map(options.obfuscation_map) if options.obfuscation_map else {}
        if self._originals:
            names = {scrub(name) for name in samples if name and ":" not in name}
            if len(names & self._originals.keys()) <= len(names & set(self._originals.values())):
                self._originals = {}
        self.details = {"deobfuscated": True} if self._originals else {}

    def library(self, uri: str) -> str:
        return self._originals.get(uri, uri)

    def restore(self, name: str) -> str:
        if not self._originals:
            return name
        return _WORD.sub(lambda word: self._originals.get(word[1], word[0]), name)

    def name(self, raw: str) -> str:
        name = self.restore(scrub(raw))
        return _CLOSURE_OFFSET.sub("", name) if self._collapses else name


def _read_map(file: SideFile) -> dict[str, str]:
    try:
        names = json_input.decode(file.data, list[str], "an obfuscation map")
        if len(names) % 2:
            raise InputError("an obfuscation map holds pairs of names, but one is left over")
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    names = [_PRIVATE_KEY.sub("", name) for name in names]
    return {new: old for old, new in zip(names[::2], names[1::2], strict=True) if new != old}


def stable_names(own: Sequence[str], newest: Sequence[str]) -> Callable[[str], str]:
    """Drops source offsets, and moves `file:` URIs to the folder that the newest build used."""
    moved = _moved_files(*({n for n in names if _is_file_uri(n)} for names in (own, newest)))

    def stable(name: str) -> str:
        if moved and (uri := _FILE_URI.match(name)):
            name = moved.get(uri[0], uri[0]) + name[uri.end() :]
        return _ANY_OFFSET.sub("", name) if "@" in name else name

    return stable


def _is_file_uri(name: str) -> bool:
    return name.startswith("file:") and "::" not in name


def _moved_files(old: set[str], new: set[str]) -> dict[str, str]:
    """Pairs the URIs that only one side has, by the longest ending that singles out one of each."""
    old, new = old - new, new - old
    moved = {}
    for length in range(max((uri.count("/") for uri in old), default=0), 0, -1):
        by_ending: dict[tuple[str, ...], tuple[list[str], list[str]]] = defaultdict(
            lambda: ([], [])
        )
        for side, uris in enumerate((old, new)):
            for uri in uris:
                by_ending[tuple(uri.split("/")[-length:])][side].append(uri)
        for before, after in by_ending.values():
            if len(before) == len(after) == 1:
                moved[before[0]] = after[0]
                old.remove(before[0])
                new.remove(after[0])
    return moved

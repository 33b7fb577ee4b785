"""Turns the names that the compiler writes into those that a programmer knows."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

from proflens.formats import json_input
from proflens.formats.options import ReadOptions, SideFile
from proflens.model.errors import InputError
from proflens.model.profile import Renaming
from proflens.model.size import ROOT, UnitBuilder
from proflens.model.tables import Tag
from proflens.model.texts_kernel import containing, rewritten

STUB = "[Stub] "
TEAR_OFF = "[tear-off] "

_STUB_DECORATION = re.compile(r"\[Stub\]\s*|@\d+|\(H[0-9a-f]+\) ")
_DECORATION = re.compile(r"\[(?:Optimized|Unoptimized|Stub)\]\s*|@\d+(?![\d>])")
_CLOSURE_OFFSET = re.compile(r"(?<=<anonymous closure) @\d+(?=>)")
_ANY_OFFSET = re.compile(rf"{_CLOSURE_OFFSET.pattern}|@<\d+>")
_PRIVATE_KEY = re.compile(r"@\d+")
_PRIVATE_NAME = re.compile(r"(?:\[Optimized\] )?(_\w+@\d+)")
_MOST_UNMAPPED = 0.05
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


def has_closure_offsets(names: Iterable[str]) -> bool:
    return bool(containing(names, "<anonymous closure @").any())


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
        listed = _read_map(options.obfuscation_map) if options.obfuscation_map else []
        self._new_names = set(listed[1::2])
        bare = [_PRIVATE_KEY.sub("", name) for name in listed]
        pairs = zip(bare[::2], bare[1::2], strict=True)
        self._originals = {new: old for old, new in pairs if new != old}
        self._map_name = options.obfuscation_map and options.obfuscation_map.name
        if self._originals:
            names = {scrub(name) for name in samples if name and ":" not in name}
            if len(names & self._originals.keys()) <= len(names & set(self._originals.values())):
                self._originals = {}
        self.details = {"deobfuscated": True} if self._originals else {}

    def check_fits(self, uris: Iterable[str | None], raw_names: Iterable[str]) -> None:
        """With another build's map, every name would be plausible and wrong."""
        if not self._map_name:
            return
        missing = {uri for uri in uris if uri and ":" not in self.library(uri)}
        if self._originals and not missing:
            # A private name keeps its library's key, which another build pairs with other names.
            private = {found[1] for name in raw_names if (found := _PRIVATE_NAME.fullmatch(name))}
            if len(private - self._new_names) > len(private) * _MOST_UNMAPPED:
                missing = private - self._new_names
        if missing:
            raise InputError(
                f"{self._map_name} is not this build's obfuscation map: it has no {min(missing)}"
            )

    def library(self, uri: str) -> str:
        return self._originals.get(uri, uri)

    def restore(self, name: str) -> str:
        if not self._originals:
            return name
        return _WORD.sub(lambda word: self._originals.get(word[1], word[0]), name)

    def name(self, raw: str) -> str:
        name = self.restore(scrub(raw))
        return _CLOSURE_OFFSET.sub("", name) if self._collapses else name

    def names(self, raw: Sequence[str]) -> list[str]:
        return rewritten(raw, containing(raw, "@", "[") | bool(self._originals), self.name)


def _read_map(file: SideFile) -> list[str]:
    try:
        names = json_input.decode(file.data, list[str], "an obfuscation map")
        if len(names) % 2:
            raise InputError("an obfuscation map holds pairs of names, but one is left over")
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
    return names


def stable_names(own: Sequence[str], newest: Sequence[str]) -> Renaming:
    """Drops source offsets, and moves `file:` URIs to the folder that the newest build used."""
    moved = _moved_files(_file_uris(own), _file_uris(newest))

    def stable(name: str) -> str:
        if moved and (uri := _FILE_URI.match(name)):
            name = moved.get(uri[0], uri[0]) + name[uri.end() :]
        return _ANY_OFFSET.sub("", name) if "@" in name else name

    return lambda names: rewritten(names, containing(names, "@", *["file:"] * bool(moved)), stable)


def _file_uris(names: Sequence[str]) -> set[str]:
    near = compress(names, (containing(names, "file:") & ~containing(names, "::")).tolist())
    return {name for name in near if name.startswith("file:")}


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

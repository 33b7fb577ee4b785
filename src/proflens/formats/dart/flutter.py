"""`flutter build --analyze-size`: the app's files, with a tree of the Dart code grafted in.

In an APK the files' sizes are compressed and the Dart tree's are not, so they are two metrics.
"""

import dataclasses
import re
from collections.abc import Iterator

import msgspec
import numpy as np

from proflens.formats import json_input
from proflens.formats.dart import trace
from proflens.formats.dart.assembly import size_profile, sizes_of, with_trace
from proflens.formats.dart.names import Cleaner, add_library, split_functions
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.errors import InputError
from proflens.model.problems import Problem
from proflens.model.profile import ProfileData
from proflens.model.size import BYTES, FIRST_NAMES, OTHER, ROOT, STUBS, UnitBuilder
from proflens.model.tables import Category, Tag

_DART_FILE = " (Dart AOT)"
_NO_TRACE = msgspec.Raw(b"null")
_FILE_BYTES = BYTES._replace(name="file_bytes", weight="file_bytes", groupings=("file", "name"))
_OBJECT_TYPE = re.compile(r"<(?!anonymous closure)(.+)>")
# A treemap splits a path at every slash, those of a URI and of the operators / and ~/ too.
_PACKAGE = re.compile(r"(package:[^/]*(?:/[^/:]+)*?)/\1/")
_LIBRARY = re.compile(r"(?:package|file|org-dartlang-\w+):.*?\.dart(?=/|$)|[^/]*")
_MEMBER = re.compile(r"(?:[^/]*[~: ]|)/(?=/|$)|[^/]+")


class _Node(msgspec.Struct, gc=False):
    n: str
    value: int = 0
    children: list["_Node"] = []


class _Report(msgspec.Struct, rename={"calls": "precompiler-trace"}):
    n: str
    children: list[_Node]
    type: str | None = None
    calls: msgspec.Raw = _NO_TRACE


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    report = json_input.decode(stream.read_all(), _Report, "a Flutter size report")
    units = UnitBuilder()
    files: list[tuple[int, int]] = []
    code: list[tuple[int, str, int]] = []
    # Without a platform, the report is a bare treemap of the Dart code.
    trees = [] if report.type else [report.children]
    waiting = [(ROOT, node) for node in report.children if report.type]
    for parent, node in waiting:
        if node.children and not _is_dart_file(node):
            folder = units.child(parent, node.n, Tag.FOLDER)
            waiting += [(folder, child) for child in node.children]
        else:
            files.append((units.child(parent, node.n, Tag.FILE), node.value))
            trees.append(node.children)
    cleaner = Cleaner(options, (node.n.partition("/")[0] for tree in trees for node in tree))
    for tree in trees:
        for path, leaf in _leaves(tree):
            code.append((*_add_leaf(units, cleaner, path, leaf.n), leaf.value))
    sizes = sizes_of([size for _, size in files] + [size for *_, size in code])
    is_file = np.arange(len(sizes)) < len(files)
    types = Category.of([OTHER] * len(files) + [type_ for _, type_, _ in code])
    profile = size_profile(
        "flutter",
        f"an app built for {report.type}" if report.type else "a treemap's leaves",
        units.finish(),
        [leaf[0] for leaf in files] + [leaf[0] for leaf in code],
        sizes * ~is_file,
        types if len(types.names) > 1 else None,
        details={"platform": report.type, "files": len(files), **cleaner.details},
    )
    if files:
        weights = {**profile.events.weights, "file_bytes": sizes * is_file}
        events = dataclasses.replace(profile.events, weights=weights)
        profile = dataclasses.replace(
            profile, events=events, metrics=(_FILE_BYTES, *profile.metrics)
        )
    if report.calls != _NO_TRACE and not options.trace:
        try:
            return trace.join(profile, trace.parse(memoryview(report.calls)), options)
        except InputError as error:
            problem = Problem("trace", f"the report's own trace was left out: {error}")
            return dataclasses.replace(profile, problems=(problem,))
    return with_trace(profile, options)


def _is_dart_file(node: _Node) -> bool:
    return node.n.endswith(_DART_FILE) or any(c.n.startswith("dart:") for c in node.children)


def _leaves(tree: list[_Node]) -> Iterator[tuple[str, _Node]]:
    waiting = [("", node) for node in tree]
    for path, node in waiting:
        if node.children:
            waiting += [(f"{path}{node.n}/", child) for child in node.children]
        else:
            yield path.removesuffix("/"), node


def _add_leaf(units: UnitBuilder, cleaner: Cleaner, path: str, leaf: str) -> tuple[int, str]:
    """A leaf's unit and object type. It is named after a type, or else after its unit."""
    typed = _OBJECT_TYPE.fullmatch(leaf)
    object_type = typed[1] if typed and typed[1] != "self" else OTHER
    if not path and not typed:
        path, leaf = leaf, ""
    if repeated := _PACKAGE.match(path):
        path = f"{repeated[1].replace('/', '.')}/{path[repeated.end() :]}"
    library = _LIBRARY.match(path)
    assert library is not None
    uri, rest = cleaner.library(library[0]), path[library.end() :]
    if uri == FIRST_NAMES[STUBS]:
        name = rest[1:] if typed else leaf
        unit = units.child(STUBS, cleaner.name(name), Tag.FUNCTION) if name else STUBS
        return unit, object_type
    if uri.startswith("package:") and "/" not in uri:
        return units.child(ROOT, path.replace("/", "."), Tag.PACKAGE), object_type
    if ":" in uri or uri.startswith("@"):
        unit = add_library(units, uri)
    else:
        unit, rest = ROOT, f"/{path}"  # A class built into the VM has no library.
    names = [""] if rest == "/" else _MEMBER.findall(rest[1:])
    names += split_functions(leaf) if leaf and not typed else []
    for depth, name in enumerate(names):
        unit = units.child(unit, cleaner.name(name), Tag.FUNCTION if depth else Tag.CLASS)
    return unit, object_type

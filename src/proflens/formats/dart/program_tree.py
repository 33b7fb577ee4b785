"""The program tree as nested objects with `#size` and `#type`, read and written."""

from typing import Any

from proflens.formats import json_input
from proflens.formats.dart.assembly import size_profile, sizes_of, with_trace
from proflens.formats.dart.names import Cleaner, add_library
from proflens.formats.options import ReadOptions
from proflens.formats.stream import Stream
from proflens.model.errors import InputError
from proflens.model.profile import ProfileData
from proflens.model.size import NOT_CODE, OTHER, ROOT, SHARED, UNKNOWN, UnitBuilder, program_tree
from proflens.model.tables import Tag
from proflens.model.totals import amounts_by

# Only these two are attributes: the name of a real unit can start with # too.
_SIZE, _TYPE = "#size", "#type"
_KINDS = {tag.name.lower(): tag for tag in (Tag.PACKAGE, Tag.LIBRARY, Tag.CLASS, Tag.FUNCTION)}


def read(stream: Stream, options: ReadOptions) -> ProfileData:
    root = json_input.decode(stream.read_all(), dict[str, Any], "a program tree")
    cleaner, units = Cleaner(options, root), UnitBuilder()
    owners, sizes = [], []
    waiting = [(ROOT, root)]
    for unit, fields in waiting:
        for name, value in fields.items():
            if name == _SIZE and type(value) is int:
                owners.append(SHARED if fields is root else unit)
                sizes.append(value)
            elif name not in (_SIZE, _TYPE) and isinstance(value, dict):
                kind = _KINDS.get(str(value.get(_TYPE)), Tag.OTHER)
                if fields is root and name == OTHER:
                    child = ROOT
                elif kind == Tag.LIBRARY and (uri := cleaner.library(name)) != name:
                    child = add_library(units, uri)
                else:
                    is_uri = kind in (Tag.PACKAGE, Tag.LIBRARY)
                    child = units.child(unit, name if is_uri else cleaner.name(name), kind)
                waiting.append((child, value))
            elif name != _TYPE or isinstance(value, dict):
                raise InputError(f"not a program tree: {name!r} is {str(value)[:40]}")
    measures = f"an export of {'every object' if UNKNOWN in owners else 'machine code only'}"
    return with_trace(
        size_profile(
            "dart-tree", measures, units.finish(), owners, sizes_of(sizes), details=cleaner.details
        ),
        options,
    )


def write(profile: ProfileData) -> bytes:
    import msgspec

    stacks, locations = profile.stacks, profile.locations
    by_node = amounts_by(profile, profile.metrics[0], profile.events.stack, len(stacks))
    names, own_sizes = program_tree(profile, by_node)
    types = {tag.value: name for name, tag in _KINDS.items()}
    # The root's own size is what is shared, so what has no owner at all needs an entry.
    ownerless = int(by_node[ROOT])
    own_sizes[ROOT] -= ownerless
    root: dict[str, Any] = {}
    objects: list[dict[str, Any]] = []

    def add(fields: dict[str, Any], size: int, kind: int) -> None:
        """Hiding a unit can bring its children together with their namesakes."""
        if size:
            fields[_SIZE] = fields.get(_SIZE, 0) + size
        if kind in types:
            fields.setdefault(_TYPE, types[kind])

    rows = zip(stacks.parent.tolist(), stacks.location.tolist(), own_sizes.tolist(), strict=True)
    for parent, unit, size in rows:
        kind = locations.tag.item(unit)
        if unit in (ROOT, SHARED):
            objects.append(root)
        else:
            # A unit may have the name of an attribute.
            name = names[unit] + " " * (names[unit] in (_SIZE, _TYPE))
            objects.append({} if kind in NOT_CODE else objects[parent].setdefault(name, {}))
        add(objects[-1], size, kind)
    if ownerless:
        add(root.setdefault(OTHER, {}), ownerless, Tag.LIBRARY)
    return msgspec.json.encode(root)
